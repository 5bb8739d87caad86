"""Word's paragraphs and tables as blocks of text, with every tracked change accepted."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from fleetbrain.readers.formulas import word_formula
from fleetbrain.readers.notation import Position, Run, written
from fleetbrain.readers.numerals import whole_number
from fleetbrain.readers.sections import Block
from fleetbrain.readers.symbols import FONTS, symbols
from fleetbrain.readers.tables import Cell, table_blocks
from fleetbrain.readers.word.numbering import Numbering
from fleetbrain.readers.word.package import is_on, value
from fleetbrain.readers.word.styles import Format, Styles, stated

_NO_TEXT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tcPr", "trPr"}
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_POSITIONS: dict[str | None, Position] = {"superscript": "raised", "subscript": "lowered"}
_REFERENCES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_UNREAD = {"chart": "a chart", "relIds": "a diagram", "OLEObject": "an embedded object", "altChunk": "an inserted file"}
_DRAWN_FIELD = re.compile(r"\s*(?:EQ|SYMBOL)\b", re.IGNORECASE)  # The file holds no result for these.
_NUMBER = re.compile(r"[-−–+]?\d{1,3}|[-−–]")
_LEAST_SHIFT = 4  # in half points; less only lines text up


class Body:
    def __init__(self, styles: Styles, numbering: Numbering) -> None:
        self.labels: dict[str, dict[str | None, str]] = {kind: {} for kind in _REFERENCES.values()}
        """Of the footnotes, endnotes and comments that the text has referred to, by their ids."""
        self.unread: dict[str, None] = {}
        self._styles = styles
        self._numbering = numbering

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            if element.tag == "p":
                yield from self._paragraph(element)
            elif element.tag == "tbl":
                yield from self._table(element)
            else:
                yield from self.blocks(self._children(element))

    def _children(self, element: Element) -> Iterable[Element]:
        if element.tag in _UNREAD:
            self.unread[_UNREAD[element.tag]] = None
        if element.tag in ("instrText", "fldSimple") and _DRAWN_FIELD.match(element.get("instr") or element.text or ""):
            self.unread["an EQ or SYMBOL field"] = None
        if element.tag == "AlternateContent":  # The same thing twice: for new readers, and for old ones.
            return element[:1]
        return () if element.tag in _NO_TEXT else element

    def _paragraph(self, paragraph: Element) -> list[Block]:
        own = stated(properties := paragraph.find("pPr"))
        look = self._styles.format_of(own.get("pStyle")) | own
        removed = properties is not None and any(mark.tag in ("del", "moveFrom") for mark in properties.iter())
        label = "" if removed else self._numbering.next_label(look)
        boxes: list[Block] = []
        text = written(self._runs(paragraph, look, boxes))
        depth = whole_number(look.get("outlineLvl"), 9)
        if not text.strip() and label in ("", "- "):  # A number alone is kept: tables count their rows so.
            return boxes
        return [Block(label + text, depth + 1 if 0 <= depth < 9 else 0), *boxes]

    def _runs(self, parent: Element, look: Format, boxes: list[Block]) -> Iterator[Run]:
        """The text boxes that it meets go into `boxes`."""
        if parent.tag == "r" and (own := stated(parent.find("rPr"))):
            look = look | self._styles.format_of(own.get("rStyle")) | own
        if is_on(look.get("vanish")):
            return
        struck = is_on(look.get("strike")) or is_on(look.get("dstrike"))
        for element in self._children(parent):
            if element.tag in ("oMath", "oMathPara"):
                yield Run(word_formula(element), "formula", struck)
            elif element.tag == "txbxContent":
                boxes += self.blocks(element)
            elif element.tag in _REFERENCES:
                yield Run(self._label(_REFERENCES[element.tag], element.get("id")), "line", struck)
            elif text := _text(element, look.get("font", "")):
                yield Run(text, _position(text, look), struck)
            elif element.tag not in _NO_TEXT:
                yield from self._runs(element, look, boxes)

    def _label(self, kind: str, note_id: str | None) -> str:
        labels = self.labels[kind]
        return labels.setdefault(note_id, f"[^{'' if kind == 'footnote' else f'{kind}-'}{len(labels) + 1}]")

    def _table(self, table: Element) -> list[Block]:
        rows = []
        above: dict[int, Cell] = {}
        for row in self._within(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            column = whole_number(value(row, "trPr/gridBefore"), 0)
            cells, is_header = [Cell(columns=column)] if column > 0 else [], is_on(value(row, "trPr/tblHeader"))
            starting = {}  # Each cell of this row, by its first column.
            for element in self._within(row, "tc"):
                properties, blocks = element.find("tcPr"), list(self.blocks(element))
                cell = Cell(blocks, whole_number(value(properties, "gridSpan"), 1), is_header=is_header)
                if value(properties, "vMerge") not in (None, "restart") and not blocks and column in above:
                    cell = above[column]
                    cell.rows += 1
                else:
                    cells.append(cell)
                starting[column] = cell
                column += cell.columns
            rows.append(cells)
            above = starting
        return table_blocks(rows)

    def _within(self, parent: Element, tag: str) -> Iterator[Element]:
        """Rows and cells may be wrapped in content controls."""
        for element in self._children(parent):
            yield from [element] if element.tag == tag else self._within(element, tag)


def _position(text: str, look: Format) -> Position:
    """A number may be raised by some points instead of being a superscript."""
    if (
        "position" in look
        and abs(shift := whole_number(look["position"], 0)) >= _LEAST_SHIFT
        and _NUMBER.fullmatch(text)
    ):
        return "raised" if shift > 0 else "lowered"
    return _POSITIONS.get(look.get("vertAlign"), "line")


def _text(element: Element, font: str) -> str:
    match element.tag:
        case "t":
            return symbols(element.text or "", font) if font in FONTS else element.text or ""
        case "sym":
            return symbols(chr(int(element.get("char", "FFFD")[-4:], 16)), element.get("font", ""))
        case "checkBox":
            return "☒" if is_on(value(element, "checked") or value(element, "default")) else "☐"
        case "ddList":
            choices = [each.get("val", "") for each in element.findall("listEntry")]
            return "".join(choices[whole_number(value(element, "result"), 0) :][:1])
    return _MARKS.get(element.tag, "")
