"""The readable text of HTML, with its headings as sections.

The walk is ours because the converters that we tried read 10<sup>6</sup> as 106 or ½ as 12, or fail on deep pages.
"""

from fleetbrain.readers.decoding import decode_text
from fleetbrain.readers.html.parsing import parse
from fleetbrain.readers.html.walk import sections_of
from fleetbrain.readers.records import Note


def read_html(data: bytes, name: str, charset: str | None = None) -> Note:
    # Not the parser's own decoding, which takes a page that declares nothing for UTF-8. chardet reads <meta> too.
    page = parse(decode_text(data, charset))
    title = page.css_first("head > title")
    return sections_of(page).note(title.text() if title else None, name, "a page without text")


def html_to_text(html: str) -> str:
    return sections_of(parse(html)).text
