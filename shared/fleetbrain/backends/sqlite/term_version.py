"""Which rows of the index are known to have today's terms: all up to one number.

The file's format says nothing of this, so release 1.0.0 can still share it. What that writes lands above the number.
"""

import sqlite3

from fleetbrain.retrieval.analysis import VERSION

_NAME = f"'terms_{VERSION}'"
UNCHECKED = f"row > coalesce((SELECT value FROM meta WHERE name = {_NAME}), 0)"
"""A condition on `cards`."""


def has_unchecked(db: sqlite3.Connection) -> bool:
    return db.execute(f"SELECT 1 FROM cards WHERE {UNCHECKED} LIMIT 1").fetchone() is not None


def note_checked(db: sqlite3.Connection, row: int | None) -> None:
    """The number moves on only if it passes no other row."""
    skipped = f"SELECT 1 FROM cards WHERE {UNCHECKED} AND row < :row"
    db.execute(f"REPLACE INTO meta SELECT {_NAME}, :row WHERE NOT EXISTS ({skipped})", {"row": row})
