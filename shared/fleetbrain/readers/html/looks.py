"""The little of CSS that changes what text says: raised, lowered and struck."""

import re
from collections.abc import Iterable

_MEANINGFUL = re.compile(r"vertical-align\s*+:\s*+(?:super|sub)\b|line-through", re.IGNORECASE)
_CLASS_SELECTOR = re.compile(r"(?:span)?\.([\w-]+)")
_TAGS = {"super": "sup", "sub": "sub", "line-through": "s"}
_STYLES = {"sup": "vertical-align:super", "sub": "vertical-align:sub", "s": "text-decoration:line-through"}


def tags_like(style: str) -> set[str]:
    """The tags that have the same effect as these declarations."""
    return {_TAGS[found.rpartition(":")[2].strip().lower()] for found in _MEANINGFUL.findall(style)}


def meaningful_part(style: str) -> str:
    return ";".join(_STYLES[tag] for tag in sorted(tags_like(style)))


def tags_by_class(sheets: Iterable[str]) -> dict[str, set[str]]:
    """From rules for a single class, which is how word processors export their formatting."""
    found = {}
    for rule in "}".join(sheets).split("}"):
        selectors, _, style = rule.rpartition("{")
        if tags := tags_like(style):
            classes = (_CLASS_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
            found.update({match[1]: tags for match in classes if match})
    return found
