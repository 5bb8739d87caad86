"""A query is plain text with two operators: `"a phrase"` must occur, and `-word` after other words must not."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from fleetbrain.retrieval.analysis import STOP_WORDS, VERSION, is_unspaced, phrase, spell, split_token, tokens

Mode = Literal["hybrid", "keyword", "semantic"]
DEFAULT_THRESHOLD = 0.5

_PHRASE = re.compile(r'"([^"]*)"')
_EXCLUSION = re.compile(r'"[^"]*"|(?<=\s)-((?:[^\W\d_]|\.(?i:net)\b)[^\s"]*)')
_CURLY_QUOTES = str.maketrans("“”„", '"""')
# An error code, a file name, a ticket id or a name from code; not `well-known`, `2019` or `3.5`.
_IDENTIFIER = re.compile(r"^(?=.{5})(?:(?=.*[A-Za-z])(?=.*[0-9_]|.*\w\w\.\w\w)|[a-z]{2,}[A-Z][a-z]|[0-9]{5})")
_CAPITALS = re.compile(r"[A-Z]{5,}")


class Query(NamedTuple):
    typed: str
    text: str
    """Without its operators: what to embed."""
    words: tuple[str, ...]
    """The terms that an entry must all hold to be a full match."""
    spellings: tuple[str, ...]
    """Other forms of them, which only add weight."""
    repeats: tuple[int, ...]
    """For each of `terms`, how often the query says it."""
    identifiers: tuple[tuple[str, ...], ...]
    """For each token that looks like an identifier, the terms that an exact occurrence of it holds."""
    phrases: tuple[str, ...]
    excluded: tuple[str, ...]
    flags: tuple[str, ...]
    """For each of `excluded`, how it was typed, with its dash."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.words + self.spellings


def parse_query(given: str, *, literal: bool = False, excluding: bool = True, version: int = VERSION) -> Query:
    """`literal` reads no operator. Without `excluding`, only phrases are operators. `version` is that of the terms."""
    text = given.translate(_CURLY_QUOTES).strip()
    if literal or text.count('"') % 2:
        text = text.replace('"', " ").strip()
    first_word = re.search(r"\w", text)
    excluded: dict[str, str] = {}

    def take_exclusion(match: re.Match[str]) -> str:
        if literal or not excluding or not (match[1] and first_word and first_word.start() < match.start()):
            return match[0]
        excluded[match[0].rstrip(".,;:?!)`'")] = phrase(match[1], version)
        return ""

    text = _EXCLUSION.sub(take_exclusion, text)
    found = tokens(text, version)
    words = _words(found, STOP_WORDS, version) or _words(found, frozenset(), version)
    spellings = Counter(term for token in found for term in _spellings(token, version) if term not in words)
    return Query(
        typed=given,
        text=" ".join(text.replace('"', " ").split()),
        words=tuple(words),
        spellings=tuple(spellings),
        repeats=(*words.values(), *spellings.values()),
        identifiers=tuple(_exact(token, version) for token in found if _is_identifier(token, text)),
        phrases=tuple(filter(None, (phrase(each, version) for each in _PHRASE.findall(text)))),
        excluded=tuple(terms for terms in excluded.values() if terms),
        flags=tuple(flag for flag, terms in excluded.items() if terms),
    )


def _words(found: list[str], stop_words: frozenset[str], version: int) -> Counter[str]:
    words: list[str] = []
    for token in found:
        terms = spell(token, version)[0]
        if is_unspaced(token):
            words += terms
        else:
            spelled = zip(split_token(token, version), terms, strict=True)
            words += (term for word, term in spelled if word.lower() not in stop_words)
    return Counter(words)


def _is_identifier(token: str, text: str) -> bool:
    """Capitals mark a code such as ECONNRESET, unless the whole query is in capitals."""
    return bool(_IDENTIFIER.match(token) or (_CAPITALS.fullmatch(token) and not text.isupper()))


def _spellings(token: str, version: int) -> list[str]:
    # Single characters are indexed for one-character queries; as extras they would match nearly anything.
    return [] if is_unspaced(token) else [term for term in spell(token, version)[1] if term not in STOP_WORDS]


def _exact(token: str, version: int) -> tuple[str, ...]:
    terms, spellings = spell(token, version)
    return tuple(term for term in spellings if term.count("_") == 1) or terms
