"""The kind of thing that a question asks for, such as a date or a price, and whether a text states one."""

import re
from functools import lru_cache
from typing import NamedTuple

from fleetbrain.retrieval.analysis import STOP_WORDS

_COUNT = (
    r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six)ty"
    r"|(?:seven|eigh|nine)ty|hundred|thousand|million|dozen)\b)"
)
_UNIT_OF_LENGTH = (
    r"(?:ms|s|m|h|d|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|nights?|weeks?|months?|years?|decades?"
    r"|centur\w+|km|\w*met(?:er|re)s|miles|feet|characters|bytes|words|pages)\b"
)
_DURATION = (
    rf"(?:{_COUNT}|\b(?:an?|several|few)\b)[ -]?(?:[a-z]+ )?{_UNIT_OF_LENGTH}|\b(?:forever|indefinitely|until)\b"
)
_REPEATING = r"\b(?:every|each|once|twice|hourly|daily|nightly|weekly|monthly|quarterly|yearly|annual(?:ly)?)\b"
_CALENDAR = (
    r"\b(?:1\d|20)\d\ds?\b|\d:\d\d|\d ?[ap]m\b|\d(?:st|nd|rd|th)\b|\b(?:noon|midnight|century|BC|AD)\b"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?\b"
    r"|\b(?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y)?\b"
)
_VERB = r"(?:is|are|was|were|do|does|did|will|can|should|must)\b"
_NAME = r"(?-i:(?<=[\w,] )[A-Z][\w-]+)"
_HOW_MANY = re.compile(r"how many (\w+(?: \w+)?)", re.IGNORECASE)


class AnswerKind(NamedTuple):
    name: str
    asked_by: re.Pattern[str]
    stated_by: re.Pattern[str]


def _kind(name: str, asked_by: str, stated_by: str) -> AnswerKind:
    return AnswerKind(name, re.compile(rf"\b(?:{asked_by})\b", re.IGNORECASE), re.compile(stated_by, re.IGNORECASE))


# The first that fits a question is the one that it asks for.
_KINDS = (
    _kind("frequency", r"how (?:often|frequently)|frequency|interval|cadence", rf"{_REPEATING}|{_DURATION}|\btimes\b"),
    _kind(
        "duration",
        r"how (?:long|soon|quickly|much time)|duration|lifetime|ttl|retention|time ?out",
        _DURATION,
    ),
    _kind(
        "time",
        rf"^when|when(?= {_VERB})|(?:what|which) (?:year|date|day|time|month|century)|date|deadline",
        rf"{_CALENDAR}|{_REPEATING}|{_DURATION}|\b(?:when|after|before|during|if|since)\b|\d\.\d",
    ),
    _kind(
        "price", r"costs?|prices?|pricing|fees?", r"[$€£¥%]|\b(?:usd|eur|gbp|chf|euros?|dollars?|pounds?|cents?|free)\b"
    ),
    _kind(
        "share",
        r"percent(?:age)?|what (?:share|proportion|fraction)",
        r"%|\b(?:percent|per cent|half|thirds?|quarters?)\b",
    ),
    _kind("version", r"version(?! ?\d)", r"\d"),
    _kind("port", r"port(?! ?\d)", r"\d\d"),
    _kind(
        "amount",
        r"how (?:many|much|big|large|tall|high|far|deep|wide|old|heavy|fast)|number of|size|population",
        rf"(?!\b(?:1\d|20)\d\d\b)(?<![\d,.]){_COUNT}",
    ),
    _kind(
        "person", rf"^who|whom|whose|who(?= {_VERB}| \w+s\b| \w+ed\b)", rf"{_NAME}|@\w|#\w|\b(?:team|by|manager|lead)\b"
    ),
    _kind(
        "place", rf"^where|where(?= {_VERB})", rf"{_NAME}|\w[/\\]\w|\w\.\w\w|\b(?:in|at|on|under|from|to)\b(?! \d+[: ])"
    ),
    _kind("reason", r"why|what (?:causes|caused)", r"\b(?:because|since|due|caus\w+|so|result\w*|reason|to)\b|:"),
)


@lru_cache(maxsize=256)
def kind_asked(question: str) -> AnswerKind | None:
    return next((kind for kind in _KINDS if kind.asked_by.search(question)), None)


def asking_words(question: str) -> range:
    """Where the words are that ask for it, such as `how long`. An answer need not repeat them."""
    kind = kind_asked(question)
    match = kind and kind.asked_by.search(question)
    return range(*match.span()) if match else range(0)


def counts_what_is_asked(text: str, question: str) -> bool | None:
    """For `how many moons`, whether the text has a number of moons. None for any other question."""
    if not (asked := _HOW_MANY.search(question)):
        return None
    stems = "|".join(re.escape(word[:4]) for word in asked[1].split() if word.lower() not in STOP_WORDS) or "$^"
    return re.search(rf"{_COUNT}\S* (?:\S+ ){{0,2}}(?:{stems})", text, re.IGNORECASE) is not None


def states(kind: AnswerKind, text: str, question: str) -> bool:
    """Whether the text has a thing of this kind, other than those that the question itself names."""
    found = (match[0] for match in kind.stated_by.finditer(text))
    return any(each.islower() or len(each) < 3 or each.casefold() not in question.casefold() for each in found)
