"""Text to terms. Both homes index these terms as they are, so they match the same words.

`search-tool search` imports this module, so it must stay quick to load.
"""

import re
from functools import lru_cache
from itertools import pairwise

from fleetbrain.retrieval import scripts

VERSION = 2
"""Raise it when a text gets other terms. Indexes then renew themselves, and are asked in both ways meanwhile."""
FIRST_VERSION = 1
"""That of release 1.0.0: no signs, no version prefixes, and every script taken for English."""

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
_JOINT = re.compile(r"[-./:_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# Signs that are part of a name: C++, C#, B+, .NET. Not those of `a+b` or `page#anchor`.
SIGN = r"(?<=[A-Za-z])(?:\+\+|(?<![A-Za-z0-9].)(?:#|\+(?!\d)))(?![A-Za-z+#])"
_DOT_NET = r"\.(?<![A-Za-z0-9_.)\]]\.)(?i:net)(?![A-Za-z])"
_SPELLED_SIGNS = str.maketrans({"+": "plus", "#": "sharp", ".": "dot"})
# v1.27, python3.11, TLSv1.2. After a small letter, a `v` is the end of the name: `opencv4.5`.
_GLUED_VERSION = re.compile(r"(?<![A-Za-z0-9])(?:[vV]|(?P<name>[A-Z]+(?=v\d)|[A-Za-z]+)v?)(?P<major>\d+)(?=\.\d)")
_BEFORE_A_SUFFIX = re.compile(r"(?<!\d)(\d++)\.(\d++)(?=[A-Za-z])")  # 3.13rc1, 9.6p1
_MAJOR_VERSION = re.compile(r"[vV](\d+)")


def tokens(text: str, version: int = VERSION) -> list[str]:
    """Words, identifiers such as `app.v2.yaml`, and runs of unspaced script, without accents."""
    if not text.isascii():
        text = scripts.without_accents(text) if version == FIRST_VERSION else scripts.plain(text)
    return _token_pattern(text.isascii(), version).findall(text)


@lru_cache(maxsize=4)
def _token_pattern(ascii_only: bool, version: int) -> re.Pattern[str]:
    # Compiled on first use: the large character classes take longer than a whole keyword search.
    # Indic vowel signs are not \w.
    letters = "[A-Za-z0-9]++" if ascii_only else f"(?:[^\\W_{UNSPACED}]|[\u0900-\u0963\u0981-\u0dff])++"
    token = f"{letters}(?:(?:[-./:]|_+){letters})*+"
    if version > FIRST_VERSION:
        token = f"{token}(?:(?=[+#]){SIGN})?|{_DOT_NET}"
    return re.compile(token if ascii_only else f"[{UNSPACED}]+|{token}")


def is_unspaced(token: str) -> bool:
    return token[0] >= "\u0e00" and re.match(f"[{UNSPACED}]", token) is not None


def is_ideographic(token: str) -> bool:
    return "\u3400" <= token[0] <= "\u9fff"


def spell(token: str, version: int = VERSION) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A token's terms in reading order, and its other spellings: the whole of `a-b`, the parts of `aB`."""
    return _cached_spelling(token, version) if len(token) <= _LONGEST_TERM else _spelling(token, version)


def _spelling(token: str, version: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if is_unspaced(token):
        pairs = tuple(token[at : at + 2] for at in range(len(token) - 1))
        return (pairs, tuple(token)) if pairs else ((token,), ())
    words = split_token(token, version)
    others = [_stem(part, version) for word in words if len(parts := _HUMP.split(word)) > 1 for part in parts]
    if len(words) > 1:
        # Neighbouring pairs too, so that `app.yaml` is found as one inside `conf/app.yaml`.
        joined = ["_".join(words), *(f"{left}_{right}" for left, right in pairwise(words))]
        others += dict.fromkeys(_unsigned(name).casefold()[:_LONGEST_TERM] for name in joined)
    if version > FIRST_VERSION and not token.isalpha():
        others += (_stem(word, version) for word in _looser_spellings(token))
    return tuple(_stem(word, version) for word in words), tuple(others)


_cached_spelling = lru_cache(maxsize=50_000)(_spelling)


def split_token(token: str, version: int = VERSION) -> list[str]:
    if version == FIRST_VERSION:
        return _JOINT.split(token)
    if token[0] == ".":
        return [token]
    if "." in token:
        token = _GLUED_VERSION.sub(lambda it: ".".join(filter(None, it.group("name", "major"))), token)
    return _JOINT.split(token)


def _looser_spellings(token: str) -> list[str]:
    """`v1` of `v1.27`, `18` of `v18`, `3.13` of `3.13rc1`, `notepad` of `Notepad++` and `dotnet` of `ASP.NET`.

    But not `c` of `C++`.
    """
    words = [match[0] for match in _GLUED_VERSION.finditer(token)]
    for major, minor in _BEFORE_A_SUFFIX.findall(token):
        words += (minor, f"{major}_{minor}")
    if major := _MAJOR_VERSION.fullmatch(token):
        words.append(major[1])
    if token[-1] == "+" and len(bare := _JOINT.split(token)[-1].rstrip("+")) > 1:
        words.append(bare)
    if token.lower().endswith(".net"):
        words.append("net" if token[0] == "." else "dotnet")
    return words


def _unsigned(word: str) -> str:
    """The indexes' tokenizers would drop the signs."""
    return word if word.isalnum() else word.translate(_SPELLED_SIGNS)


def _stem(word: str, version: int) -> str:
    word = _unsigned(word)[:_LONGEST_TERM].casefold()
    return scripts.stem(word, "english" if version == FIRST_VERSION else scripts.language_of(word))


def phrase(text: str, version: int = VERSION) -> str:
    """The terms that must stand next to each other for `text` to occur."""
    return " ".join(term for token in tokens(text, version) for term in spell(token, version)[0])


def index_terms(*fields: str, version: int = VERSION) -> list[str]:
    """Each field's terms in reading order, for phrases; then the other spellings."""
    ordered: list[str] = []
    others: list[str] = []
    for field in filter(None, fields):
        for token in tokens(field, version):
            terms, spellings = spell(token, version)
            ordered += terms
            others += spellings
        ordered.append(BREAK)
    return ordered + others
