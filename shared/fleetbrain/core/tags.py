"""Tags arrive in many shapes and are stored in one."""

import json
import re
import unicodedata
from collections.abc import Iterable

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, shown

_GAPS = re.compile(r"[\s_-]+")


def split_tags(tags: str | Iterable[str] | None) -> tuple[str, ...]:
    """Lowercase, hyphenated and distinct, from an array, a comma string or a JSON array in a string."""
    given = [tags] if isinstance(tags, str) else tags or ()
    names = (_spell(name) for item in given for part in _unpack(item) for name in part.split(","))
    return tuple(dict.fromkeys(name for name in names if name))


def parse_tags(tags: str | Iterable[str] | None) -> tuple[str, ...]:
    """`split_tags`, within the limits."""
    names = split_tags(tags)
    if len(names) > limits.TAGS:
        raise Invalid(f"{len(names)} tags are over the limit of {limits.TAGS}; keep the ones that you would filter by")
    for name in names:
        if len(name) > limits.LABEL_CHARS:
            raise Invalid(f"tag {shown(name)} is over the limit of {limits.LABEL_CHARS} characters; shorten it")
    return names


def _unpack(item: str) -> list[str]:
    text = item.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return [text]
    try:
        values = json.loads(text, parse_int=str, parse_float=str)
        limits.check_data(values)
    except (ValueError, RecursionError, Invalid):
        values = [None]
    if all(isinstance(value, str) for value in values):
        return list(values)
    return [part.strip(" '\"") for part in text.strip("[]").split(",")]  # a Python list's repr, or [a, b]


def _spell(name: str) -> str:
    spelled = _GAPS.sub("-", unicodedata.normalize("NFC", name.lower())).lstrip("#-").rstrip("-")
    return spelled.lstrip("[#-").rstrip("]-") if spelled.startswith("[") else spelled
