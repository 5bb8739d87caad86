"""Text to terms. Both homes index these terms as they are, so they match the same words.

`search-tool search` imports this module, so it must stay quick to load.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import Stemmer

BREAK = "_"
"""A term that no text yields. It keeps a phrase from matching across two fields."""

_STOP_LIST = """
a about above after again against all also am an and any are aren as at be because been before being below between both
but by can cannot could couldn d did didn do does doesn doing don down during each either else ever few for from further
had hadn has hasn have haven having he her here hers herself him himself his how however i if in into is isn it its
itself just ll m may me might more most much must my myself neither no nor not of off on once only onto or other ought
our ours ourselves out over own please re s same shall she should shouldn so some such t than that the their theirs them
themselves then there these they this those through thus to too under until up upon us ve very via was wasn we were
weren what when where whether which while who whom whose why will with within without would wouldn yet you your yours
yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_LIST.split())

_LONGEST_TERM = 64
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul, which glues particles to words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED += "\U00020000-\U000323af"
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+(?:(?:[-./:]|_+)[A-Za-z0-9]+)*")
_JOINT = re.compile(r"[-./:_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def tokens(text: str) -> list[str]:
    """Words, identifiers such as `app.v2.yaml`, and runs of unspaced script, without accents."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    token, accents = _unicode_patterns()
    return token.findall(unicodedata.normalize("NFC", accents.sub("", unicodedata.normalize("NFKD", text))))


@lru_cache(maxsize=1)
def _unicode_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    # Compiled on first use: the large character classes take longer than a whole keyword search.
    letters = f"(?:[^\\W_{UNSPACED}]|[\u0900-\u0963\u0981-\u0dff])++"  # Indic vowel signs are not \w.
    token = re.compile(f"[{UNSPACED}]+|{letters}(?:(?:[-./:]|_+){letters})*+")
    return token, re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u200c\u200d]")


def is_unspaced(token: str) -> bool:
    return token[0] >= "\u0e00" and re.match(f"[{UNSPACED}]", token) is not None


def is_ideographic(token: str) -> bool:
    return "\u3400" <= token[0] <= "\u9fff"


def spell(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A token's terms in reading order, and its other spellings: the whole of `a-b`, the parts of `aB`."""
    return _cached_spelling(token) if len(token) <= _LONGEST_TERM else _spelling(token)


def _spelling(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if is_unspaced(token):
        pairs = tuple(token[at : at + 2] for at in range(len(token) - 1))
        return (pairs, tuple(token)) if pairs else ((token,), ())
    words = split_token(token)
    others = [_stem(part) for word in words if len(parts := _HUMP.split(word)) > 1 for part in parts]
    if len(words) > 1:
        # Neighbouring pairs too, so that `app.yaml` is found as one inside `conf/app.yaml`.
        joined = ["_".join(words), *(f"{left}_{right}" for left, right in pairwise(words))]
        others += dict.fromkeys(name.casefold()[:_LONGEST_TERM] for name in joined)
    return tuple(map(_stem, words)), tuple(others)


_cached_spelling = lru_cache(maxsize=50_000)(_spelling)


def split_token(token: str) -> list[str]:
    return _JOINT.split(token)


def _stem(word: str) -> str:
    # A stemmer is not thread-safe, and costs less to make than to lock.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word[:_LONGEST_TERM].casefold())
    return stem


def phrase(text: str) -> str:
    """The terms that must stand next to each other for `text` to occur."""
    return " ".join(term for token in tokens(text) for term in spell(token)[0])


def index_terms(*fields: str) -> list[str]:
    """Each field's terms in reading order, for phrases; then the other spellings."""
    ordered: list[str] = []
    others: list[str] = []
    for field in filter(None, fields):
        for token in tokens(field):
            terms, spellings = spell(token)
            ordered += terms
            others += spellings
        ordered.append(BREAK)
    return ordered + others
