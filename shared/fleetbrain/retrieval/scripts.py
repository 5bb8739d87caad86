"""What analysis knows of alphabets: the marks that people leave out when they type, and each script's stemmer."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_ACCENTS = "\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u200c\u200d"
_POINTS = "\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u0653-\u065f\u0670\u06d6-\u06ed"
"""The rest of Hebrew's and Arabic's, and the stroke that stretches an Arabic word."""
_GLOTTAL_STOPS = "\u02bb\u02be\u02bf"
"""Letters to Unicode, though they look like apostrophes. People type `Hawaii` without one."""
_SHORT_I = {"и\u0306": "й", "И\u0306": "Й"}
"""A letter of its own, by which Russian endings are known."""

_WITH_A_STROKE = re.compile(r"LATIN (?:SMALL|CAPITAL) LETTER (?:DOTLESS |OPEN )?([A-Z]{1,2})(?: WITH .*| BAR)?")
_TYPED_AS = {"œ": "oe", "ð": "d", "þ": "th", "ŋ": "n", "ə": "e", "ґ": "г", "♯": "#"}
_TYPED_AS |= {"ٱ": "ا", "ى": "ي", "ی": "ي", "ک": "ك", "װ": "וו", "ױ": "וי", "ײ": "יי"}

_LANGUAGES = {
    "CYRILLIC": "russian",
    "ARABIC": "arabic",
    "GREEK": "greek",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_BEFORE_SMALL_DIGITS = "(?<=[0-9])(?=[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞])"
"""Or `10⁶` would be 106, and `1½` would begin with 11."""
_ARABIC_ARTICLE = "^(?:[وف]?(?:[بك]?ال|لل))+(?=..)"
"""Snowball takes more off a word that lacks the article, so the two would not meet."""
_ARABIC_PLURAL = "(?<=...)ات$"
"""Without its article Snowball takes such a plural for a verb. The singular's ending marks a noun."""


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(f"[{_ACCENTS}]", "", unicodedata.normalize("NFKD", text)))


def plain(text: str) -> str:
    """As on a keyboard without the extra letters: `Wrocław` is `Wroclaw`."""
    text = unicodedata.normalize("NFKD", re.sub(_BEFORE_SMALL_DIGITS, " ", text))
    for apart, letter in _SHORT_I.items():
        text = text.replace(apart, letter)
    text = re.sub(f"[{_ACCENTS}{_POINTS}{_GLOTTAL_STOPS}]", "", text)
    return unicodedata.normalize("NFC", re.sub(r"[^\x00-\x7f]", lambda it: plain_letter(it[0]), text))


@lru_cache(maxsize=20_000)
def plain_letter(letter: str) -> str:
    """For one that Unicode does not take apart into a base and an accent. Any other character stays."""
    if letter.isdecimal():
        return str(int(letter))
    named = _WITH_A_STROKE.fullmatch(unicodedata.name(letter, ""))
    typed = named[1].lower() if named else _TYPED_AS.get(letter.lower())
    if not typed:
        return letter
    return typed.upper() if letter.isupper() else typed


def language_of(word: str) -> str:
    """Latin letters do not tell, and are taken for English."""
    script = "LATIN" if word.isascii() else unicodedata.name(word[-1], "").partition(" ")[0]
    return _LANGUAGES.get(script, "english")


def stem(word: str, language: str) -> str:
    if language == "arabic":
        word = re.sub(_ARABIC_PLURAL, "ة", re.sub(_ARABIC_ARTICLE, "", word))
    # A stemmer is not thread-safe, and costs less to make than to lock.
    return str(Stemmer.Stemmer(language, 0).stemWord(word)) or word
