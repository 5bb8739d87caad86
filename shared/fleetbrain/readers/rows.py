"""Records from the rows of a CSV file, however a spreadsheet or a person has saved it."""

import csv
import io
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, TooLarge
from fleetbrain.core.identity import nfc
from fleetbrain.readers.jsonl import record_of
from fleetbrain.readers.records import Note, NothingToIndex, Record, Skipped

_SEPARATORS = "\t;,|"
_SAMPLED_ROWS = 50
_FENCE = re.compile(r"```\w*")  # around a table that was copied from a chat
_BODIES = ("body", "content", "text", "answer")
_FIELDS = {"id", "_id", "title", "question", "collection", "slug", "path", "tags", "category", "created_at", *_BODIES}
_NO_ROWS = "it has no rows below a header that names the columns"
_QUOTES = "its quotes do not match; put the whole value in quotes, and double those inside it"

csv.field_size_limit(limits.FILE_BYTES)  # By default, a cell of over 128 KiB ends the reading.


class _Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at the end."""
    width: int
    problem: str | None = None


class _Layout(NamedTuple):
    fit: tuple[int, ...]
    separator: str
    header: _Row


def row_records(text: str, path: str) -> Iterator[Record | Skipped]:
    if not (layouts := [found for separator in _SEPARATORS if (found := _layout(text, separator))]):
        raise NothingToIndex(_NO_ROWS)
    _, separator, header = max(layouts, key=lambda layout: layout.fit)
    columns, named, is_empty = _columns(header), Counter[str](), True
    for line, cells, _, problem in _rows(text, separator, strict=True):
        if line <= header.line or cells == header.cells:  # Exports that were joined repeat their header.
            continue
        is_empty = False
        try:
            if problem:
                raise Invalid(problem)
            if len(cells) > len(columns):
                raise Invalid(
                    f"it has {len(cells)} cells, and the header on line {header.line} names {len(columns)}; "
                    f"name every column, and put quotes around a value that holds {separator!r}"
                )
            yield _record(dict(zip_longest(columns, cells, fillvalue="")), named, path, f"{path}:{line}")
        except (Invalid, TooLarge) as error:
            yield Skipped(f"{path}:{line}", f"line {line}: {error}", unread=path)
    if is_empty:
        raise NothingToIndex(_NO_ROWS)


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[_Row]:
    """Those that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        line = reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > line:  # Nobody can tell where the next row starts.
                yield _Row(line, [], 0, f"{_QUOTES}. The rest is not read")
                return
            yield _Row(line, [], 0, _QUOTES)
            continue
        cells = [cell.replace("\xa0", " ").replace("\0", "").strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not _FENCE.fullmatch(separator.join(cells)):
            yield _Row(line, cells, len(row))


def _layout(text: str, separator: str) -> _Layout | None:
    """The header that this separator gives. csv.Sniffer is misled by titles, and by commas in prose and prices."""
    if not (rows := list(islice(_rows(text, separator, strict=False), _SAMPLED_ROWS))):
        return None
    usual = statistics.median_high([len(row.cells) for row in rows if len(row.cells) > 1] or [0])
    header = next((row for row in rows if _known(row) > 1), None) or next(it for it in rows if len(it.cells) >= usual)
    alike = sum(row.width == header.width > 1 for row in rows if row.line >= header.line)
    return _Layout((_known(header), alike, len(header.cells)), separator, header)


def _known(row: _Row) -> int:
    return len(_FIELDS.intersection(map(_name, row.cells)))


def _name(cell: str) -> str:
    return "_".join(nfc(cell).lower().split())


def _columns(header: _Row) -> list[str]:
    names = [_name(cell) or f"column_{at}" for at, cell in enumerate(header.cells, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Invalid(f"line {header.line}: two columns are named {twice[0]!r}; rename one")
    return names


def _record(row: dict[str, str], named: Counter[str], path: str, place: str) -> Record:
    fields = {name: cell for name, cell in row.items() if cell}
    question = fields.pop("question", "")
    title = fields.get("title") or question
    if texts := [fields.pop(name) for name in _BODIES if name in fields]:
        body = "\n\n".join(texts)
    elif row.keys().isdisjoint(_BODIES):  # An inventory: its values are its text.
        values = {name: cell for name, cell in fields.items() if name not in _FIELDS}
        body = "\n".join(f"{name.replace('_', ' ')}: {cell}" for name, cell in values.items())
        title = title or values.get("name") or next(iter(values.values()), "")
    elif "answer" in row:
        raise Invalid("it has no answer")
    else:
        body = ""
    if "id" not in row and "_id" not in row:  # Not the row's number, which changes when the sheet is sorted.
        name = " ".join((title or body).split())[: limits.LABEL_CHARS]
        named[name] += 1
        fields["id"] = name if named[name] == 1 else f"{name} ({named[name]})"
    # The question is among the fields for the fingerprint's sake.
    record = record_of(fields | {"title": title, "body": body, "question": question}, origin=path, place=place)

    def read() -> Note:
        note = record.read()
        metadata = {name: value for name, value in note.metadata.items() if name != "question"}
        return replace(note, metadata=metadata, questions=(question[: limits.QUERY_CHARS],) if question else ())

    return replace(record, read=read)
