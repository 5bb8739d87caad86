"""Every stated limit, and the checks that more than one reader needs."""

import json
import math
from typing import NoReturn

from fleetbrain.core.errors import Invalid, TooLarge, shown

MIB = 1024 * 1024

QUERY_CHARS = 2_000
QUESTION_CHARS = 20_000
"""For `search_first` and `answers`, which take stack traces."""
RESULTS = 100
WINDOW = 10_000
REPLY_BYTES = 4 * MIB
REQUEST_BYTES = 4 * MIB
REQUEST_FRAME_BYTES = 32 * 1024
"""What a batch leaves for the rest of its request."""
TEXT_BYTES = 2 * MIB
FILE_BYTES = 50 * MIB
FRONT_MATTER_BYTES = 64 * 1024
LABEL_CHARS = 500
URL_CHARS = 4_000
TAGS = 64
ADVISED_TAGS = 8
NESTING = 64
ANSWER_SECONDS = 25
SLOW_CHARS = 8_000
"""A server embeds longer text in the background."""


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        allowed = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // 1024} KiB"
        raise TooLarge(f"{what} is over the limit of {allowed} ({size:,} bytes); split it into smaller parts")


def check_text(text: str) -> None:
    check_size("the entry's text", len(text.encode()), TEXT_BYTES)


def check_data(value: object, depth: int = 0) -> None:
    """Refuse what JSON parsers accept but no store can hold: deep nesting, half a surrogate pair, infinity."""
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise Invalid(f"text holds the lone surrogate {shown(value[error.start])}; send valid Unicode") from None
    elif isinstance(value, float) and not math.isfinite(value):
        raise Invalid(f"{value} is not a finite number")
    elif isinstance(value, dict | list | tuple):
        if depth >= NESTING:
            too_deep()
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_data(item, depth + 1)


def load_json(text: str | bytes, what: str, decoder: type[json.JSONDecoder] | None = None, *, frame: int = 0) -> object:
    """Parse JSON from outside, within the limits. `frame` levels around the data do not count."""
    try:
        value = json.loads(text, cls=decoder)
    except RecursionError:
        too_deep()
    except ValueError as error:
        raise Invalid(f"{what} is not valid JSON: {error}") from None
    check_data(value, -frame)
    return value


def dump_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def too_deep() -> NoReturn:
    raise Invalid(f"data is nested more than {NESTING} levels deep; flatten it") from None
