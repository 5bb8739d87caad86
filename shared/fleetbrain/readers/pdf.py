"""The text of a PDF, with its pages as sections."""

import io
import logging

from pypdf import PdfReader

from fleetbrain.core.errors import BrainError, Invalid
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Sections

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It warns of every flaw that it gets past.


def read_pdf(data: bytes, name: str) -> Note:
    sections = Sections()
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise Invalid("the PDF needs a password; save a copy without one")
        for number, page in enumerate(reader.pages, 1):
            if (text := page.extract_text()).strip():
                sections.heading(f"Page {number}", 2)
                sections.paragraph(text)
        title = str(reader.metadata.title or "") if reader.metadata else ""
    except BrainError:
        raise
    except Exception as error:  # Damaged files make pypdf raise built-in errors of every kind.
        raise Invalid(f"not a readable PDF ({error}); save or download it again") from error
    stated = None if title.strip("() ").lower() in ("untitled", "anonymous") else title
    return sections.note(stated, name, "a PDF without text, such as a scan; run OCR on it first")
