"""Logseq's ways: properties as `name:: value` lines that open a page, and `a___b.md` for the page `a/b`."""

import re
from typing import Any
from urllib.parse import unquote

from fleetbrain.core import limits

_PROPERTY = re.compile(r"(?:- |  )?([\w-]+)::(?: +(.*))?(?:\n|\Z)")
_ITEM = re.compile(r"#?\[\[([^\[\]]+)\]\]|([^,，#\[\s](?:(?! #| \[\[)[^,，])*)")
_LISTS = ("alias", "tags")
_OF_THE_EDITOR = ("id", "collapsed")


def page_properties(text: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    at = 0
    while line := _PROPERTY.match(text, at, limits.FRONT_MATTER_BYTES):
        name, value, at = line[1], (line[2] or "").strip(), line.end()
        if name.lower() in _LISTS:
            found[name] = [(linked or plain).strip() for linked, plain in _ITEM.findall(value)]
        elif name not in _OF_THE_EDITOR:
            found[name] = value
    return found


def page_name(file_name: str) -> str:
    """Characters that a file's name cannot have are written as in an address."""
    name = re.sub(r"(?<=[^_])___(?=[^_])", "/", file_name)
    return re.sub(r"%(?:2[2AFaf3]|3[ACEFacef]|[57][Cc])", lambda code: unquote(code[0]), name)
