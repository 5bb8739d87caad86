"""Which words mean the same, and which exclude each other. A model puts both kinds close together."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from fleetbrain.retrieval.judge.words import Word, words_of

Sense = tuple[int, int]
"""A line of `thesaurus.txt`, and a group on that line."""

_LONGEST_PHRASE = 2


def senses(words: Sequence[Word]) -> list[set[Sense]]:
    """For each word: its own senses, and those of the phrases that it is part of."""
    found: list[set[Sense]] = [set() for _ in words]
    terms = [word.term for word in words]
    for size in range(1, _LONGEST_PHRASE + 1):
        for start in range(len(words) - size + 1):
            if known := _thesaurus().get(tuple(terms[start : start + size])):
                for each in found[start : start + size]:
                    each |= known
    return found


def exclude_each_other(ours: set[Sense], theirs: set[Sense]) -> bool:
    return any(
        line == other_line and group != other_group for line, group in ours for other_line, other_group in theirs
    )


@cache
def _thesaurus() -> dict[tuple[str, ...], set[Sense]]:
    known = defaultdict(set)
    lines = files(__package__).joinpath("thesaurus.txt").read_text("utf-8").splitlines()
    for line_number, line in enumerate(lines):
        for group_number, group in enumerate(line.partition("#")[0].split("|")):
            for entry in group.split():
                known[tuple(word.term for word in words_of(entry))].add((line_number, group_number))
    return dict(known)
