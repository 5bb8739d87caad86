"""A Word file's styles: the formatting that a paragraph or run has without stating it."""

import re
from collections.abc import Iterable
from functools import cache
from xml.etree.ElementTree import Element

from fleetbrain.core import limits
from fleetbrain.readers.word.package import value

Format = dict[str, str]
"""The values of the properties that we read, by their names in the file."""

_PROPERTIES = {
    "vertAlign",
    "position",
    "strike",
    "dstrike",
    "vanish",
    "outlineLvl",
    "numId",
    "ilvl",
    "pStyle",
    "rStyle",
}
_HEADING_NAME = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)


class Styles:
    def __init__(self, elements: Iterable[Element]) -> None:
        self._styles = {each.get("styleId"): each for each in elements if each.tag == "style"}
        self.format_of = cache(self._inherited)

    def _inherited(self, style_id: str | None) -> Format:
        found: Format = {}
        for _ in range(limits.NESTING):  # Styles may be based on each other in a ring.
            style = self._styles.get(style_id)
            # Ids are translated (`berschrift1`); the names of built-in styles never are.
            if heading := _HEADING_NAME.fullmatch(value(style, "name") or style_id or ""):
                found.setdefault("outlineLvl", str(int(heading[1] or 1) - 1))
            if style is None:
                break
            found = stated(style.find("pPr")) | stated(style.find("rPr")) | found
            style_id = value(style, "basedOn")
        return found


def stated(properties: Element | None) -> Format:
    """What a `pPr` or `rPr` element says itself."""
    found: Format = {}
    for each in () if properties is None else properties:
        if each.tag in _PROPERTIES:
            found[each.tag] = each.get("val", "1")
        elif each.tag == "numPr":
            found |= stated(each)
        elif each.tag == "rFonts" and (font := each.get("ascii")):
            found["font"] = font
    return found
