"""The text of a Word document, with its headings as sections.

The walk is ours because the converters that we tried lose what matters most: mammoth drops equations, computed fields
and page headers, and numbers lists afresh; docx2python reads ½ as 12 and repeats moved text.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.parsers.expat import ExpatError

from fleetbrain.core.errors import BrainError, Invalid
from fleetbrain.readers.records import Note
from fleetbrain.readers.sections import Block, Sections
from fleetbrain.readers.word.body import Body
from fleetbrain.readers.word.numbering import Numbering
from fleetbrain.readers.word.package import Package
from fleetbrain.readers.word.styles import Styles

_DAMAGE = (zipfile.BadZipFile, zlib.error, ExpatError, LookupError, EOFError, OSError, RuntimeError, ValueError)


def read_word(data: bytes, name: str) -> Note:
    sections = Sections()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            package = Package(archive)
            styles = Styles(package.elements_of("styles"))
            body = Body(styles, Numbering(package.elements_of("numbering"), styles))
            sections.extend(body.blocks(package.elements(package.main, depth=2)))
            sections.extend(_margins(package, body))
            sections.extend(_notes(package, body))
    except BrainError:
        raise
    except _DAMAGE as error:
        raise Invalid(f"not a readable Word file ({error}); save it again as .docx, without a password") from error
    warnings = [f"it holds {kind}, which is not read" for kind in body.unread]
    return sections.note(None, name, "; ".join(["a Word file without text", *warnings]), warnings)


def _margins(package: Package, body: Body) -> Iterator[Block]:
    """Each once, although every section of the document has its own."""
    for kind in ("header", "footer"):
        for block in dict.fromkeys(body.blocks(package.elements_of(kind))):
            yield Block(block.text if block.is_table else f"Page {kind}: {block.text.strip()}")


def _notes(package: Package, body: Body) -> Iterator[Block]:
    for kind, labels in body.labels.items():
        for note in package.elements_of(f"{kind}s"):
            if label := labels.get(note.get("id")):
                author = f"{note.get('author')}: " if note.get("author") else ""
                yield Block(f"{label}: {author}" + "\n\n".join(block.text.strip() for block in body.blocks(note)))
