"""HTML to a tree, in linear time. HTML's own rules for mending a page take quadratic time on some pages."""

import re

from selectolax.lexbor import LexborHTMLParser

from fleetbrain.core.errors import Invalid
from fleetbrain.readers.html.looks import Sheets

_DEEPEST = 5_000
_MOST_ATTRIBUTES = 1_000
_LOOKED_BACK = 32
_MARKUP = re.compile(
    r"""<(?: !--.*?(?:-->|\Z)
           | (script|style|textarea|title)(?=[\s>])(?![^<>]*+(?<=/)>).*?(?:</\1|\Z)
           | (/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)>?
        )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r""""[^"]*+"|'[^']*+'""")
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""")
_RAW_TEXT = {"iframe", "script", "style", "textarea", "title"}
_FORMATTING = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_ENDED_BY_THE_NEXT = {"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"}
_CONTAINER_NAMES = "article aside blockquote center details div dl fieldset figure footer header main nav ol section"
_CONTAINERS = {*_CONTAINER_NAMES.split(), "table", "ul"}


def parse(html: str, sheets: Sheets) -> LexborHTMLParser:
    open_tags: list[str] = []

    def tamed(markup: re.Match[str]) -> str:
        whole, (_, closes, name, attributes) = markup[0], markup.groups()
        if not name:
            return whole
        name = name.lower().removeprefix("mml:").removeprefix("m:")  # XHTML may name MathML's tags so.
        if closes or name in _ENDED_BY_THE_NEXT:
            _close(open_tags, name)
        if len(attributes) > 2 * _MOST_ATTRIBUTES and len(_QUOTED.sub(" ", attributes).split()) > _MOST_ATTRIBUTES:
            raise Invalid(f"an HTML tag has more than {_MOST_ATTRIBUTES:,} attributes; look for a missing >")
        if not (closes or name in _VOID or (attributes.endswith("/") and name not in _CONTAINERS)):
            open_tags.append(name)
        if len(open_tags) > _DEEPEST:
            raise Invalid(f"the HTML nests tags more than {_DEEPEST:,} deep; close its tags")
        if name in _FORMATTING:
            # The parser opens every unclosed <font> again in each later paragraph, but only three that are alike.
            alike, looks = "s" if name in ("s", "strike") else "b", sheets.looks_of(name, _by_name(attributes))
            tag = f'<{closes}{alike} data-looks="{" ".join(sorted(looks))}">' if looks else f"<{closes}{alike}>"
            return f" {tag}" if name == "small" and not (closes or looks) and _is_between_digits(markup) else tag
        if name == "option":  # For each option, it looks at all the others. A rule marks where each starts or ends.
            return "<hr selected>" if "selected" in _by_name(attributes) else "<hr>"
        if name in _RAW_TEXT and attributes.endswith("/"):  # XHTML's <script/> would swallow the rest of the page.
            return ""
        return f"<{closes}{name}{attributes}>" if ":" in markup[3] else whole

    return LexborHTMLParser(_MARKUP.sub(tamed, html))


def _is_between_digits(markup: re.Match[str]) -> bool:
    """Smaller digits are another number, such as a fraction or cents: `1<small>1/2</small>` is not 11/2."""
    html, start, end = markup.string, markup.start(), markup.end()
    return html[start - 1 : start].isdigit() and html[end : end + 1].isdigit()


def _by_name(attributes: str) -> dict[str, str]:
    return {name.lower(): value.strip("\"'") for name, value in _ATTRIBUTE.findall(attributes)}


def _close(open_tags: list[str], name: str) -> None:
    """Roughly as the parser will: with the tags inside it, unless one of those is a container and this is not."""
    for at in range(len(open_tags) - 1, -1, -1):
        if open_tags[at] == name:
            del open_tags[at:]
            return
        if name not in _CONTAINERS and (open_tags[at] in _CONTAINERS or len(open_tags) - at > _LOOKED_BACK):
            return
