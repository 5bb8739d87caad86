"""Which separator and which header a CSV file has, and whether that is in doubt."""

import re
import statistics
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from fleetbrain.readers.sheet import FIELDS, Row, column_name, rows_of

_SEPARATORS = "\t;,|"
_SAMPLED_ROWS = 50
_NUMBER = re.compile(r"(?!(?:19|20)\d\d\Z)[-+$€£]?\d[\d.,]* ?[%€]?")  # A year may well name a column.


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


def _layout(text: str, separator: str) -> Layout | None:
    if not (rows := list(islice(rows_of(text, separator, strict=False), _SAMPLED_ROWS))):
        return None
    lines = text.split("\n", rows[-1].line)
    in_prose = {row.line for row in rows if f"{separator} " in lines[row.line - 1]}
    header = next((row for row in rows if _known(row) > 1), None) or _likely_header(rows, in_prose)
    if _is_a_list(header, rows):
        return None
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


def _is_a_list(header: Row, rows: Sequence[Row]) -> bool:
    """One column, some of whose values hold the separator without quotes: "The limit is 1,000 rows"."""
    if rows[0].width > 1 or header.width == 1 or _known(header) > 1:
        return False
    divided = [row.width > 1 for row in rows if row.line > header.line]
    return not any(divided) or divided.count(False) > divided.count(True)


def _may_be_a_list(header: Row, rows: Sequence[Row]) -> bool:
    if rows[0].width > 1 or header.width == 1:
        return False
    divided = [row.width > 1 for row in rows]
    at = rows.index(header)
    return not all(divided[at : at + 2]) or divided.count(False) > divided.count(True)


def _second_header(header: Row, rows: Sequence[Row], in_prose: set[int]) -> Row | None:
    """A neighbour that may name the columns, their groups or their units."""
    at = rows.index(header)
    above, below = rows[at - 1], rows[at + 1 :]
    is_a_row = at and above.last_line == header.line - 1 and above.width == header.width and above.line not in in_prose
    if is_a_row and len(above.cells) > 1:
        is_a_caption = len(above.cells) == 2 and all(header.cells[:2]) and any(map(_has_number, below[:1]))
        if not is_a_caption:  # such as "Exported,today"
            return above
    if below and _known(header) < 2 and _heads_numbers(below[0], below[1:]):
        return below[0]
    return None


def _doubt(header: Row, rows: Sequence[Row], in_prose: set[int]) -> str | None:
    if second := _second_header(header, rows, in_prose):
        return f"line {second.line} looks like one too"
    if _known(header) > 1:
        return None
    if _may_be_a_list(header, rows):
        return "the file may be a list of one column, whose values need quotes"
    at = rows.index(header)
    below = rows[at + 1 :]
    stands_apart = header.cells[0].startswith("#") or any(row.line > header.last_line + 1 for row in below[:1])
    if header.width == 1 and stands_apart:
        return "it looks like a title"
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
