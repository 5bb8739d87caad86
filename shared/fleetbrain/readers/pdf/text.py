"""The text that a PDF page shows, mended where typesetting has split a word or raised a number."""

import ctypes
import math
import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fleetbrain.core import limits
from fleetbrain.core.identity import unix_lines
from fleetbrain.readers.notation import Run, written

_LINE_END_HYPHEN = "\x02"  # PDFium's mark. It has joined the two lines already.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)(?:\x02|\xad\n|[-\u2010] *\n)([^\W\d_]+)")
_COMPOUND = re.compile(r"\b(?=([^\W\d_]++-[^\W\d_]+))")
_SHARED_ENDING = re.compile(r"(?:and|or) [^\W\d_]++-")  # pre- and post-war
_FILLER = "\0"  # It stands for nothing, and keeps the offsets.
_LINE_END = re.compile(r"(?<=.)\r\n(?=.)")
_BEFORE_A_SCRIPT = re.compile(r"[^\s\0(\[](?=[ \0]{0,2}([-−–+]?\d)|(?<=\d)\0{0,2}([-−–+(]?\w))")
_SCRIPT = re.compile(r"[-−–+\w.,/()]*[\w)]")
_RIGHT_TO_LEFT = re.compile(
    r"[\u05d0-\u05ea\u0621-\u065f\u066e-\u06d3](?:\0*[\u05d0-\u05ea\u0621-\u065f\u066e-\u06d3])+"
)
_CONTROLS = re.compile(r"[\x00\x01\x03-\x08\x0b-\x1f\ufffe\uffff]")


class _Place(NamedTuple):
    """Of a character, with the page turned so that it stands upright."""

    left: float
    right: float
    baseline: float
    height: float


def page_text(page: pdfium.PdfPage) -> str:
    with closing(_upright_characters(page)) as characters:
        handle, count = characters.raw, characters.count_chars()
        limits.check_size("the document's text", count, limits.TEXT_BYTES)
        # One by one, so that an offset in the text is the number of a character on the page.
        text = "".join([chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count)])
        text = _LINE_END.sub(partial(_true_gap, handle), text)
        text = _RIGHT_TO_LEFT.sub(partial(_in_reading_order, handle), text)
        text = written(run._replace(text=run.text.replace(_FILLER, "")) for run in _runs(handle, text))
    return _CONTROLS.sub("", unix_lines(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")))


def _upright_characters(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """PDFium mixes up the lines of text that is shown sideways."""
    characters, shown = page.get_textpage(), page.get_rotation()
    count = characters.count_chars()
    angles = (raw.FPDFText_GetCharAngle(characters.raw, at) for at in range(0, count, count // 9 + 1))
    if not count or (upright := statistics.mode(-round(math.degrees(it) / 90) % 4 * 90 for it in angles)) == shown:
        return characters
    characters.close()
    page.set_rotation(upright)
    characters = page.get_textpage()
    page.set_rotation(shown)
    return characters


def _true_gap(handle: object, line_end: re.Match[str]) -> str:
    """PDFium also ends a line around a raised number, and in mid-word on a page that is nearly empty."""
    last, first = _place(handle, line_end.start() - 1), _place(handle, line_end.end())
    height = max(last.height, first.height)
    if first.left <= last.left or abs(first.baseline - last.baseline) >= 0.6 * height:
        return line_end[0]
    return _FILLER + (" " if first.left - last.right > 0.15 * height else _FILLER)


def _in_reading_order(handle: object, word: re.Match[str]) -> str:
    """PDFium turns some words round twice, such as the Arabic that Chrome prints."""
    first, last = _place(handle, word.start()), _place(handle, word.end() - 1)
    return word[0][::-1] if first.left < last.left and first.height else word[0]


def _runs(handle: object, text: str) -> Iterator[Run]:
    done = 0
    for match in _BEFORE_A_SCRIPT.finditer(text):
        base, start = match.start(), max(match.start(1), match.start(2))
        if base < done or _same_object(handle, base, start):
            continue
        is_divisor = done > 0 and text[base] in "/⁄" and base - done <= 2 and not text[done:base].strip(_FILLER)
        if script := _script(handle, text, base, start, is_divisor=is_divisor):
            is_spaced = any(not raw.FPDFText_IsGenerated(handle, at) for at in range(base + 1, start))
            yield from (Run(text[done : base + 1] + " " * is_spaced), script)
            done = start + len(script.text)
    yield Run(text[done:])


def _script(handle: object, text: str, base: int, start: int, *, is_divisor: bool) -> Run | None:
    """The term at `start`, if it is set above or below the line of the character at `base`."""
    line, small = _place(handle, base), _place(handle, start)
    if not (line.height and line.left < small.left < line.right + 0.3 * line.height):
        return None
    rise, size = (small.baseline - line.baseline) / line.height, small.height / line.height
    is_small = size < 0.9 and (0.1 < abs(rise) < 0.8 or is_divisor)  # A fraction's lower half may stand on the line.
    is_only_raised = size < 1.01 and 0.25 < rise < 0.8 and text[base].isdigit()
    if not (is_small or is_only_raised):
        return None
    end = start + 1
    while end < min(len(text), start + 12) and abs(_place(handle, end).baseline - small.baseline) < 0.05 * line.height:
        end += 1
    found = _SCRIPT.match(text, start, end)
    return Run(found[0], "raised" if rise > 0.1 else "lowered") if found else None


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
    size = raw.FPDFText_GetFontSize(handle, at)
    if abs(matrix.b) > abs(matrix.a):  # It runs up or down the page, as in a wide table.
        way = math.copysign(1, matrix.b)
        left, right = sorted((way * box.bottom, way * box.top))
        return _Place(left, right, -way * x.value, abs(size * matrix.c))
    way = -1 if matrix.a < 0 and matrix.d < 0 else 1
    left, right = sorted((way * box.left, way * box.right))
    return _Place(left, right, way * y.value, abs(size * matrix.d))


def without_broken_words(pages: Sequence[str]) -> list[str]:
    """A hyphen at a line's end goes, unless the case changes, or the word has hyphens here or elsewhere."""
    compounds = {found.lower() for text in pages for found in _COMPOUND.findall(text)}

    def whole(broken: re.Match[str]) -> str:
        start, rest = broken.groups()
        if _SHARED_ENDING.match(broken.string, broken.start(2)):
            return f"{start}- {rest}"
        neighbours = broken.string[broken.start() - 1 : broken.start()], broken.string[broken.end() : broken.end() + 1]
        stays = "-" in neighbours or f"{start}-{rest}".lower() in compounds or start[-1].isupper() != rest[0].isupper()
        return f"{start}-{rest}" if stays else start + rest

    return [_BROKEN_WORD.sub(whole, text).replace(_LINE_END_HYPHEN, "-") for text in pages]
