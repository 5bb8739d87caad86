"""The separator, header and rows of a CSV file, however a spreadsheet or a person has saved it."""

import csv
import io
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.core.identity import nfc

BODIES = ("body", "content", "text", "answer")
FIELDS = {"id", "_id", "title", "question", "collection", "slug", "path", "tags", "category", "created_at", *BODIES}

_SEPARATORS = "\t;,|"
_SAMPLED_ROWS = 50
# Excel's hint, and the fence and rule of a table that was copied from a chat.
_DECORATION = re.compile(r"sep=.?|```\w*|(?:\|:?-+:?){2,}")
_NUMBER = re.compile(r"(?!(?:19|20)\d\d\Z)[-+$€£]?\d[\d.,]* ?[%€]?")  # A year may well name a column.
_QUOTES = "its quotes do not match; put the whole value in quotes, and double those inside it"

csv.field_size_limit(limits.FILE_BYTES)  # By default, a cell of over 128 KiB ends the reading.


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]
    """Without the empty ones at the end."""
    width: int
    problem: str | None = None


class Layout(NamedTuple):
    fit: tuple[int, ...]
    separator: str
    header: Row
    doubt: str | None
    """Why another row may be the header."""


def layout_of(text: str) -> Layout | None:
    """csv.Sniffer is misled by titles, and by commas in prose and prices."""
    layouts = filter(None, (_layout(text, separator) for separator in _SEPARATORS))
    return max(layouts, key=lambda layout: layout.fit, default=None)


def column_name(cell: str) -> str:
    return "_".join(nfc(cell).lower().rstrip(":").split())


def rows_of(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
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
                yield Row(line, reader.line_num, [], 0, f"{_QUOTES}. The rest is not read")
                return
            yield Row(line, line, [], 0, _QUOTES)
            continue
        cells = [cell.replace("\xa0", " ").replace("\0", "").strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not _DECORATION.fullmatch(separator.join(cells)):
            yield Row(line, reader.line_num, cells, len(row))


def _layout(text: str, separator: str) -> Layout | None:
    if not (rows := list(islice(rows_of(text, separator, strict=False), _SAMPLED_ROWS))):
        return None
    lines = text.split("\n", rows[-1].line)
    in_prose = {row.line for row in rows if f"{separator} " in lines[row.line - 1]}
    header = next((row for row in rows if _known(row) > 1), None) or _likely_header(rows, in_prose)
    alike = sum(row.width == header.width > 1 for row in rows if row.line >= header.line)
    return Layout((_known(header), alike, len(header.cells)), separator, header, _doubt(header, rows, in_prose))


def _likely_header(rows: Sequence[Row], in_prose: set[int]) -> Row:
    """The first row that is as wide as most. `in_prose` has the lines with a space after the separator."""
    rows = [row for row in rows if len(row.cells) > 1] or rows
    usual = statistics.median_high(len(row.cells) for row in rows)
    at = next(at for at, row in enumerate(rows) if len(row.cells) >= usual)
    if _has_number(rows[at]) and at and not _has_number(rows[at - 1]):  # The header leaves a column unnamed.
        return rows[at - 1]
    match rows[at : at + 3]:
        case [title, names, values] if title.line in in_prose and names.line not in in_prose:  # "Stock, in March"
            if _has_number(values) and not _has_number(names):
                return names
    return rows[at]


def _doubt(header: Row, rows: Sequence[Row], in_prose: set[int]) -> str | None:
    at = rows.index(header)
    above, below = rows[at - 1], rows[at + 1 :]
    is_a_row = at and above.last_line == header.line - 1 and above.width == header.width and above.line not in in_prose
    if is_a_row and len(above.cells) > 1 and not any(map(_has_number, below[:1])):
        return f"line {above.line} looks like one too"
    if _known(header) > 1:
        return None
    for place, (before, row) in enumerate(pairwise(rows[at:]), 1):
        is_apart = row.line > before.last_line + 1 and row.cells != header.cells
        if is_apart and _heads_numbers(row, below[place:]):
            return f"line {row.line} looks like one too"
    return "it holds numbers" if _has_number(header) else None


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """It has only words, and below one of them are only numbers."""
    columns = zip(row.cells, *(each.cells for each in below), strict=False)
    heads = any(name and values and all(map(_NUMBER.fullmatch, values)) for name, *values in columns)
    return heads and len(row.cells) > 1 and not _has_number(row)


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row.cells))


def _known(row: Row) -> int:
    return len(FIELDS.intersection(map(column_name, row.cells)))
