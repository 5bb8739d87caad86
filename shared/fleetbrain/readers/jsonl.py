"""Records from JSON Lines, streamed; or from a JSON array, which is what some exports under that name are."""

import codecs
import io
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, TooLarge, shown
from fleetbrain.core.identity import nfc
from fleetbrain.core.secrets import holds_private_key
from fleetbrain.readers.decoding import SAMPLE_BYTES, encoding_of, encoding_warnings
from fleetbrain.readers.embedded import without_data_uris
from fleetbrain.readers.front_matter import as_text
from fleetbrain.readers.outline import outline
from fleetbrain.readers.properties import Properties, first_line
from fleetbrain.readers.records import Note, NothingToIndex, Record, Skipped, fingerprint_of

_IDS = ("id", "_id")
_BODIES = ("body", "content", "text")
_USED = {"title", "collection", "tags", "created_at"}
_RECORD_CHARS = 16 * limits.MIB  # Room for the longest text, with every character escaped.
_TOO_LONG = "the record is over the limit of 16 MiB; split it into smaller records"
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x00\x1a\x1e]*")
_OPENS_ARRAY_OR_OBJECT = re.compile(r"\s*(?:\[\s*\{|\[\s*\]\s*\Z|\{[ \t]*\n)")

Found = tuple[int, Any]
"""A line number, and the value that starts there or the error that does."""


class _Decoder(json.JSONDecoder):
    """Takes the NaN that dataframes write for a missing value as null."""

    def __init__(self) -> None:
        super().__init__(parse_constant=lambda _: None)


def jsonl_records(stream: BinaryIO, path: str) -> Iterator[Record | Skipped]:
    warnings: list[str] = []
    for line, value in _values(_pieces(stream, warnings)):
        place = f"{path}:{line}"
        try:
            if isinstance(value, Exception):
                raise value
            yield record_of(value, origin=path, place=place)
        except (Invalid, TooLarge) as error:
            yield Skipped(place, f"line {line}: {error}", unread=path)
    yield from (Skipped(path, warning) for warning in warnings)


def record_of(value: Any, *, origin: str, place: str) -> Record:
    if not isinstance(value, dict):
        raise Invalid(f"a record is a JSON object, not {shown(value, 40)}")
    limits.check_data(value)
    fields = dict(value)
    record_id = _take(fields, _IDS)
    if isinstance(record_id, dict):
        record_id = record_id.get("$oid")  # as MongoDB exports it
    if isinstance(record_id, float) and record_id.is_integer():
        record_id = int(record_id)  # as spreadsheets do
    if isinstance(record_id, bool) or not isinstance(record_id, str | int | float) or not str(record_id).strip():
        raise Invalid('the record has no id; give it an "id" that is text or a number')
    if len(str(record_id)) > limits.URL_CHARS:
        raise Invalid(f"the id {shown(record_id)} is over the limit of {limits.URL_CHARS} characters")
    return Record(
        id=nfc(str(record_id)),
        collection=Properties(fields).text("collection"),
        origin=origin,
        place=place,
        fingerprint=fingerprint_of(json.dumps(value, sort_keys=True).encode()),
        read=partial(_note, fields),
    )


def _note(fields: dict[str, Any]) -> Note:
    fields = dict(fields)
    body = _take(fields, _BODIES)
    content = without_data_uris("\n\n".join(map(as_text, body)) if isinstance(body, list) else as_text(body))
    limits.check_text(content)
    properties = Properties(fields)
    title = properties.text("title")
    if not (title or content.strip()):
        raise NothingToIndex('the record has no text; give it a "title" or a "body"')
    if holds_private_key(content):
        raise NothingToIndex("holds a private key")
    found = outline(content)
    note = Note(
        title=title or first_line(content),
        content=content,
        category=properties.text("category") or "knowledge",
        tags=properties.tags(),
        path=properties.text("path"),
        source_url=properties.url(),
        created_at=properties.created_at(),
        updated_at=properties.updated_at(),
        markdown=True,
        headings=found.headings,
        links=found.links,
    )
    used = _USED if note.created_at else _USED - {"created_at"}
    metadata = {name: value for name, value in fields.items() if name.strip().lower() not in used}
    if isinstance(metadata.get("metadata"), dict):
        metadata = {**metadata.pop("metadata"), **metadata}
    if body is None:
        properties.warnings.append('it has no "body", "content" or "text"; only its title is searched')
    return replace(note, metadata=metadata, warnings=tuple(properties.warnings))


def _take(fields: dict[str, Any], names: tuple[str, ...]) -> object:
    """Remove and return the first of these fields that has a value, whatever the case of its name."""
    present = [key for name in names for key in fields if key.strip().lower() == name and fields[key] is not None]
    chosen = next((key for key in present if fields[key] != ""), present[0] if present else None)
    return None if chosen is None else fields.pop(chosen)


def _pieces(stream: BinaryIO, warnings: list[str]) -> Iterator[str]:
    """The text in pieces of bounded size, with Unix line ends. A doubt about its encoding is added to `warnings`."""
    blocks = iter(partial(stream.read, SAMPLE_BYTES), b"")
    first = next(blocks, b"")
    if not first.strip() and len(first) < SAMPLE_BYTES:
        raise NothingToIndex("blank file")
    decoder = None
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for block in itertools.chain([first], blocks):
        if not decoder and (not block.isascii() or b"\0" in block):  # Plain ASCII does not tell encodings apart.
            decoder = codecs.getincrementaldecoder(encoding_of(block))("replace")
            warnings += encoding_warnings(block)
        yield newlines.decode(decoder.decode(block) if decoder else block.decode("ascii"))
    yield newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)


def _values(pieces: Iterator[str]) -> Iterator[Found]:
    first = next(pieces)
    reader = _spread_values if _OPENS_ARRAY_OR_OBJECT.match(first) else _line_values
    return reader(itertools.chain([first], pieces))


def _line_values(pieces: Iterator[str]) -> Iterator[Found]:
    number, parts, size = 1, list[str](), 0
    for piece in itertools.chain(pieces, ["\n"]):
        *ends, rest = piece.split("\n")
        for end in ends:
            line = "".join([*parts, end]).strip("\ufeff\x00\x1a\x1e \t").removesuffix(",")
            if size > _RECORD_CHARS:
                yield number, TooLarge(_TOO_LONG)
            elif line:
                try:
                    yield number, limits.load_json(line, "it", _Decoder)
                except Invalid as error:
                    yield number, Invalid(re.sub(r": line 1 (column \d+).*", r" at \1", str(error)))
            number, parts, size = number + 1, [], 0
        size += len(rest)
        parts = [*parts, rest] if size <= _RECORD_CHARS else []


def _spread_values(pieces: Iterator[str]) -> Iterator[Found]:
    """The items of an array, or objects that each take several lines. After an error, no next item can be found."""
    decoder, text, at, line = _Decoder(), "", 0, 1
    while True:
        start = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]  # It matches the empty string too.
        line, at = line + text.count("\n", at, start), start
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            if len(text) - at > _RECORD_CHARS:
                yield line, TooLarge(f"{_TOO_LONG}, or is not valid JSON. The rest of the file is not read")
                return
            # Twice as much each time, so that a long record costs no more than linear time.
            if more := "".join(itertools.islice(pieces, 2 + (len(text) - at) // SAMPLE_BYTES)):
                text, at = text[at:] + more, 0
                continue
            if at < len(text):
                yield line, Invalid(f"it is not valid JSON: {getattr(error, 'msg', error)}. The rest is not read")
            return
        yield line, value
        line, at = line + text.count("\n", at, end), end
