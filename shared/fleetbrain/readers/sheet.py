"""The rows of a CSV file, however a spreadsheet or a person has saved it."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.core.identity import nfc

BODIES = ("body", "content", "text", "answer")
FIELDS = {"id", "_id", "title", "question", "collection", "slug", "path", "tags", "category", "created_at", *BODIES}

# Excel's hint, and the fence and rule of a table that was copied from a chat.
_DECORATION = re.compile(r"sep=.?|```\w*|(?:\|:?-+:?){2,}")
_QUOTES = "its quotes do not match; put the whole value in quotes, and double those inside it"

csv.field_size_limit(limits.FILE_BYTES)  # By default, a cell of over 128 KiB ends the reading.


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]
    """Without the empty ones at the end."""
    width: int
    problem: str | None = None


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
