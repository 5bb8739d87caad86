"""What changed between two versions of an entry: its fields, and its text word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any, Literal

from fleetbrain.arguments import Count, Label
from fleetbrain.entries.read import find_entry
from fleetbrain.server.console.viewer import Viewer

Piece = tuple[Literal["same", "removed", "added"], str]

_FIELDS = "title category subcategory tags library lifecycle source_url questions expires_at review_after superseded_by"
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_PAIRS = 4_000_000
"""difflib's time grows with the product of two lengths. Beyond this, a stretch is shown as replaced whole."""
_CONTEXT_CHARS = 200
_SHOWN_CHARS = 200_000


def changes(viewer: Viewer, entry_id: Label, before: Count, after: Count) -> dict[str, Any]:
    old, new = (find_entry(viewer.services, entry_id, None, None, version) for version in (before, after))
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in _FIELDS.split()}
    shown, room = list[Piece](), _SHOWN_CHARS
    for kind, text in differences(old.content, new.content) if old.content != new.content else ():
        if kind == "same" and len(text) > 3 * _CONTEXT_CHARS:
            text = f"{text[:_CONTEXT_CHARS]}\n⋯\n{text[-_CONTEXT_CHARS:]}"
        if room > 0:
            shown.append((kind, text[:room]))
        room -= len(text)
    return {
        "fields": {name: pair for name, pair in pairs.items() if pair[0] != pair[1]},
        "text": shown,
        "cut": room < 0,
    }


def differences(old: str, new: str) -> Iterator[Piece]:
    """By lines first, which is quick, and then by words within the lines that differ."""
    pairs_left = _MOST_PAIRS
    for equal, before, after in _stretches(old.splitlines(keepends=True), new.splitlines(keepends=True), _MOST_PAIRS):
        if equal:
            yield "same", before
            continue
        words = _WORD.findall(before), _WORD.findall(after)
        for same, removed, added in _stretches(*words, pairs_left):
            pieces: list[Piece] = [("same", removed)] if same else [("removed", removed), ("added", added)]
            yield from (piece for piece in pieces if piece[1])
        pairs_left -= len(words[0]) * len(words[1])


def _stretches(old: Sequence[str], new: Sequence[str], most_pairs: int) -> Iterator[tuple[bool, str, str]]:
    """Whether each stretch is equal, and its text on both sides."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if head:
        yield True, "".join(old[:head]), "".join(old[:head])
    if len(before) * len(after) > most_pairs:
        yield False, "".join(before), "".join(after)
    else:
        for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            yield tag == "equal", "".join(before[start:end]), "".join(after[new_start:new_end])
    if tail:
        yield True, "".join(old[-tail:]), "".join(old[-tail:])


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
