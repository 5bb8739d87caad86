"""Records from the rows of a CSV file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, TooLarge
from fleetbrain.readers.jsonl import record_of
from fleetbrain.readers.records import Note, NothingToIndex, Record, Skipped
from fleetbrain.readers.sheet import BODIES, FIELDS, Row, column_name, rows_of
from fleetbrain.readers.sheet_layout import layout_of

_NO_ROWS = "it has no rows below a header that names the columns"
_NO_VALUES = {"title", "question", "collection", "tags"}
_UNIT_OR_WORD = re.compile(r"([(\[][^()\[\]]*[)\]]|\b[a-zµμ]{1,2}[A-Z][a-z]?\b)|[^\W_]+")


def row_records(text: str, path: str) -> Iterator[Record | Skipped]:
    if not (layout := layout_of(text)):
        raise NothingToIndex(_NO_ROWS)
    _, separator, header, doubt = layout
    if doubt:
        advice = "if it is not the header, start the file with a row that names every column, and keep one table in it"
        yield Skipped(f"{path}:{header.line}", f"line {header.line} is taken for the header, but {doubt}; {advice}")
    columns, named, is_empty = _columns(header), Counter[str](), True
    for line, _, cells, _, problem in rows_of(text, separator, strict=True):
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
            yield _record(dict(zip_longest(columns, cells, fillvalue="")), columns, named, path, f"{path}:{line}")
        except (Invalid, TooLarge) as error:
            yield Skipped(f"{path}:{line}", f"line {line}: {error}", unread=path)
    if is_empty:
        raise NothingToIndex(_NO_ROWS)


def _columns(header: Row) -> dict[str, str]:
    """The name of each, and how the text calls it: in lower case too, but for units, since MW are not mW."""
    names = [column_name(cell) or f"column_{at}" for at, cell in enumerate(header.cells, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Invalid(f"line {header.line}: two columns are named {twice[0]!r}; rename one")
    labels = (_UNIT_OR_WORD.sub(lambda part: part[1] or part[0].lower(), cell.rstrip(":")) for cell in header.cells)
    return {
        name: " ".join((label or name).replace("_", " ").split()) for name, label in zip(names, labels, strict=True)
    }


def _record(row: dict[str, str], labels: dict[str, str], named: Counter[str], path: str, place: str) -> Record:
    fields = {name: cell for name, cell in row.items() if cell}
    question = fields.pop("question", "")
    title = fields.get("title") or question
    if texts := [fields.pop(name) for name in BODIES if name in fields]:
        body = "\n\n".join(texts)
    elif row.keys().isdisjoint(BODIES):  # An inventory: its values are its text.
        body = "\n".join(f"{labels[name]}: {cell}" for name, cell in fields.items() if name not in _NO_VALUES)
        title = title or fields.get("name") or next((cell for name, cell in fields.items() if name not in FIELDS), "")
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
