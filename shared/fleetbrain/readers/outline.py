"""The headings, links and inline tags of Markdown, Obsidian's forms included. Nothing inside code counts."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,500})\]\]")

_TAG = re.compile(r"#(?=[\w/-]{0,99}?[^\W\d])([\w/-]{1,100})")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_LINE_END = re.compile(r"\r\n?|\n")
_MAY_LINK_OR_TAG = re.compile(r"\]\]|\]\(|(?<!\S)#\w")
_BRACKET = re.compile(r"\\.|[\[\]()]")
_FEW_BRACKETS = 30
_DEEPEST_BRACKETS = 4
_HEADING_CHARS = 200
# The inline parser slows down on endless paragraphs, so it gets them in pieces.
_INLINE_PIECE = re.compile(r".{1,8000}(?:\n|\Z)|.{1,8000}(?:[.!?] )|.{1,8000} |.{1,8000}", re.DOTALL)


class Outline(NamedTuple):
    headings: tuple[tuple[int, str], ...]
    links: tuple[str, ...]
    """Targets as written, without heading or label. A Markdown link's starts with `./`: it is relative first."""
    tags: tuple[str, ...]
    title: str | None
    """The `#` heading that opens the text."""


def outline(text: str) -> Outline:
    parser, references = _parser(), dict[str, Any]()
    blocks = parser.parse(text, references)
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    headings, links, tags = [], [], []
    for opener, block in pairwise(blocks):
        if block.type != "inline":
            continue
        if opener.type == "heading_open" and opener.level == 0 and opener.map and block.content:
            headings.append((line_starts[opener.map[0]], _plain_heading(block.content)))
        for token in _inline_tokens(parser, block.content, references):
            if token.type == "tag":
                tags.append(token.content)
            elif target := _target(token):
                links.append(target)
    opens = headings and blocks[0].tag == "h1" and blocks[1].content
    return Outline(tuple(headings), tuple(dict.fromkeys(links)), tuple(tags), headings[0][1] if opens else None)


def with_fence_closed(text: str) -> str:
    """So that code which is left open does not swallow the text that is put after it."""
    if "```" not in text and "~~~" not in text:
        return text
    last = _parser().parse(f"{text}\n\nwhat follows")[-1]
    return f"{text.rstrip()}\n{last.markup}" if last.type == "fence" else text


def wikilink_target(inside: str) -> str:
    """`note` from `note#heading|label`; in a table the bar is written `\\|`."""
    return inside.partition("|")[0].rstrip("\\").partition("#")[0].strip()


def _inline_tokens(parser: MarkdownIt, content: str, references: dict[str, Any]) -> Iterator[Token]:
    for piece in _INLINE_PIECE.findall(content):
        if piece.count("[") > _FEW_BRACKETS:
            piece = _without_idle_brackets(piece)
        if _MAY_LINK_OR_TAG.search(piece) or (references.get("references") and "]" in piece):
            yield from parser.inline.parse(piece, parser, references, [])


def _without_idle_brackets(text: str) -> str:
    """The parser searches far ahead from each bracket. One that never closes, or holds many levels, is no link."""
    characters = list(text)
    opened: dict[str, list[list[int]]] = {"[": [], "(": []}  # where each stands, and the levels inside it
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in opened:
            opened[bracket[0]].append([bracket.start(), 1])
            characters[bracket.start()] = ","
        elif bracket[0] in ("]", ")") and (stack := opened["[" if bracket[0] == "]" else "("]):
            start, levels = stack.pop()
            if levels <= _DEEPEST_BRACKETS:
                characters[start] = text[start]
            if stack:
                stack[-1][1] = max(stack[-1][1], levels + 1)
    return "".join(characters)


def _target(token: Token) -> str | None:
    if token.type == "wikilink":
        return wikilink_target(token.content)
    address = str(token.attrs.get("href") or token.attrs.get("src") or "")
    if _SCHEME.match(address) or not (path := unquote(address.partition("#")[0])):
        return None
    return path if path.startswith("/") else "./" + path.removeprefix("./")


def _plain_heading(source: str) -> str:
    text = WIKILINK.sub(lambda link: link[1].rpartition("|")[2], source[: 4 * _HEADING_CHARS])
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
    return " ".join(re.sub(r"(\*\*?|`)(\S[^*`]*)\1", r"\2", text).split())[:_HEADING_CHARS]


@cache
def _parser() -> MarkdownIt:
    # Inline parsing is run apart, and only on paragraphs that could hold a link or a tag.
    parser = MarkdownIt("commonmark", {"maxNesting": 40}).disable(["emphasis", "entity"])
    parser.core.ruler.disable(["inline", "text_join"])
    parser.inline.ruler.before("link", "wikilink", partial(take_token, kind="wikilink", pattern=WIKILINK))
    parser.inline.ruler.before("link", "tag", _tag_rule)
    parser.parse("Rules are compiled on first use, which two threads must not do at once.")
    parser.inline.parse("*", parser, {}, [])
    return parser


def _tag_rule(state: StateInline, silent: bool) -> bool:
    return (state.pos == 0 or state.src[state.pos - 1].isspace()) and take_token(state, silent, "tag", _TAG)


def take_token(state: StateInline, silent: bool, kind: str, pattern: re.Pattern[str]) -> bool:
    """An inline rule of markdown-it: where `pattern` matches, its first group becomes a token."""
    if not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push(kind, "", 0).content = match[1]
    state.pos = match.end()
    return True
