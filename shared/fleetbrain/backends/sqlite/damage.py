"""A file that has been cut short or partly overwritten: telling that it is, and saving what can still be read."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.core.errors import Forbidden, Invalid, NoBrain, Unavailable
from fleetbrain.core.identity import ENTRY_ID

_SHOWN = 5
_ROWS_PAST_THE_LAST = 10_000
_NAMING_ENTRIES = (
    "SELECT key FROM documents ORDER BY key",
    "SELECT key FROM documents ORDER BY key DESC",
    "SELECT entry_id FROM cards ORDER BY entry_id",
    "SELECT entry_id FROM cards NOT INDEXED",
    "SELECT entry_id FROM vectors ORDER BY entry_id",
)


def damage_of(database: Database) -> list[str]:
    """SQLite checks its own structure. It does not look inside the values, where zeros may stand for lost bytes."""
    try:
        with database.read() as db:
            found = [line for (line,) in db.execute(f"PRAGMA integrity_check({_SHOWN})") if line != "ok"]
            if os.path.getsize(database.path) % db.execute("PRAGMA page_size").fetchone()[0]:
                found.append("the file ends in the middle of a page")
            unreadable = "SELECT key FROM documents WHERE NOT json_valid(body) LIMIT ?"
            found += (f"{key} cannot be read" for (key,) in db.execute(unreadable, [_SHOWN]))
            zeroed = "SELECT entry_id FROM vectors WHERE instr(matrix, zeroblob(64)) LIMIT ?"
            found += (f"the vectors of {name} are partly gone" for (name,) in db.execute(zeroed, [_SHOWN]))
        with suppress(Forbidden), database.write() as db:  # FTS5's check changes nothing, but is written as an insert.
            db.execute("INSERT INTO terms (terms) VALUES ('integrity-check')")
    except (Invalid, Unavailable) as error:
        if not isinstance(error.__cause__, sqlite3.DatabaseError) or "locked" in str(error.__cause__):
            raise
        return [str(error.__cause__)]
    return found


def salvage(damaged: str, copy: str) -> list[str]:
    """Copy every document that can be read. Returns the entries, and the versions in history, that could not."""
    damaged, into = Database(damaged).path, Database(copy)
    if not os.path.isfile(damaged):
        raise NoBrain(f"there is no brain at {damaged}")
    into.create()
    with (
        closing(sqlite3.connect(f"{Path(damaged).as_uri()}?mode=ro", uri=True)) as source,
        closing(into),
        into.write() as db,
    ):
        source.text_factory = lambda data: data.decode(errors="replace")
        source.execute("PRAGMA writable_schema = ON")  # Or SQLite refuses a file that is shorter than its header says.
        try:
            source.execute("EXPLAIN SELECT key, tag, body FROM documents")
        except sqlite3.DatabaseError as error:
            raise Invalid(f"nothing of {damaged} can be read ({error}); restore it from a backup") from None
        saved = set()
        for key, tag, body in _documents(source):
            with suppress(ValueError, TypeError):
                json.loads(body)
                db.execute("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", (key, tag, body))
                saved.add(key)
        named = {str(name) for query in _NAMING_ENTRIES for (name,) in _until_damage(source, query)}
    keys = {f"entries/{name}" if ENTRY_ID.fullmatch(name) else name for name in named}
    keys |= {f"entries/{key.split('/')[1]}" for key in saved if key.startswith("history/")}
    lost = [key for key in keys - saved if key.startswith(("entries/", "history/"))]
    return sorted(key.removeprefix("entries/") for key in lost)


def _documents(source: sqlite3.Connection) -> Iterator[Any]:
    """A row at a time, since a scan ends at the first damaged page."""
    numbers = "SELECT max(rowid) FROM documents", "SELECT rowid FROM documents ORDER BY key"
    last = max((number or 0 for query in numbers for (number,) in _until_damage(source, query)), default=0)
    for number in range(1, last + _ROWS_PAST_THE_LAST):
        yield from _until_damage(source, f"SELECT key, tag, body FROM documents WHERE rowid = {number}")


def _until_damage(source: sqlite3.Connection, query: str) -> Iterator[Any]:
    with suppress(sqlite3.DatabaseError):
        yield from source.execute(query)
