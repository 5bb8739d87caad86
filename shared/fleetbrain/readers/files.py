"""One file to its records, the same for a local folder and the cloud's drop zone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, TooLarge
from fleetbrain.core.secrets import holds_private_key
from fleetbrain.readers import ocr
from fleetbrain.readers.decoding import SAMPLE_BYTES, decode_text, encoding_of, encoding_warnings
from fleetbrain.readers.embedded import without_data_uris
from fleetbrain.readers.kinds import Kind, category_of, kind_of
from fleetbrain.readers.records import BINARY, Note, NothingToIndex, Record, Skipped, fingerprint_of

_DOCUMENTS = ("html", "pdf", "word", "markdown", "notebook", "canvas", "drawing")
"""The kinds whose files may be much larger than their text."""
_REFUSED = {"binary": BINARY, "secret": "holds secrets"}
_PLAIN_TEXT_BYTES = 2 * (limits.TEXT_BYTES + limits.FRONT_MATTER_BYTES)  # UTF-16 takes twice the room.


@dataclass(frozen=True)
class File:
    path: str
    """Below the source's root, with forward slashes, in NFC."""
    size: int
    modified: str | None
    open: Callable[[], BinaryIO]
    stamp: object
    """Changes whenever the file does."""


def file_records(file: File, *, as_records: bool = False, as_rows: bool = False) -> Iterator[Record | Skipped]:
    try:
        if as_rows:
            from fleetbrain.readers.rows import row_records

            yield from row_records(decode_text(data := load(file, whole=True)), file.path)
            yield from (Skipped(file.path, warning) for warning in encoding_warnings(data))
            return
        if as_records or kind_of(file.path) == "jsonl":
            from fleetbrain.readers.jsonl import jsonl_records

            with file.open() as stream:
                yield from jsonl_records(stream, file.path)
            return
        data = load(file)
    except NothingToIndex as error:
        yield Skipped(file.path, str(error))
    except (Invalid, TooLarge) as error:
        yield Skipped(file.path, str(error), unread=file.path)
    except OSError as error:
        yield Skipped(file.path, f"cannot be read: {error.strerror or error}", unread=file.path)
    else:
        with_ocr = kind_of(file.path) == "pdf" and ocr.is_installed()  # Installing it must bring in the scanned pages.
        yield Record(
            id=file.path,
            origin=file.path,
            place=file.path,
            fingerprint=fingerprint_of(data, "ocr" if with_ocr else ""),
            read=partial(read_note, file.path, data),
            modified=file.modified,
        )


def load(file: File, *, whole: bool = False) -> bytes:
    """The file's bytes, unless its name, its start or its size says that they are not wanted."""
    if (kind := kind_of(file.path)) in _REFUSED:
        raise NothingToIndex(_REFUSED[kind])
    with file.open() as stream:
        if whole or kind in _DOCUMENTS:
            limits.check_size("the file", file.size, limits.FILE_BYTES)
        elif file.size > _PLAIN_TEXT_BYTES:
            encoding_of(stream.read(SAMPLE_BYTES))  # A large binary is reported as a binary.
            limits.check_size("the file's text", file.size, limits.TEXT_BYTES)
        return stream.read(limits.FILE_BYTES)


def read_note(path: str, data: bytes, kind: Kind | None = None, charset: str | None = None) -> Note:
    if not data:
        raise NothingToIndex("blank file")
    kind = kind or kind_of(path)
    note = checked(_read(kind, data, PurePosixPath(path).stem, charset))
    doubts = () if charset or kind in ("pdf", "word") else encoding_warnings(data)
    return replace(note, path=path, warnings=(*note.warnings, *doubts))


def checked(note: Note) -> Note:
    limits.check_text(note.content)
    if holds_private_key(note.content):
        raise NothingToIndex("holds a private key")
    return note


def _read(kind: Kind, data: bytes, name: str, charset: str | None) -> Note:
    # Each reader's library loads only when a file needs it.
    if kind == "html":
        from fleetbrain.readers.html import read_html

        return read_html(data, name, charset)
    if kind == "pdf":
        from fleetbrain.readers.pdf import read_pdf

        return read_pdf(data, name)
    if kind == "word":
        from fleetbrain.readers.word import read_word

        return read_word(data, name)
    if not (text := decode_text(data, charset)).strip():
        raise NothingToIndex("blank file")
    if kind in ("notebook", "canvas", "drawing"):
        from fleetbrain.readers.json_documents import as_markdown
        from fleetbrain.readers.markdown import read_body

        if not (text := as_markdown(kind, text)):
            raise NothingToIndex(f"a {kind} without text")
        return read_body(without_data_uris(text), name)
    text = without_data_uris(text)
    if kind == "markdown":
        from fleetbrain.readers.markdown import read_markdown

        return read_markdown(text, name)
    return Note(title=name, content=text, category=category_of(kind))
