"""Files inside text, such as an image in a data URI. They are no prose, and would drown the prose around them."""

import re

_DATA_URI = re.compile(
    r"""((?i:data:[\w.+/\\-]{0,80}(?:;[\w.=-]{1,40}){0,4};base64,))\s{0,20}+
        (?:[A-Za-z0-9+/%_-]++|\\/)++        # JSON may escape its slashes.
        (?:\n[ \t]*+[A-Za-z0-9+/]{40,}+)*+  # It may be wrapped,
        (?:\n[ \t]*+[A-Za-z0-9+/]++(?=[)"']|=+(?![^\s)"'>])))?  # and then its last line is shorter.
        =*""",
    re.VERBOSE,
)
_SHORT = 200


def without_data_uris(text: str) -> str:
    """Each keeps its type, which shows what stood there."""
    return _DATA_URI.sub(lambda uri: uri[0] if len(uri[0]) < _SHORT else f"{uri[1]}…", text)
