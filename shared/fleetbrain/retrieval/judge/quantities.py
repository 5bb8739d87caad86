"""The amounts that a sentence states, in common units, so that `36 months` equals `three years`."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from fleetbrain.retrieval.judge.words import Word

_DAY = 86_400
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour hourly": 3_600,
        "d day daily night nightly": _DAY,
        "week weekly": 7 * _DAY,
        "fortnight": 14 * _DAY,
        "month monthly": 30.4 * _DAY,
        "quarter quarterly": 91.3 * _DAY,
        "year yr yearly annually": 365 * _DAY,
    },
    "size": {
        "byte": 1,
        "kb kib kilobyte": 2**10,
        "mb mib mi megabyte": 2**20,
        "gb gib gi gigabyte": 2**30,
        "tb tib terabyte": 2**40,
    },
    "weight": {"g gram": 1, "kg kilo kilogram": 1_000, "tonne": 1e6},
    "length": {"mm": 0.001, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1_000},
    "money": {"cent pence": 0.01, "usd dollar eur euro gbp pound": 1},
    "share": {"percent": 1},
}
_UNIT_OF = {
    name: (kind, size) for kind, units in _UNITS.items() for names, size in units.items() for name in names.split()
}
_TIMES = {"k": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "dozen": 12}
_SPELLED = {"one": 1, "once": 1, "twice": 2, "half": 0.5, "fourteen": 14, "fifteen": 15} | {
    word: 10 * tens
    for tens, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_CODE = re.compile(r"(?![vV]\d)[A-Za-z][A-Za-z0-9-]*")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))? ?((?:[ap]m\b)?)", re.IGNORECASE)
_DATE = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun)days?|jan(uary)?|feb(ruary)?|march|april|may|june|july|aug(ust)?"
    r"|sept?(ember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)
_ONE_OF = ("a", "an", "every")
_CONVERTED_WITHIN = 0.03
"""A month is 30 days to some, and 1 MB is 1,000 KB."""


class Quantity(NamedTuple):
    kind: str
    """Such as `time`. It is `number` without a known unit."""
    value: float | str
    """Text for a version, a code, a month or a time of day."""
    unit: float
    words: range

    def equals(self, other: "Quantity") -> bool:
        if isinstance(self.value, str) or isinstance(other.value, str):
            return self.value == other.value
        if self.kind != other.kind:  # One of the two may leave its unit out.
            return "number" in (self.kind, other.kind) and self.value / self.unit == other.value / other.unit
        return math.isclose(self.value, other.value, rel_tol=1e-9 if self.unit == other.unit else _CONVERTED_WITHIN)


def quantities(text: str, words: Sequence[Word]) -> list[Quantity]:
    found, at = [], 0
    while at < len(words):
        quantity = _starting_at(text, words, at)
        found += [quantity] if quantity else []
        at = quantity.words.stop if quantity else at + 1
    return found


def _starting_at(text: str, words: Sequence[Word], start: int) -> Quantity | None:
    word, rest = words[start], [each.plain for each in words[start + 1 : start + 4]]
    if (code := _CODE.match(text, word.start)) and re.search("[0-9]", code[0]):
        parts = sum(each.start < code.end() for each in words[start:])
        return Quantity("code", code[0].lower(), 1, range(start, start + parts))
    if word.kind == "name" and (date := _DATE.fullmatch(word.plain)):
        return Quantity("date", date[0][:3], 1, range(start, start + 1))
    if word.plain == "forever" or (word.plain == "never" and rest[:1] in (["expire"], ["expires"])):
        return Quantity("time", "never", 1, range(start, start + 1))
    if word.kind == "number" and (clock := _CLOCK.match(text, word.start)) and (clock[2] or clock[3]):
        hour = int(clock[1]) % 12 + (12 if clock[3].lower() == "pm" else 0) if clock[3] else int(clock[1])
        return Quantity("clock", f"{hour}:{clock[2] or '00'}", 1, range(start, start + (2 if clock[3] else 1)))
    if word.kind == "number" and not re.fullmatch(r"\d+(\.\d+)?", word.term):
        return Quantity("number", word.term, 1, range(start, start + 1))
    if word.plain.endswith("ly") and (unit := _unit(word.plain)):
        return Quantity(unit[0], unit[1], unit[1], range(start, start + 1))
    if word.kind == "number":
        value = float(word.term)
    elif word.plain in _SPELLED or (word.plain in _ONE_OF and rest and (_unit(rest[0]) or rest[0] in _TIMES)):
        value = _SPELLED.get(word.plain, 1)
    else:
        return None
    end = start + 1
    if word.plain in ("half", "once", "twice") and rest and rest[0] in _ONE_OF:
        value, rest, end = min(value, 1 / value), rest[1:], end + 1
    if rest and rest[0] in _TIMES:
        value, rest, end = value * _TIMES[rest[0]], rest[1:], end + 1
    if text[word.start - 1 : word.start] in ("$", "€", "£"):
        return Quantity("money", value, 1, range(start, end))
    if text[word.end :].lstrip().startswith("%"):
        return Quantity("share", value, 1, range(start, end))
    if rest and (unit := _unit(rest[0])):
        return Quantity(unit[0], value * unit[1], unit[1], range(start, end + 1))
    return Quantity("number", value, 1, range(start, end)) if word.plain not in ("one", "once") else None


def _unit(plain: str) -> tuple[str, float] | None:
    return _UNIT_OF.get(plain) or (_UNIT_OF.get(plain.removesuffix("s")) if len(plain) > 2 else None)
