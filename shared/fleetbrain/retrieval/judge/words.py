"""A text as words. Unlike the terms of an index, they keep their place, their spelling, and the small words between."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from fleetbrain.retrieval.analysis import STOP_WORDS, UNSPACED, phrase

Kind = Literal["filler", "number", "name", "plain"]

_WORD = re.compile(
    rf"""
      [{UNSPACED}]                                # Scripts without spaces are read character by character.
    | -> | → | \bw/o\b | \bw/(?=\ )
    | [vV]?\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th)\b)?  # 22, v1.27.3, 10,000, 27th
    | [A-Za-z]{{1,2}}\d+[A-Za-z]?(?![^\W_])       # s3, k8s, x86
    | (?:[Nn]on-)?[^\W\d_{UNSPACED}]+(?:\+\+|\#|n?['’][A-Za-z]{{1,2}}\b)?
    """,
    re.VERBOSE,
)
_SHORTHAND = {"->": "to", "→": "to", "w/o": "without", "w/": "with"}
_NUMBER = re.compile(r"[vV]?\d")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n] ?)[\s#>*\-]*$")
_SPELLED_NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
    )
    if word != "one"  # Mostly a pronoun.
}
_AUXILIARIES = {"is", "are", "was", "were", "do", "does", "did", "can", "could", "will", "should", "may", "has", "have"}
_LIGHT = """
use get got make need want know tell say go come take put set see look give keep try work mean happen help thanks
current currently now today actually exactly really still already right usually typically normally generally officially
best good proper correct recommended practice way easy quick simple possible able allowed supposed new long often many
kind type sort thing something anything anyone someone one default standard exact specific particular name called
considered value number amount example command setting option info information details question definition like
"""
_LIGHT_TERMS = frozenset(phrase(_LIGHT).split())


class Word(NamedTuple):
    typed: str
    start: int
    plain: str
    """In lower case, without `'s`. Every `n't` is `not`."""
    term: str
    """The same for all forms of the word."""
    kind: Kind

    @property
    def end(self) -> int:
        return self.start + len(self.typed)


def words_of(text: str) -> list[Word]:
    capitals_tell = not (text.isupper() or text.istitle())
    words = []
    for match in _WORD.finditer(text):
        plain, term, kind = _analysed(match[0])
        if (
            capitals_tell
            and kind != "number"
            and _is_capitalised(match[0], text[max(match.start() - 8, 0) : match.start()])
        ):
            kind = "name"
        words.append(Word(match[0], match.start(), plain, term, kind))
    return words


def asks_yes_or_no(words: Sequence[Word]) -> bool:
    return bool(words) and words[0].plain in _AUXILIARIES


def is_light(word: Word) -> bool:
    """Whether it is one of the words that people add to any question."""
    return word.kind == "plain" and word.term in _LIGHT_TERMS


@lru_cache(maxsize=20_000)
def _analysed(typed: str) -> tuple[str, str, Kind]:
    if typed in _SHORTHAND:
        return _SHORTHAND[typed], _SHORTHAND[typed], "filler"
    plain = typed.casefold().replace("’", "'").replace("non-", "non")
    plain = "not" if plain.endswith("n't") or plain == "cannot" else plain.partition("'")[0]
    if plain in _SPELLED_NUMBERS:
        return plain, _SPELLED_NUMBERS[plain], "number"
    if _NUMBER.match(plain):
        return plain, re.sub(r"^v|[a-z]+$|,(?=\d{3})|(?:\.0)+$", "", plain), "number"
    if not plain.isalpha():
        return plain, plain, "name"
    return plain, phrase(plain) or plain, "filler" if plain in STOP_WORDS else "plain"


def _is_capitalised(typed: str, before: str) -> bool:
    """Other than as any word is at the start of a sentence."""
    if any(map(str.isupper, typed[1:])):
        return True
    return typed[0].isupper() and typed.partition("'")[0] != "I" and not _SENTENCE_START.search(before)
