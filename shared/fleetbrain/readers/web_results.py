"""What a web-search function returns: text, or dictionaries and lists of them."""

import re
from collections.abc import Iterable, Mapping

from fleetbrain.core.limits import URL_CHARS

_ADDRESS_FIELDS = ("source_url", "url", "link", "href", "uri", "source")
_LONGEST_NOTICE = 400
_NOTICE = re.compile(
    r"""
      (?:please|must|need\ to)\ (?:enable|turn\ on|allow)\ (?:javascript|cookies) | enable\ javascript\ and\ cookies
    | (?:verify|confirm|prove)\ (?:that\ )?you(?:\ are|'re)\ (?:a\ )?(?:human|not\ a\ robot) | are\ you\ a\ robot
    | checking\ (?:your\ browser|if\ the\ site) | unusual\ traffic\ from | (?:complete|solve)\ the\ captcha
    | (?:sign\ in|log\ in|subscribe)\ to\ (?:continue|read|view)
    | ^(?:\w+:\ )?(?:error:?\ )?(?:[45]\d\d\W*)?
      (?:access\ denied|forbidden|(?:page\ )?not\ found|too\ many\ requests|rate\ limit\ exceeded|bad\ gateway
        |service\ (?:temporarily\ )?unavailable|internal\ server\ error
        |just\ a\ moment|no\ (?:\w+\ )*results?(?:\ \w+)?)\W*$
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)


def as_text(found: object) -> str:
    if isinstance(found, Mapping):
        texts = ((name, as_text(value)) for name, value in found.items())
        return "\n".join(f"{name}: {text}" for name, text in texts if text)
    if isinstance(found, Iterable) and not isinstance(found, str | bytes):
        return "\n\n".join(filter(None, map(as_text, found)))
    return found.decode(errors="replace") if isinstance(found, bytes) else "" if found is None else str(found).strip()


def is_empty(found: object, question: str) -> bool:
    """A search API's reply with an empty list of results, and besides that only the question and some ids."""
    if not isinstance(found, Mapping) or [] not in found.values():
        return not as_text(found)
    return not any(" " in as_text(value) and value != question for value in found.values())


def address_in(found: object) -> str | None:
    """That of the first result that names one."""
    if isinstance(found, Mapping):
        for value in map(found.get, _ADDRESS_FIELDS):
            if isinstance(value, str) and value.startswith(("http://", "https://")) and len(value) <= URL_CHARS:
                return value
        found = list(found.values())
    return next(filter(None, map(address_in, found)), None) if isinstance(found, list | tuple) else None


def is_notice(text: str) -> bool:
    """A short page that turns the reader away. A long one that has such a phrase is probably about it."""
    return len(text) <= _LONGEST_NOTICE and _NOTICE.search(text) is not None
