"""Cuts an entry into the passages that get a vector each: by heading, then by the tokenizer's count."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from fleetbrain.core.entry import Entry
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Embedder

VERSION = 1
"""Raise it when the passages of ordinary text change. Older vectors stay usable; `check` then suggests `reindex`."""

# Best first: between paragraphs, lines, sentences, words.
_SEAMS = tuple(map(re.compile, (r"\n[ \t]*\n", r"\n", r"[.!?;] |[。！？]", r" ")))
_SHORTEST_SECTION = 24
_CONTEXT_SHARE = 4
# Base64 or hex, on one line or wrapped. No word is that long.
_DATA = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}+(?:\n{1,2}[ \t]*+[A-Za-z0-9+/]{60,}+)*+")
_SHORTEST_DATA = 500
_BLANK = "\0"


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    """What is embedded: the content from `start` to `end`, under its title and heading."""

    @property
    def digest(self) -> str:
        return digest(self.text)[:16]


def passages(entry: Entry, embedder: Embedder) -> list[Passage]:
    """Passages that cover all of the content, and one for each question that the entry answers."""
    content = _DATA.sub(_blanked, entry.content)
    cutter = _Cutter(content, embedder.token_starts(content.replace(_BLANK, " ")))
    title = _clipped(entry.title, embedder)
    found = []
    for start, end, heading in _sections(entry, cutter):
        context = _clipped(f"{title}\n{heading}", embedder) if heading and heading != entry.title else title
        room = embedder.max_tokens - len(embedder.token_starts(context))
        for left, right in cutter.cut(start, end, room):
            text = content[left:right].replace(_BLANK, "").strip()
            repeats_title = left == 0 and text.lstrip("# ").startswith(title.rstrip("…"))
            found.append(Passage(left, right, text if repeats_title else f"{context}\n{text}".strip()))
    return found + [Passage(0, 0, question) for question in entry.questions]


def _blanked(data: re.Match[str]) -> str:
    """Data means nothing to the model, and all of it looks alike. Blanks keep the offsets."""
    return _BLANK * len(data[0]) if len(data[0]) >= _SHORTEST_DATA else data[0]


def _clipped(text: str, embedder: Embedder) -> str:
    starts, most = embedder.token_starts(text), embedder.max_tokens // _CONTEXT_SHARE
    return text[: starts[most]] if len(starts) > most else text


def _sections(entry: Entry, cutter: "_Cutter") -> Iterator[tuple[int, int, str]]:
    """One for each heading, except that a few words are no section: they join what follows."""
    start, heading = 0, ""
    for offset, name in entry.headings:
        if cutter.count(start, offset) >= _SHORTEST_SECTION:
            yield start, offset, heading
            start, heading = offset, name
    yield start, len(entry.content), heading


class _Cutter:
    """Cuts where the text itself says, not where a count runs out, so that an edit moves no cut but its own."""

    def __init__(self, text: str, token_starts: list[int]) -> None:
        self._text = text
        self._starts = token_starts

    def count(self, start: int, end: int) -> int:
        return bisect_left(self._starts, end) - bisect_left(self._starts, start)

    def cut(self, start: int, end: int, room: int) -> Iterator[tuple[int, int]]:
        spans = [(start, end)]
        while spans:
            start, end = spans.pop()
            if self.count(start, end) <= room:
                yield start, end
            else:
                seam = self._seam(start, end, margin=max(1, room // 3))
                spans += [(seam, end), (start, seam)]

    def _seam(self, start: int, end: int, margin: int) -> int:
        """Of the best kind of seam that leaves `margin` tokens on both sides, the one with the lowest hash."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        low, high = self._starts[first + margin], self._starts[last - margin]
        middle = max(self._starts[(first + last) // 2], start + 1)
        for pattern in _SEAMS:
            if seams := [match.end() for match in pattern.finditer(self._text, low, high)]:
                return min(seams, key=lambda at: (zlib.crc32(self._text[at : at + 48].encode()), abs(at - middle)))
        return middle
