"""Walks a page's tree, and writes down its paragraphs, headings, lists and tables."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fleetbrain.readers.formulas import mathml_formula
from fleetbrain.readers.html.controls import stands_for
from fleetbrain.readers.html.lists import Items, items_of
from fleetbrain.readers.html.looks import Looks, Sheets
from fleetbrain.readers.notation import Position, Run, written
from fleetbrain.readers.numerals import whole_number
from fleetbrain.readers.sections import Block, Sections
from fleetbrain.readers.symbols import FONTS, symbols
from fleetbrain.readers.tables import Cell, table_blocks

_UNSEEN = {"style", "template", "noscript", "svg", "nav", "head", "iframe", "datalist", "mjx-math"}
_REPEATS_A_FORMULA = {"katex-html", "mwe-math-fallback-image-inline", "mwe-math-fallback-image-display"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_NAMES = """address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure
footer form header hr legend li main menu ol p pre section summary table tbody td tfoot th thead tr ul"""
_BLOCKS = {*_BLOCK_NAMES.split(), *_HEADINGS}
_ROW_GROUPS = {"thead": -1, "tfoot": 1}  # They are shown first and last, wherever they stand.
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
_GAPS = re.compile(r" {2,}")


class _Look(NamedTuple):
    """What an element passes on to its text."""

    position: Position = "line"
    struck: bool = False
    level: int = 0
    keeps_spaces: bool = False
    font: str | None = None
    is_row: bool = False
    """Whether its children stand side by side, as in a flex box."""


def sections_of(page: LexborHTMLParser, sheets: Sheets) -> Sections:
    walk = _Walk(sheets)
    if page.body:
        walk.over(page.body)
    return walk.sections


class _Walk:
    def __init__(self, sheets: Sheets) -> None:
        self.sections = Sections()
        self._sheets = sheets
        self._runs: list[Run] = []
        self._marker = ""  # of a list item whose text has not come yet
        self._lists = [Items()]
        self._tables: list[list[list[Cell]]] = []
        self._cells: list[Cell] = []
        # Not recursion, since pages nest deeply. A function on it ends an element.
        self._stack: list[tuple[LexborNode, _Look] | Callable[[], object]] = []

    def over(self, body: LexborNode) -> None:
        self._stack += [partial(self._flush, _Look()), (body, _Look())]
        while self._stack:
            if callable(step := self._stack.pop()):
                step()
                continue
            node, look = step
            if node.is_text_node:
                text = node.text_content or ""
                text = text if look.keeps_spaces else _SPACES.sub(" ", text)
                self._add(symbols(text, look.font) if look.font else text, look)
            elif node.is_element_node and (tag := node.tag or "") not in _UNSEEN:
                self._enter(node, tag, look)

    def _enter(self, node: LexborNode, tag: str, look: _Look) -> None:
        attributes = node.attributes
        classes = (attributes.get("class") or "").split()
        looks = self._sheets.looks_of(tag, attributes)
        if not _REPEATS_A_FORMULA.isdisjoint(classes) or ("hidden" in looks and not _is_only_folded(node)):
            return
        if tag == "math":
            self._runs.append(Run(mathml_formula(node), "formula", look.struck))
            return
        if tag in _BLOCKS and not look.level:
            self._flush(look)
            self._open_block(node, tag)
            if tag in _HEADINGS or tag == "pre":
                look = look._replace(level=_HEADINGS.get(tag, 0), keeps_spaces=tag == "pre")
            self._stack.append(partial(self._flush, look))
        elif tag in _BLOCKS or "apart" in looks or (look.is_row and tag not in ("sup", "sub")):
            self._add(" ", look)
            self._stack.append(partial(self._add, " ", look))
        if looks or look.is_row:
            look = self._marked(look, looks, tag)
        if (text := stands_for(node)) is not None:
            self._add(text, look)
        else:
            children = list(node.iter(include_text=True))
            if tag == "table":
                children.sort(key=lambda child: _ROW_GROUPS.get(child.tag or "", 0))
            self._stack += [(child, look) for child in reversed(children)]

    def _add(self, text: str, look: _Look) -> None:
        self._runs.append(Run(text, look.position, look.struck))

    def _marked(self, look: _Look, looks: Looks, tag: str) -> _Look:
        font = next((name for name in FONTS if name in looks), None if "letters" in looks else look.font)
        look = look._replace(struck=look.struck or "struck" in looks, font=font, is_row="row" in looks)
        if tag in _BLOCKS or looks.isdisjoint(("raised", "lowered")):
            return look
        if look.position == "line":
            return look._replace(position="raised" if "raised" in looks else "lowered")
        if tag in ("sup", "sub") and self._runs and self._runs[-1].position != "line":  # A power of a power.
            self._add("^" if tag == "sup" else "_", look)
        return look

    def _open_block(self, node: LexborNode, tag: str) -> None:
        if tag in ("ol", "ul", "menu"):
            self._lists.append(items_of(node))
            self._stack.append(self._lists.pop)
        elif tag == "li":
            self._marker = self._lists[-1].next_label(node) or self._marker or "- "
            self._stack.append(self._drop_marker)
        elif tag == "table":
            self._tables.append([])
            self._stack.append(lambda: self._write(table_blocks(self._tables.pop())))
        elif tag in ("thead", "tbody", "tfoot") and self._tables:
            self._stack.append(partial(_end_spans, self._tables[-1], len(self._tables[-1])))
        elif tag == "tr" and self._tables:
            self._tables[-1].append([])
        elif tag in ("td", "th") and self._tables and self._tables[-1]:
            self._cells.append(_cell(node))
            self._tables[-1][-1].append(self._cells[-1])
            self._stack.append(self._cells.pop)

    def _drop_marker(self) -> None:
        self._marker = ""

    def _flush(self, look: _Look) -> None:
        if not self._runs:
            return
        text, self._runs = written(self._runs), []
        if not look.keeps_spaces:
            text = _GAPS.sub(" ", text).replace(" \n", "\n").replace("\n ", "\n").strip()
        if text.strip():
            self._write([Block(text if look.level and self._marker == "- " else self._marker + text, look.level)])
            self._marker = ""

    def _write(self, blocks: list[Block]) -> None:
        if self._cells:
            self._cells[-1].blocks += blocks
        else:
            self.sections.extend(blocks)


def _is_only_folded(hidden: LexborNode) -> bool:
    """A hidden block is a closed tab or answer, and hidden MathML is the readable form of a picture."""
    return any(part.tag in _BLOCKS or part.tag == "math" for part in (hidden, *hidden.iter()))


def _cell(node: LexborNode) -> Cell:
    columns, rows = (whole_number(node.attributes.get(name), 1) for name in ("colspan", "rowspan"))
    return Cell([], columns, rows, is_header=node.tag == "th")


def _end_spans(rows: list[list[Cell]], first: int) -> None:
    """A span ends with its group of rows, and 0 means all of them."""
    for at in range(first, len(rows)):
        for cell in rows[at]:
            cell.rows = min(cell.rows or len(rows), len(rows) - at)
