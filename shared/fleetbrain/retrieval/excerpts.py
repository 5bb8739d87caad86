"""Finds the passage of an entry that shows why it matched."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from fleetbrain.core.entry import Entry
from fleetbrain.retrieval.analysis import SIGN, is_unspaced, phrase

WIDTH = 280

_LEAD = 90
_MOST_MATCHES = 200
_LONGEST_SUFFIX = 32
_ANALYSED_CHARS = 100_000
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。")
_NEAREST_CHUNK_BONUS = 1.3

_SIGN = re.compile(SIGN)
_SIGNED_TERM = re.compile(r"(?:plus?|sharp|dotnet)$")
_SIGNED_WORD = re.compile(rf"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:{SIGN}|♯)|\.(?i:net)(?![A-Za-z])")
# Letters of the scripts that have spaces, with their marks.
_LETTER = "\u00c0-\u058f\u0591-\u05bd\u05bf-\u060b\u0610-\u061a\u0620-\u0963\u0981-\u0dff\u1e00-\u1fff"
_HAS_LETTER = re.compile(f"[{_LETTER}]")
_RESPELLED_WORD = re.compile(f"(?<![A-Za-z])[A-Za-z]*+[{_LETTER}][A-Za-z{_LETTER}]*+")
_VERSION = re.compile(r"(?<=[A-Za-z])\d+\.\d|(?<=\b[vV])\d")
_VERSION_MARK = re.compile(r"(?<=[A-Z])v\d+\.\d")  # TLSv1.2

_term_of = lru_cache(maxsize=10_000)(phrase)


class Match(NamedTuple):
    start: int
    end: int
    term: str


class Excerpt(NamedTuple):
    offset: int
    text: str
    heading: str | None


def excerpt(
    entry: Entry, weights: Mapping[str, float], span: tuple[int, int] = (0, 0), *, at: int | None = None
) -> Excerpt:
    """About `WIDTH` characters where the query's terms are densest, preferring `span`, the nearest chunk.

    With `at`, it starts there instead.
    """
    content = entry.content
    start = focus = 0
    if len(content) > WIDTH and at is not None:
        start = focus = at
    elif len(content) > WIDTH:
        start = focus = min(span[0], len(content) - 1)
        if found := matches(content, weights):
            focus, last = _densest(found, weights, span)
            start = _sentence_start(content, focus, earliest=max(focus - _LEAD, last - WIDTH + 20))
    text = content[start : _word_end(content, start + WIDTH)]
    start += len(text) - len(text.lstrip())
    under = bisect_right(entry.headings, max(focus, start), key=lambda heading: heading[0])
    heading = entry.headings[under - 1][1] if under else None
    return Excerpt(start, text.strip(), heading if heading != entry.title else None)


def matches(text: str, terms: Collection[str]) -> list[Match]:
    """Where `text` holds the terms, in order. Looking for each stem's letters beats analysing every word."""
    folded = text.lower() if text.isascii() else text.translate(_FOLDED)
    found = {match.start: match for match in _respelled(text, terms)}
    plain = []
    for term in terms:
        unspaced = is_unspaced(term)
        if "_" in term:  # A joined identifier counts through its words, which are terms too.
            continue
        letters = term[:-1] if len(term) > 3 and term[-1] in "ie" else term  # retry -> retri, hoping -> hope
        at, left = folded.find(letters), _MOST_MATCHES
        while at >= 0 and left:
            end = at + len(letters)
            if unspaced or _starts_word(text, at):
                end = end if unspaced else _end_of_word(text, end)
                is_term = unspaced or folded[at:end] == term or _term_of(text[at:end]) == term
                if is_term and at not in found and not (end == at + 1 and _SIGN.match(text, end)):
                    plain.append(Match(at, end, term))
                    left -= 1
            at = folded.find(letters, end)
    return sorted([*found.values(), *plain])


def _respelled(text: str, terms: Collection[str]) -> Iterator[Match]:
    """Words whose terms do not start with their letters: `C++`, `Wrocław`, an Arabic noun with its article."""
    patterns = [_SIGNED_WORD] if any(map(_SIGNED_TERM.search, terms)) else []
    if not text.isascii() and _HAS_LETTER.search(text):
        patterns.append(_RESPELLED_WORD)
    seen = Counter[str]()
    for word in (word for pattern in patterns for word in pattern.finditer(text, 0, _ANALYSED_CHARS)):
        if (term := _term_of(word[0])) in terms and seen[term] < _MOST_MATCHES:
            seen[term] += 1
            yield Match(word.start(), word.end(), term)


def _starts_word(text: str, at: int) -> bool:
    if at == 0:
        return True
    before, here = text[at - 1], text[at]
    if here.isdigit() and _VERSION.match(text, at):
        return True
    return not before.isalnum() or (here.isupper() and before.islower()) or is_unspaced(before) or is_unspaced(here)


def _end_of_word(text: str, at: int) -> int:
    if _VERSION_MARK.match(text, at):
        return at
    for end, character in enumerate(rest := text[at : at + _LONGEST_SUFFIX], at):
        if not "a" <= character <= "z" and (not character.isalnum() or _starts_word(text, end)):
            return end
    return at + len(rest)


def _densest(found: list[Match], weights: Mapping[str, float], span: tuple[int, int]) -> tuple[int, int]:
    """The start and end of the run of matches that fits an excerpt and weighs most."""
    best, best_weight = (0, 0), -1.0
    for first, match in enumerate(found):
        seen, end = {match.term}, match.end
        for other in found[first + 1 : first + 40]:
            if other.end - match.start > WIDTH - 40:
                break
            if other.term not in seen:
                seen.add(other.term)
                end = other.end
        weight = sum(weights[term] for term in seen) * (_NEAREST_CHUNK_BONUS if span[0] <= match.start < span[1] else 1)
        if weight > best_weight + 1e-9:
            best, best_weight = (match.start, end), weight
    return best


def _sentence_start(text: str, at: int, earliest: int) -> int:
    if earliest <= 0:
        return 0
    starts = [found + len(end) for end in _SENTENCE_ENDS if (found := text.rfind(end, earliest, at)) >= 0]
    return max(starts) if starts else text.find(" ", earliest, at) + 1 or min(earliest, at)


def _word_end(text: str, at: int) -> int:
    if at >= len(text):
        return len(text)
    space = max(text.rfind(" ", at - 20, at + 1), text.rfind("\n", at - 20, at + 1))
    return space if space > 0 else at


class _Folded(dict[int, str]):
    """Lower case without accents, one character for one, so that offsets hold."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        base = character if is_unspaced(character) else unicodedata.normalize("NFKD", character)[0]
        self[code] = base.casefold()[0]
        return self[code]


_FOLDED = _Folded()
