"""The text that a PDF page shows, mended where typesetting has split a word or raised a number."""

import ctypes
import re
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fleetbrain.core import limits
from fleetbrain.core.identity import unix_lines
from fleetbrain.readers.notation import Run, written

_LINE_END_HYPHEN = "\x02"  # PDFium's mark. It has joined the two lines already.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)(?:\x02|\xad\n|[-\u2010] *\n)([^\W\d_]+)")
_COMPOUND = re.compile(r"\b(?=([^\W\d_]++-[^\W\d_]+))")
_MAY_BE_RAISED = re.compile(r"[^\s(\[](?= ?(?:\r\n)?([-−–+]?\d))")
_EXPONENT = re.compile(r"[-−–+]?[\d.,]{0,11}\d")
_CONTROLS = re.compile(r"[\x00\x01\x03-\x08\x0b-\x1f\ufffe\uffff]")


class _Place(NamedTuple):
    left: float
    right: float
    baseline: float
    height: float


def page_text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as characters:
        handle, count = characters.raw, characters.count_chars()
        limits.check_size("the document's text", count, limits.TEXT_BYTES)
        # One by one, so that an offset in the text is the number of a character on the page.
        text = "".join([chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count)])
        runs, done = [], 0
        for match in _MAY_BE_RAISED.finditer(text):
            if match.start() >= done and (end := _raised_until(handle, text, match.start(), match.start(1))):
                runs += [Run(text[done : match.end()]), Run(text[match.start(1) : end], "raised")]
                done = end
    text = written([*runs, Run(text[done:])]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _CONTROLS.sub("", unix_lines(text))


def _raised_until(handle: object, text: str, base: int, start: int) -> int | None:
    """Where the number at `start` ends, if it is set smaller and higher than the character at `base`."""
    if _same_object(handle, base, start):
        return None
    low, high = _place(handle, base), _place(handle, start)
    smaller = high.height < 0.9 * low.height
    beside = low.left < high.left < low.right + 0.3 * low.height
    if not (smaller and beside and 0.15 * low.height < high.baseline - low.baseline < 0.8 * low.height):
        return None
    end = start + 1
    while end < min(len(text), start + 12) and abs(_place(handle, end).baseline - high.baseline) < 0.1 * low.height:
        end += 1
    number = _EXPONENT.match(text, start, end)
    return number.end() if number else None


def _same_object(handle: object, one: int, other: int) -> bool:
    """Text that was drawn in one go has one size and baseline. This is the quickest thing to ask."""
    first, second = (ctypes.cast(raw.FPDFText_GetTextObject(handle, at), ctypes.c_void_p) for at in (one, other))
    return first.value == second.value


def _place(handle: object, at: int) -> _Place:
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetLooseCharBox(handle, at, box)
    raw.FPDFText_GetCharOrigin(handle, at, x, y)
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, at, matrix)
    return _Place(box.left, box.right, y.value, abs(raw.FPDFText_GetFontSize(handle, at) * matrix.d))


def without_broken_words(pages: Sequence[str]) -> list[str]:
    """A hyphen at a line's end goes, unless a capital follows or the document has the same compound elsewhere."""
    compounds = {found.lower() for text in pages for found in _COMPOUND.findall(text)}

    def whole(broken: re.Match[str]) -> str:
        start, rest = broken.groups()
        stays = f"{start}-{rest}".lower() in compounds or start[-1].isupper() != rest[0].isupper()
        return f"{start}-{rest}" if stays else start + rest

    return [_BROKEN_WORD.sub(whole, text).replace(_LINE_END_HYPHEN, "-") for text in pages]
