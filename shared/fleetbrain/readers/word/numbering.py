"""Counts numbered paragraphs as Word does, since the file holds only the rules: "clause 4.2" must find clause 4.2."""

import re
from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from fleetbrain.readers.numerals import numeral, whole_number
from fleetbrain.readers.word.package import is_on, value
from fleetbrain.readers.word.styles import Format, Styles

_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_PLACE = re.compile(r"%([1-9])")
_LABEL_CHARS = 100


class Numbering:
    def __init__(self, elements: Iterable[Element], styles: Styles) -> None:
        found = list(elements)
        schemes = {each.get("abstractNumId"): each for each in found if each.tag == "abstractNum"}
        lists = {each.get("numId"): each for each in found if each.tag == "num"}
        self._lists: dict[str | None, tuple[str | None, dict[int, Element]]] = {}
        self._restarts: dict[tuple[str | None, int], int] = {}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)  # Lists of one scheme count on together.
        for list_id, each in lists.items():
            scheme_id = value(each, "abstractNumId")
            if linked := value(schemes.get(scheme_id), "numStyleLink"):
                scheme_id = value(lists.get(styles.format_of(linked).get("numId")), "abstractNumId")
            levels = schemes[scheme_id].findall("lvl")[:9] if scheme_id in schemes else []
            self._lists[list_id] = scheme_id, {_depth(it): it for it in levels + each.findall("lvlOverride/lvl")}
            for override in each.findall("lvlOverride[startOverride]"):
                self._restarts[list_id, _depth(override)] = whole_number(value(override, "startOverride"), 1)

    def next_label(self, paragraph: Format) -> str:
        """Such as "4.2 " or "- ". It is empty for a paragraph that is in no list."""
        if (list_id := paragraph.get("numId")) not in self._lists:
            return ""
        scheme_id, levels = self._lists[list_id]
        by_style = (at for at, it in levels.items() if value(it, "pStyle") == paragraph.get("pStyle", ""))
        depth = whole_number(paragraph.get("ilvl"), next(by_style, 0))
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts[scheme_id]
        for above in range(min(depth, 9)):
            counts.setdefault(above, _start(levels.get(above)))
        following = counts[depth] + 1 if depth in counts else _start(level)
        counts[depth] = self._restarts.pop((list_id, depth), following)
        for below in [
            at for at in counts if depth < at and depth < whole_number(value(levels.get(at), "lvlRestart"), 9)
        ]:
            del counts[below]
        if value(level, "numFmt") == "bullet":
            return "- "

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            form = "decimal" if is_on(value(level, "isLgl")) else value(levels.get(at), "numFmt")
            count, style = counts.get(at, 1), _STYLES.get(form or "", "1")
            if style in "aA" and 0 < count < 1000:  # After z come aa and bb.
                return numeral((count - 1) % 26 + 1, style) * ((count - 1) // 26 + 1)
            return "" if form == "none" else numeral(count, style)

        label = _PLACE.sub(number, (value(level, "lvlText") or "")[:_LABEL_CHARS]).strip()
        return label and f"{label} "


def _depth(level: Element) -> int:
    return whole_number(level.get("ilvl"), 0)


def _start(level: Element | None) -> int:
    return whole_number(value(level, "start"), 0)
