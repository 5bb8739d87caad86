"""Markdown as a tree of plain data. The browser builds elements from it, and never sees a string of HTML.

A node is a string of text, or an object with a `type` and `children`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from fleetbrain.readers.kinds import kind_of
from fleetbrain.readers.outline import WIKILINK, take_token, wikilink_target

Node = dict[str, Any] | str

_DEEPEST = 40
_MOST_BLOCK_TOKENS = 40_000
_MOST_ADDRESS_CHARS = 500_000
_LINE_END = re.compile(r"\r\n?|\n")
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
# TeX is shown as written: read as Markdown, it would lose its stars, underscores and backslashes.
_FORMULA = re.compile(r"(\$\$[^$`]+\$\$|\$(?!\s)[^$`\n]+(?<!\s)\$(?!\w))")
_BARE_URL = re.compile(r"(https?://(?:[^\s<>()]|\([^\s<>()]*\))+(?<![.,;:!?'\"\]]))")


def parse_part(text: str, offset: int, *, markdown: bool, last: bool) -> tuple[list[Node], int]:
    """The blocks of `text`, which stands at `offset` in its entry, and how many characters they use.

    Unless this is the `last` part, its final block may have been cut short, and is left for the next part.
    """
    if markdown:
        with suppress(_Swollen):
            return _blocks(text, offset, last)
    used = len(text) if last else text.rfind("\n") + 1 or len(text)
    return [{"type": "plain", "at": offset, "children": [text[:used]]}], used


class _Swollen(Exception):
    """A little Markdown can stand for a huge tree: a table fills in missing cells, and a reference is used again.

    Or for one so deep that the parser would drop its text.
    """


class _Tokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_BLOCK_TOKENS or token.level >= _DEEPEST - 1:
            raise _Swollen
        super().append(token)


def _blocks(text: str, offset: int, last: bool) -> tuple[list[Node], int]:
    state = StateCore(text, _parser(), {})
    tokens = state.tokens = _Tokens()
    _parser().core.process(state)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(value)) for child in inline for value in child.attrs.values()) > _MOST_ADDRESS_CHARS:
        raise _Swollen
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    starts = [line_starts[token.map[0]] for token in tokens if token.level == 0 and token.map]
    blocks = [block for block in _nest(tokens) if isinstance(block, dict)]
    placed: list[Node] = [{**block, "at": offset + start} for block, start in zip(blocks, starts, strict=True)]
    return (placed, len(text)) if last or len(placed) < 2 else (placed[:-1], starts[-1])


def _nest(tokens: Iterable[Token]) -> list[Node]:
    levels: list[list[Node]] = [[]]
    for token in tokens:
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


def _container(token: Token) -> dict[str, Any]:
    if token.type == "link_open":
        return _link(str(token.attrs["href"]), [])
    node: dict[str, Any] = {"type": token.tag, "children": []}
    if "start" in token.attrs:
        node["start"] = token.attrs["start"]
    if "style" in token.attrs:
        node["align"] = str(token.attrs["style"]).removeprefix("text-align:")
    return node


def _leaves(token: Token) -> Iterator[Node]:
    match token.type:
        case "inline":
            yield from _nest(token.children or ())
        case "fence" | "code_block":
            yield {"type": "pre", "children": [token.content]}
        case "code_inline":
            yield {"type": "code", "children": [token.content]}
        case "softbreak" | "hardbreak" | "hr":
            yield {"type": token.tag, "children": []}
        case "image":
            yield {"type": "image", "children": [_link(str(token.attrs["src"]), [token.content or "image"])]}
        case "wikilink":
            label = token.content.partition("|")[2].strip() or token.content.lstrip("#").replace("#", " › ")
            yield _note(wikilink_target(token.content), [label])
        case _:
            for place, piece in enumerate(_BARE_URL.split(token.content)):
                if piece:
                    yield _link(piece, [piece]) if place % 2 else piece


def _link(address: str, children: list[Node]) -> dict[str, Any]:
    if _ABSOLUTE.match(address):
        return {"type": "link", "href": address, "children": children}
    return _note(unquote(address.partition("#")[0]), children)


def _note(target: str, children: list[Node]) -> dict[str, Any]:
    """An attachment is no note, so its link has no target."""
    return {"type": "note", "target": "" if kind_of(target) == "binary" else target, "children": children}


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", partial(take_token, kind="wikilink", pattern=WIKILINK))
    parser.inline.ruler.before("link", "formula", partial(take_token, kind="code_inline", pattern=_FORMULA))
    parser.parse("> Rules are compiled on *first* use,\nwhich two threads must not do at once.")
    return parser
