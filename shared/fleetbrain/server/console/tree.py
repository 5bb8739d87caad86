"""Markdown as a tree of plain data. The browser builds elements from it, and never sees a string of HTML.

A node is a string of text, or an object with a `type` and `children`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from fleetbrain.readers.kinds import kind_of
from fleetbrain.readers.outline import WIKILINK, take_token, wikilink_target
from fleetbrain.server.console.verbatim import keep_verbatim

Node = dict[str, Any] | str

LEAD_CHARS = 4_000

_DEEPEST = 40
_MOST_BLOCK_TOKENS = 40_000
_MOST_ADDRESS_CHARS = 500_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Part(NamedTuple):
    nodes: list[Node]
    used: int
    """How many characters of the text the nodes hold."""
    lead: str = ""
    """The lines that opened a fence or a table which goes on in the next part."""


def parse_part(text: str, offset: int, lead: str = "", *, markdown: bool, last: bool) -> Part:
    """The blocks of `text`, which stands at `offset` in its entry. Each has its place there, from `at` to `end`.

    Unless this is the `last` part, its final block may have been cut short, and is left for the next part.
    """
    if not last:
        text = text[: text.rfind("\n") + 1] or text
    if markdown:
        with suppress(_Swollen):
            nodes, used, next_lead = _blocks(lead + text, offset - len(lead), last)
            return Part(nodes, max(0, used - len(lead)), next_lead)
    return Part([{"type": "plain", "at": offset, "end": offset + len(text), "children": [text]}], len(text))


class _Swollen(Exception):
    """A little Markdown can stand for a huge tree: a table fills in missing cells, and a reference is used again.

    Or for one so deep that the parser would drop its text.
    """


class _Tokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_BLOCK_TOKENS or token.level >= _DEEPEST - 1:
            raise _Swollen
        super().append(token)


def _blocks(text: str, offset: int, last: bool) -> Part:
    state = StateCore(text, _parser(), {})
    tokens = state.tokens = _Tokens()
    _parser().core.process(state)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(value)) for child in inline for value in child.attrs.values()) > _MOST_ADDRESS_CHARS:
        raise _Swollen
    lines = _LINE.findall(text)
    starts = list(accumulate(map(len, lines), initial=offset))
    for token in tokens:
        if token.map:
            token.meta["place"] = {"at": starts[token.map[0]], "end": starts[token.map[1]]}
        if token.map and token.type in ("definition", "tr_open"):
            token.content = "".join(lines[slice(*token.map)]).strip()
    blocks = _nest(tokens)
    if last:
        return Part(blocks, len(text))
    if len(blocks) > 1 and isinstance(final := blocks[-1], dict):
        return Part(blocks[:-1], final["at"] - offset)
    lead = _still_open(tokens, lines)
    return Part(blocks, len(text), lead if len(lead) <= LEAD_CHARS else "")


def _still_open(tokens: list[Token], lines: list[str]) -> str:
    """The opening lines of the fence or table that the text ends in."""
    for token in tokens:
        first, end = token.map or (0, 0)
        if end == len(lines) and token.type == "table_open":
            return "".join(lines[first : first + 2])
        if end == len(lines) and token.type == "fence" and len(_LINE.findall(token.content)) == end - first - 1:
            return lines[first]
    return ""


def _nest(tokens: Iterable[Token]) -> list[Node]:
    levels: list[list[Node]] = [[]]
    row = ""
    for token in tokens:
        if token.type == "tr_open":
            row = token.content
        elif token.type == "tr_close":
            levels[-1].extend(_cells_beyond(row, len(levels[-1])))
        if token.nesting == 0:
            levels[-1].extend(_leaves(token))
        elif token.nesting < 0:
            levels.pop()
        elif token.hidden or len(levels) > _DEEPEST:  # Its children join its parent's.
            levels.append(levels[-1])
        else:
            node = _container(token)
            levels[-1].append(node)
            levels.append(node["children"])
    return levels[0]


def _cells_beyond(row: str, width: int) -> list[Node]:
    """Markdown drops the cells that the header has no column for."""
    cells = escapedSplit(row.lstrip("> ").removeprefix("|"))[width:]
    return [{"type": "td", "children": [cell.strip()]} for cell in cells if cell.strip()]


def _container(token: Token) -> dict[str, Any]:
    if token.type == "link_open":
        return _link(str(token.attrs["href"]), []) | {"title": token.attrs.get("title")}
    node: dict[str, Any] = {"type": token.tag, **token.meta.get("place", {}), "children": []}
    if "start" in token.attrs:
        node["start"] = token.attrs["start"]
    if "style" in token.attrs:
        node["align"] = str(token.attrs["style"]).removeprefix("text-align:")
    return node


def _leaves(token: Token) -> Iterator[Node]:
    place = token.meta.get("place", {})
    match token.type:
        case "inline":
            yield from _nest(token.children or ())
        case "fence" | "code_block":
            yield {"type": "pre", **place, "children": [token.content]}
        case "code_inline":
            yield {"type": "code", "children": [token.content]}
        case "softbreak" | "hardbreak" | "hr":
            yield {"type": token.tag, **place, "children": []}
        case "definition":  # Shown as written: a footnote of one word looks just like one.
            yield {"type": "definition", **place, "children": [token.content]}
        case "address":
            yield _link(token.content, [token.content])
        case "image":
            yield {"type": "image", "children": [_link(str(token.attrs["src"]), [token.content or "image"])]}
        case "wikilink":
            label = token.content.partition("|")[2].strip() or token.content.lstrip("#").replace("#", " › ")
            heading = token.content.partition("|")[0].rstrip("\\").partition("#")[2].rpartition("#")[2]
            yield _note(wikilink_target(token.content), heading, [label])
        case _:
            if token.content:
                yield token.content


def _link(address: str, children: list[Node]) -> dict[str, Any]:
    if _ABSOLUTE.match(address):
        return {"type": "link", "href": address, "children": children}
    target, _, heading = address.partition("#")
    return _note(unquote(target), unquote(heading), children)


def _note(target: str, heading: str, children: list[Node]) -> dict[str, Any]:
    if target and kind_of(target) == "binary":  # An attachment is no note.
        return {"type": "link", "href": target, "children": children}
    return {"type": "note", "target": target, "heading": heading, "children": children}


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "maxNesting": _DEEPEST, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", partial(take_token, kind="wikilink", pattern=WIKILINK))
    keep_verbatim(parser)
    parser.parse("> Rules are compiled on *first* use,\nwhich two threads must not do at once.")
    return parser
