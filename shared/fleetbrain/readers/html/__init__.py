"""The readable text of HTML, with its headings as sections.

The walk is ours because the converters that we tried read 10<sup>6</sup> as 106 or ½ as 12, or fail on deep pages.
"""

from fleetbrain.readers.decoding import decode_text
from fleetbrain.readers.html.looks import Sheets
from fleetbrain.readers.html.parsing import parse
from fleetbrain.readers.html.walk import sections_of
from fleetbrain.readers.records import Note


def read_html(data: bytes, name: str, charset: str | None = None) -> Note:
    # Not the parser's own decoding, which takes a page that declares nothing for UTF-8. chardet reads <meta> too.
    sheets = Sheets(html := decode_text(data, charset))
    page = parse(html, sheets)
    title = page.css_first("head > title")
    framed = page.css_first("frame, :not(noscript) > iframe")  # Those in <noscript> count visitors.
    warnings = ["it shows another page in a frame, which is not read"] if framed else []
    return sections_of(page, sheets).note(
        title.text() if title else None, name, "; ".join(["a page without text", *warnings]), warnings
    )


def html_to_text(html: str) -> str:
    sheets = Sheets(html)
    return sections_of(parse(html, sheets), sheets).text
