"""The readable text of HTML, with its headings as sections."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fleetbrain.core.errors import Invalid
from fleetbrain.readers.decoding import decode_text
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Sections

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "head", "iframe", "select"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_NAMES = """address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form
header hr li main ol p pre section summary table tr ul"""
_BLOCKS = {*_BLOCK_NAMES.split(), *_HEADINGS}
_CONTAINER = re.compile(
    r"<(/)?(?:article|aside|blockquote|center|details|div|dl|fieldset|figure|footer|header|main|nav|ol|section|ul)\b",
    re.IGNORECASE,
)
_DEEPEST = 5_000
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")


def read_html(data: bytes, name: str, charset: str | None = None) -> Note:
    # Not the parser's own decoding, which takes a page that declares nothing for UTF-8. chardet reads <meta> too.
    page = _parse(decode_text(data, charset))
    title = page.css_first("head > title")
    return _sections(page).note(title.text() if title else None, name, "a page without text")


def html_to_text(html: str) -> str:
    return _sections(_parse(html)).text


def _parse(html: str) -> LexborHTMLParser:
    # HTML's own parsing rules take time by the square of the depth.
    depth = 0
    for tag in _CONTAINER.finditer(html):
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        if depth > _DEEPEST:
            raise Invalid(f"the HTML nests blocks more than {_DEEPEST:,} deep; close its tags")
    return LexborHTMLParser(html)


def _sections(page: LexborHTMLParser) -> Sections:
    sections = Sections()
    pieces: list[str] = []
    open_blocks = ["body"]

    def flush() -> None:
        text, block = "".join(pieces), open_blocks[-1]
        pieces.clear()
        if block in _HEADINGS:
            sections.heading(text, _HEADINGS[block])
        elif block == "pre":
            sections.paragraph(text)
        else:
            sections.paragraph(re.sub(r" *\n *| +", lambda gap: gap[0].strip(" ") or " ", text).strip(" |"))

    # A stack, not recursion: pages nest deeply. None closes the innermost block.
    stack: list[LexborNode | None] = [page.body] if page.body else []
    while stack:
        if (node := stack.pop()) is None:
            flush()
            open_blocks.pop()
        elif (tag := node.tag or "") == "-text":
            text = node.text_content or ""
            pieces.append(text if open_blocks[-1] == "pre" else _SPACES.sub(" ", text))
        elif node.is_element_node and tag not in _UNSEEN:
            if tag in _BLOCKS and open_blocks[-1] not in _HEADINGS:
                flush()
                open_blocks.append(tag)
                stack.append(None)
            pieces.append(_stands_for(node, tag))
            stack += reversed(list(node.iter(include_text=True)))
    flush()
    return sections


def _stands_for(node: LexborNode, tag: str) -> str:
    if tag == "img":
        return f" {node.attributes.get('alt') or ''} "
    return {"br": "\n", "td": " | ", "th": " | "}.get(tag, "")
