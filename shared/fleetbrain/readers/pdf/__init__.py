"""The text of a PDF, with its pages as sections."""

import threading
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid
from fleetbrain.readers import ocr
from fleetbrain.readers.pdf.annotations import annotations
from fleetbrain.readers.pdf.text import page_text, without_broken_words
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Sections

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents.
_STAMP_CHARS, _STAMP_LINES = 100, 2  # Scanners and registries add a page number or their own name as text.
_LISTED_PAGES = 10
_FINEST_SCALE = 300 / 72


def read_pdf(data: bytes, name: str) -> Note:
    with _ONE_AT_A_TIME, closing(_open(data)) as document:
        title = _title(document)
        pages, scans, damaged = _pages(document)
    sections = Sections()
    for number, text in enumerate(without_broken_words(pages), 1):
        if text.strip():
            sections.heading(f"Page {number}", 2)
            sections.paragraph(text)
    warnings = []
    if scans:
        warnings.append(f"{_named(scans)} not read: a scan or drawing needs OCR; {ocr.HOW_TO_INSTALL}")
    if damaged:
        warnings.append(f"{_named(damaged)} damaged, and not read; save or download the file again")
    if warnings and not sections.text:
        raise Invalid(warnings[0])
    return sections.note(title, name, "a PDF without text", warnings)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
        document.init_forms()
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Invalid("the PDF needs a password; save a copy without one") from None
        raise Invalid("not a readable PDF; save or download it again") from error
    return document


def _title(document: pdfium.PdfDocument) -> str | None:
    try:
        title: str = document.get_metadata_value("Title")
    except UnicodeError:
        return None
    return None if title.strip("() \0").lower() in ("untitled", "anonymous") else title


def _pages(document: pdfium.PdfDocument) -> tuple[list[str], list[int], list[int]]:
    """The text of each page; and the numbers of the pages that need OCR, and of those that are damaged."""
    pages, scans, damaged, size = [], [], [], 0
    for number in range(1, len(document) + 1):
        try:
            with closing(document[number - 1]) as page:
                text = page_text(page)
                if _is_picture(page, text):
                    if ocr.is_installed():
                        text = _with_scanned_text(page, text)
                    else:
                        scans.append(number)
                text = "\n\n".join(filter(None, [text.strip(), "\n".join(annotations(document, page))]))
        except pdfium.PdfiumError:
            text = ""
            damaged.append(number)
        pages.append(text)
        limits.check_size("the document's text", size := size + len(text), limits.TEXT_BYTES)
    return pages, scans, damaged


def _is_picture(page: pdfium.PdfPage, text: str) -> bool:
    """It shows something but has no text, or it has hardly any and is mostly images."""
    if not text.strip():
        return bool(raw.FPDFPage_CountObjects(page) > 0)
    if len(text) > _STAMP_CHARS and text.strip().count("\n") >= _STAMP_LINES:
        return False
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _with_scanned_text(page: pdfium.PdfPage, text: str) -> str:
    width, height = page.get_size()
    scale = min(_FINEST_SCALE, (ocr.PIXELS / max(width * height, 1)) ** 0.5)
    with closing(page.render(scale=scale, draw_annots=False, may_draw_forms=False)) as bitmap:
        lines = ocr.lines_in(bitmap.to_pil())
    return "\n".join([*(line for line in lines if line not in text.split("\n")), text])


def _named(pages: list[int]) -> str:
    more = f" and {len(pages) - _LISTED_PAGES} more" if len(pages) > _LISTED_PAGES else ""
    listed = ", ".join(map(str, pages[:_LISTED_PAGES])) + more
    return f"page {listed} is" if len(pages) == 1 else f"pages {listed} are"
