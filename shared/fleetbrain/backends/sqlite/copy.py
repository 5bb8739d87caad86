"""A copy of a brain's entries and vectors: an embedded brain with a cursor. Functions and replicas each keep one."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core import votes
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import BrainError, NoBrain
from fleetbrain.core.ledger import ENTRIES
from fleetbrain.core.ports import Body
from fleetbrain.indexing.changes import Cursor, Page

KEY = "follower"

_INDEX_TABLES = ("cards", "facets", "terms", "vectors", "pending", "meta")


class Copy(SqliteBackend):
    """Any number of threads and processes may bring it up to date at once."""

    def __init__(self, path: str, *, scrubs: Callable[[Entry], bool] = lambda entry: entry.purged) -> None:
        """`scrubs` says of a deleted entry whether the file must be rewritten, so that none of its bytes are left."""
        super().__init__(path)
        self._scrubs = scrubs

    @property
    def state(self) -> Body:
        with suppress(NoBrain):
            return (self.store.get(KEY) or ({},))[0]
        return {}

    @property
    def cursor(self) -> Cursor | None:
        return Cursor.of(cursor) if (cursor := self.state.get("cursor")) else None

    def chunks(self) -> int:
        with self.database.read() as db:
            return int(db.execute("SELECT total(chunks) FROM vectors").fetchone()[0])

    def is_sound(self) -> bool:
        with suppress(BrainError), self.database.read() as db:
            return db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",) and self.cursor is not None
        return False

    def note(self, **fields: object) -> None:
        amend(self.store, KEY, lambda state: state | fields)

    def apply(self, page: Page, after: Cursor | None, feedback: Mapping[str, Body] | None = None) -> bool:
        """Commit the page with its cursor. False if someone else has moved the cursor on from `after` meanwhile."""
        if page.entries or page.restart or page.cursor != after:
            self.store.create()
            with self.database.write():
                if self.cursor != after:
                    return False
                scrub = page.restart and self._clear()
                for entry, _ in page.entries:
                    scrub |= self._put(entry)
                for entry_id, rows in (feedback or {}).items():
                    self._put_votes(entry_id, rows)
                self.index.replace(page.model, page.entries)
                self.note(cursor=page.cursor.to_json(), scrub=scrub or self.state.get("scrub", False))
        self._scrub()
        return True

    def empty(self) -> None:
        """Leave no byte of the brain in the file. Queued writes stay."""
        with self.database.write():
            self.note(cursor=None, as_of=None, scrub=self._clear() or self.state.get("scrub", False))
        self._scrub()

    def _scrub(self) -> None:
        if self.state.get("scrub"):  # Stored with the change, so that a crash does not leave the text behind.
            self.store.shred([])
            self.note(scrub=False)

    def _put(self, entry: Entry) -> bool:
        """Returns whether the file must be scrubbed of it."""
        body, etag = self.store.get(key := ENTRIES + entry.entry_id) or (None, None)
        if body and Entry.from_json(body) == entry:
            return False
        self.store.put(key, entry.to_json(), etag)
        return bool(body) and entry.deleted and self._scrubs(entry)

    def _put_votes(self, entry_id: str, rows: Body) -> None:
        """A replica needs them. A function reads the bucket's."""
        if rows:
            votes.change(self.store, entry_id, lambda _: rows)
        else:
            self.store.delete(votes.PREFIX + entry_id)

    def _clear(self) -> bool:
        """Returns whether there was anything."""
        with self.database.write() as db:
            had_entries = db.execute("DELETE FROM documents WHERE key GLOB 'entries/*'").rowcount > 0
            for kind in ("collections", "history", "feedback", "wordings", "review"):
                db.execute(f"DELETE FROM documents WHERE key GLOB '{kind}/*'")
            for table in _INDEX_TABLES:
                db.execute(f"DELETE FROM {table}")
            # A new generation makes running searches load the index afresh.
            db.execute("INSERT INTO meta VALUES ('generation', ?)", (int.from_bytes(os.urandom(6)),))
        return had_entries
