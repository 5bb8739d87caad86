"""Formatting that changes what text says, written out: `10^6`, `1/2` and `~~struck~~`."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

Position = Literal["line", "raised", "lowered", "formula"]

_ONE_TERM = re.compile(r"[-+−]?(?:\d+(?:[.,]\d+)?|[^\W\d_]+)|\([^()]*\)")
# Raised only for looks: the end of an ordinal, a citation in brackets, or a sign such as ®.
_ORNAMENT = re.compile(r"st|nd|rd|th|\[.*\]|[^\w+−-]+")


class Run(NamedTuple):
    text: str
    position: Position = "line"
    struck: bool = False


def written(runs: Iterable[Run]) -> str:
    parts = []
    for struck, group in groupby((run for run in runs if run.text), attrgetter("struck")):
        # Editors split a word or number into runs at will.
        merged = [Run("".join(run.text for run in same), at) for at, same in groupby(group, attrgetter("position"))]
        text = merged[0].text if len(merged) == 1 and merged[0].position == "line" else _placed(_with_fractions(merged))
        parts.append(_in_place_of(text, f"~~{text.strip()}~~") if struck else text)
    return "".join(parts)


def term(text: str) -> str:
    """In brackets, unless it is one number or name: 1/2a and e^2x could be read both ways."""
    text = text.strip()
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def joined(runs: Sequence[Run]) -> str:
    """The parts of a formula."""
    return _placed([run for run in runs if run.text])


def _with_fractions(runs: Sequence[Run]) -> list[Run]:
    """A fraction is often typed as a raised number, a slash and a lowered one."""
    found: list[Run] = []
    for run in runs:
        found.append(run)
        if [each.position for each in found[-3:]] == ["raised", "line", "lowered"] and found[-2].text in ("/", "⁄"):
            found[-3:] = [Run(f"{term(found[-3].text)}/{term(run.text)}", "formula")]
    return found


def _placed(runs: Sequence[Run]) -> str:
    parts = []
    for at, (text, position, _) in enumerate(runs):
        before = runs[at - 1].text[-1] if at else ""
        after = runs[at + 1].text[0] if at + 1 < len(runs) and runs[at + 1].position == "line" else ""
        inner = text.strip()
        # Touching a neighbour, 2 and 1/2 would read as 21/2.
        gap = " " if after.isalnum() and text[-1].strip() else ""
        if position == "formula" and before in ("/", "÷"):  # 1 ÷ 1/2 is not 1 ÷ (1/2).
            text = f"{term(text) if '/' in text else text}{gap}"
        elif position == "formula":
            text = f"{' ' if before.isalnum() or (at and runs[at - 1].position == 'formula') else ''}{text}{gap}"
        elif position == "raised" and not _ORNAMENT.fullmatch(inner):
            text = _in_place_of(text, f"^{term(inner)}{gap}")
        elif position == "lowered" and not (before.isalpha() and inner.isdecimal() and not after.isdigit()):  # H2O
            text = _in_place_of(text, f"_{term(inner)}{gap}")
        parts.append(text)
    return "".join(parts)


def _in_place_of(text: str, marked: str) -> str:
    """With the space that was around the text."""
    return text.replace(text.strip(), marked, 1) if text.strip() else text
