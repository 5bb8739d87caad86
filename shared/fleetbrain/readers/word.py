"""The text of a Word document, with its headings as sections.

The XML is streamed, since a small file can unpack to a huge one. That also reaches the tables, text boxes, tracked
insertions and footnotes that a walk over the body's paragraphs would miss.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Sections

_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)


def read_word(data: bytes, name: str) -> Note:
    sections = Sections()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            parts = package.namelist()
            body = next((part for part in parts if re.fullmatch(r"word/document\d*\.xml", part)), "word/document.xml")
            styles = _style_names(package) if "word/styles.xml" in parts else {}
            for part in (body, *(part for part in _NOTES if part in parts)):
                _read_part(package, part, styles, sections)
    except (
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise Invalid(f"not a readable Word file ({error}); save it again as .docx, without a password") from error
    return sections.note(None, name, "a Word file without text")


def _read_part(package: zipfile.ZipFile, part: str, styles: dict[str, str], sections: Sections) -> None:
    pieces: list[str] = []
    style = ""
    for tag, value, text in _elements(package, part):
        if tag == "t":
            pieces.append(text)
        elif tag in _MARKS and not value:  # With a value, `tab` defines a tab stop.
            pieces.append(_MARKS[tag])
        elif tag == "pStyle":
            style = styles.get(value, value)
        elif tag == "p":
            if heading := _HEADING_STYLE.fullmatch(style):
                sections.heading("".join(pieces), int(heading[1] or 1))
            else:
                sections.paragraph("".join(pieces))
            pieces, style = [], ""


def _style_names(package: zipfile.ZipFile) -> dict[str, str]:
    """By id. Ids are translated (`berschrift1`); the names of built-in styles never are."""
    names, name = {}, ""
    for tag, value, _ in _elements(package, "word/styles.xml"):
        if tag == "name":
            name = value
        elif tag == "style":
            names[value] = name
    return names


def _elements(package: zipfile.ZipFile, part: str) -> Iterator[tuple[str, str, str]]:
    """Each element as it ends: its name, its `val` or `styleId`, and its text."""
    # zipfile reads no more than a part declares, so a false size cannot get around this.
    limits.check_size("the Word file, unpacked,", package.getinfo(part).file_size, limits.FILE_BYTES)
    parents: list[ElementTree.Element] = []
    repeats = 0  # A text box is stored twice: for new readers, and in a `Fallback` for old ones.
    with package.open(part) as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            namespace, brace, tag = element.tag.rpartition("}")
            if event == "start":
                parents.append(element)
                repeats += tag == "Fallback"
                if len(parents) > 4 * limits.NESTING:
                    raise ValueError("its elements nest too deeply")
                continue
            parents.pop()
            if not repeats:
                value = element.get(f"{namespace}{brace}val") or element.get(f"{namespace}{brace}styleId") or ""
                yield tag, value, element.text or ""
            repeats -= tag == "Fallback"
            if parents:
                del parents[-1][:1]
