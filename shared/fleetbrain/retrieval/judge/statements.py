"""The sentences of an entry that might answer a question. A long text holds every word of a question somewhere."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from fleetbrain.core.entry import Entry
from fleetbrain.retrieval.judge import answer_kinds
from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.words import Word, words_of

FACT_CHARS = 300
"""Up to this length an entry is one statement."""

_NEIGHBOURHOOD_CHARS = 3_000
_LONGEST_SENTENCE = 400
_SENTENCE_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!e\.g)(?<!i\.e)[.!?]["')*]*\s+(?![a-z])|\n\s*|[。！？]"""
)


class Statement(NamedTuple):
    text: str
    start: int
    context: str
    """The title and the heading, where they add anything."""


class Neighbourhood(NamedTuple):
    """The part of an entry around the chunk that matched."""

    start: int
    text: str
    words: list[Word]


def neighbourhood(entry: Entry, span: tuple[int, int]) -> Neighbourhood:
    start = max(0, min((span[0] + span[1] - _NEIGHBOURHOOD_CHARS) // 2, len(entry.content) - _NEIGHBOURHOOD_CHARS))
    text = entry.content[start : start + _NEIGHBOURHOOD_CHARS]
    return Neighbourhood(start, text, words_of(text))


def best_statements(entry: Entry, near: Neighbourhood, question: str, words: list[Word], most: int) -> list[Statement]:
    if len(entry.content) <= FACT_CHARS:
        return [Statement(entry.content, 0, "" if entry.title.rstrip("…") in entry.content else entry.title)]
    bounds = list(_sentence_bounds(near.text))
    sentences = [
        Statement(near.text[start:end].strip(), near.start + start, _context(entry, near.start + start))
        for start, end in bounds
    ]
    starts = [start for start, _ in bounds]
    merit = [0.0] * len(sentences)
    in_title = {word.term for word in words_of(entry.title)}
    for word, place in zip(words, places(words, near.words), strict=True):
        if word.kind == "filler":
            continue
        holders = {bisect_right(starts, near.words[at].start) - 1 for at in place.at}
        holders |= {
            at for at, each in enumerate(sentences) if word.plain in each.context.removeprefix(entry.title).casefold()
        }
        for at in holders:
            merit[at] += (0.3 if word.term in in_title else 1) / len(holders) ** 0.3
    asked = answer_kinds.kind_asked(question)
    for at, sentence in enumerate(sentences):
        merit[at] += 0.6 * bool(asked and answer_kinds.states(asked, sentence.text, question)) + 0.3 / (1 + at)
    ranked = sorted(
        (at for at, each in enumerate(sentences) if not each.text.startswith("#")), key=lambda at: -merit[at]
    )
    return [sentences[at] for at in ranked[:most]] or sentences[:1]


def _sentence_bounds(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        for at in range(start, end, _LONGEST_SENTENCE):
            yield at, min(at + _LONGEST_SENTENCE, end)
        start = end


def _context(entry: Entry, offset: int) -> str:
    under = bisect_right(entry.headings, offset, key=lambda heading: heading[0])
    heading = entry.headings[under - 1][1] if under else ""
    title = "" if len(entry.title) > 60 and entry.title.rstrip("…") in entry.content[:200] else entry.title
    return title if heading in ("", entry.title) else f"{title}: {heading}"
