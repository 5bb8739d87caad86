"""Walks a page's tree, and writes down its paragraphs, headings, lists and tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fleetbrain.readers.formulas import mathml_formula
from fleetbrain.readers.html.looks import tags_by_class, tags_like
from fleetbrain.readers.notation import Position, Run, written
from fleetbrain.readers.numerals import numeral, whole_number
from fleetbrain.readers.sections import Block, Sections
from fleetbrain.readers.tables import Cell, table_blocks

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "head", "iframe", "select", "datalist"}
_REPEATS_A_FORMULA = {"katex-html", "mwe-math-fallback-image-inline", "mwe-math-fallback-image-display"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_NAMES = """address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure
footer form header hr legend li main menu ol p pre section summary table tbody td tfoot th thead tr ul"""
_BLOCKS = {*_BLOCK_NAMES.split(), *_HEADINGS}
_STRIKING = {"s", "strike", "del"}
_MARKING = {"sup", "sub", *_STRIKING}
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
_GAPS = re.compile(r" {2,}")


class _Look(NamedTuple):
    """What an element passes on to its text."""

    position: Position = "line"
    struck: bool = False
    level: int = 0
    keeps_spaces: bool = False


@dataclass
class _List:
    style: str | None = None
    """None for bullets."""
    number: int = 1
    step: int = 1


def sections_of(page: LexborHTMLParser) -> Sections:
    walk = _Walk(tags_by_class(sheet.text() for sheet in page.css("style")))
    if page.body:
        walk.over(page.body)
    return walk.sections


class _Walk:
    def __init__(self, tags_of_class: dict[str, set[str]]) -> None:
        self.sections = Sections()
        self._tags_of_class = tags_of_class
        self._runs: list[Run] = []
        self._marker = ""  # of a list item whose text has not come yet
        self._lists = [_List()]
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
                self._runs.append(
                    Run(text if look.keeps_spaces else _SPACES.sub(" ", text), look.position, look.struck)
                )
            elif node.is_element_node and (tag := node.tag or "") not in _UNSEEN:
                self._enter(node, tag, look)

    def _enter(self, node: LexborNode, tag: str, look: _Look) -> None:
        attributes = node.attributes
        classes = (attributes.get("class") or "").split()
        if not _REPEATS_A_FORMULA.isdisjoint(classes):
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
        elif text := " " if tag in _BLOCKS else _stands_for(tag, attributes):
            self._runs.append(Run(text, look.position, look.struck))
        if attributes or tag in _MARKING:
            by_class = (self._tags_of_class.get(name, ()) for name in classes)
            look = self._marked(look, tags_like(attributes.get("style") or "").union([tag], *by_class), tag)
        self._stack += [(child, look) for child in node.iter(include_text=True)][::-1]

    def _marked(self, look: _Look, tags: set[str], tag: str) -> _Look:
        if not _STRIKING.isdisjoint(tags):
            look = look._replace(struck=True)
        if tag in _BLOCKS or tags.isdisjoint(("sup", "sub")):
            return look
        if look.position == "line":
            return look._replace(position="raised" if "sup" in tags else "lowered")
        if tag in ("sup", "sub") and self._runs and self._runs[-1].position != "line":  # A power of a power.
            self._runs.append(Run("^" if tag == "sup" else "_", look.position, look.struck))
        return look

    def _open_block(self, node: LexborNode, tag: str) -> None:
        if tag in ("ol", "ul", "menu"):
            self._lists.append(_numbered(node) if tag == "ol" else _List())
            self._stack.append(self._lists.pop)
        elif tag == "li":
            items = self._lists[-1]
            number = whole_number(node.attributes.get("value"), items.number)
            items.number = number + items.step
            self._marker = f"{numeral(number, items.style)}. " if items.style else self._marker or "- "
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
            self._write([Block(text, look.level) if look.level else Block(self._marker + text)])
            self._marker = ""

    def _write(self, blocks: list[Block]) -> None:
        if self._cells:
            self._cells[-1].blocks += blocks
        else:
            self.sections.extend(blocks)


def _numbered(ordered_list: LexborNode) -> _List:
    attributes = ordered_list.attributes
    counts_down = "reversed" in attributes
    first = sum(child.tag == "li" for child in ordered_list.iter()) if counts_down else 1
    return _List(attributes.get("type") or "1", whole_number(attributes.get("start"), first), -1 if counts_down else 1)


def _cell(node: LexborNode) -> Cell:
    columns, rows = (whole_number(node.attributes.get(name), 1) for name in ("colspan", "rowspan"))
    return Cell([], columns, rows, is_header=node.tag == "th")


def _end_spans(rows: list[list[Cell]], first: int) -> None:
    """A span ends with its group of rows, and 0 means all of them."""
    for at in range(first, len(rows)):
        for cell in rows[at]:
            cell.rows = min(cell.rows or len(rows), len(rows) - at)


def _stands_for(tag: str, attributes: dict[str, str | None]) -> str:
    if tag == "img":
        return f" {attributes.get('alt') or ''} "
    if tag == "input" and attributes.get("type") in ("checkbox", "radio"):
        return "☒ " if "checked" in attributes else "☐ "
    if tag == "input" and attributes.get("type", "text") in ("text", "number", "date", "email"):
        return f" {attributes.get('value') or ''} "
    return {"br": "\n", "button": " ", "textarea": " "}.get(tag, "")
