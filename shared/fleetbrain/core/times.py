"""Times are stored and shown as ISO 8601 in UTC, with `Z`."""

import re
import time
from datetime import UTC, datetime, timedelta

from fleetbrain.core.errors import Invalid, shown

_SPAN = re.compile(r"([0-9]{1,5})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_DAY = re.compile(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}")


def now() -> str:
    return from_epoch(time.time())


def from_epoch(seconds: float) -> str:
    return _format(datetime.fromtimestamp(seconds, UTC))


def to_epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def parse_time(text: str, name: str) -> str:
    """An ISO 8601 date or time, in stored form. Without a zone it is UTC."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        return _format(moment.astimezone(UTC) if moment.tzinfo else moment)
    except (ValueError, OverflowError):
        raise Invalid(f"{name} {shown(text)} is not a time; write it as 2026-03-01 or 2026-03-01T09:30:00Z") from None


def parse_deadline(text: str, name: str) -> str:
    """A time, or a span from now such as `30d`, in stored form."""
    if span := _SPAN.fullmatch(text.strip()):
        return from_epoch(time.time() + int(span[1]) * _SECONDS[span[2]])
    return parse_time(text, name)


def parse_bound(text: str, name: str, *, end: bool = False) -> float:
    """One end of a period: a time, or an age such as `2h`. A bare date at the `end` includes that whole day."""
    text = text.strip()
    if age := _SPAN.fullmatch(text):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    if not text[:1].isdigit():
        raise Invalid(f"{name} {shown(text)} is not a time; give a date such as 2026-03-01, or an age such as 2h or 7d")
    whole_day = timedelta(days=1, microseconds=-1) if end and _DAY.fullmatch(text) else timedelta()
    return (datetime.fromisoformat(parse_time(text, name)) + whole_day).timestamp()


def _format(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat() + "Z"
