"""Replaces the terms that an earlier release has indexed, in steps that keep no writer waiting. No vector changes."""

from contextlib import suppress

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.keyword_writer import write_keywords
from fleetbrain.backends.sqlite.store import SqliteStore
from fleetbrain.backends.sqlite.term_version import UNCHECKED, has_unchecked, note_checked
from fleetbrain.core.errors import BrainError
from fleetbrain.core.ledger import Ledger
from fleetbrain.indexing.fields import IndexedFields, terms_of

_ROWS_IN_A_STEP = 500
_CHARS_IN_A_STEP = 300_000


def renew_terms(database: Database) -> bool:
    """One step. True once no old terms are left."""
    with database.read() as db:
        if not has_unchecked(db):
            return True
    with suppress(BrainError):  # A busy, read-only or full file is searched as it is.
        return database.is_free() and _step(database)
    return False


def _step(database: Database) -> bool:
    ledger, chars = Ledger(SqliteStore(database)), 0
    query = f"""SELECT row, entry_id, text FROM cards LEFT JOIN terms ON terms.rowid = row
                WHERE {UNCHECKED} ORDER BY row LIMIT 1"""
    with database.write() as db:
        for _ in range(_ROWS_IN_A_STEP):
            if chars > _CHARS_IN_A_STEP or not (found := db.execute(query).fetchone()):
                break
            row, entry_id, indexed = found
            note_checked(db, row)
            if indexed and (entry := ledger.get(entry_id)):
                chars += len(entry.content)
                if " ".join(terms_of(entry)) != indexed:
                    write_keywords(db, entry, IndexedFields.of(entry))
        return not has_unchecked(db)
