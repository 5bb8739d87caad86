"""Counts the items of a list as a browser does."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from fleetbrain.readers.numerals import numeral, whole_number

_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*+:\s*+([\w-]+)")
_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-latin": "a", "upper-latin": "A"}
_STYLES |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1", "decimal-leading-zero": "01"}
_STYLES |= dict.fromkeys(("none", "disc", "circle", "square"), "")


@dataclass
class Items:
    style: str = ""
    """As `numeral` takes it. Empty for bullets."""
    number: int = 1
    step: int = 1

    def next_label(self, item: LexborNode) -> str:
        number = whole_number(item.attributes.get("value"), self.number)
        self.number = number + self.step
        style = _style(item, self.style)
        return style and f"{numeral(number, style)}. "


def items_of(node: LexborNode) -> Items:
    counts_down = "reversed" in node.attributes
    first = sum(child.tag == "li" for child in node.iter()) if counts_down else 1
    style = _style(node, "1" if node.tag == "ol" else "")
    return Items(style, whole_number(node.attributes.get("start"), first), -1 if counts_down else 1)


def _style(node: LexborNode, default: str) -> str:
    if stated := _LIST_STYLE.search((node.attributes.get("style") or "").lower()):
        return _STYLES.get(stated[1], default)
    kind = node.attributes.get("type")
    return kind if kind and kind in _STYLES.values() else default
