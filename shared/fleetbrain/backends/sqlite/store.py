"""The Store on SQLite. An entry and its keyword index commit together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from fleetbrain.backends.sqlite.damage import damage_of
from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.keyword_writer import write_keywords
from fleetbrain.core.documents import decode, encode
from fleetbrain.core.entry import Entry
from fleetbrain.core.ledger import ENTRIES
from fleetbrain.core.ports import Body, Document
from fleetbrain.indexing.fields import IndexedFields

_PAGE = 1_000


class SqliteStore:
    concurrency = 1  # A batch is a transaction, and belongs to one thread.

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self) -> None:
        self._database.create()

    def get(self, key: str) -> Document | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Sequence[str]) -> list[Document | None]:
        with self._database.read() as db:
            rows = [db.execute("SELECT body, tag FROM documents WHERE key = ?", (key,)).fetchone() for key in keys]
        return [row and Document(decode(key, row[0]), row[1]) for key, row in zip(keys, rows, strict=True)]

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        values = {"key": key, "body": encode(key, body), "tag": os.urandom(8).hex(), "replaces": replaces}
        entry = Entry.from_json(body) if key.startswith(ENTRIES) else None
        fields = entry and IndexedFields.of(entry)
        with self._database.write() as db:
            if replaces is None:
                statement = "INSERT OR IGNORE INTO documents VALUES (:key, :tag, :body)"
            else:
                statement = "UPDATE documents SET tag = :tag, body = :body WHERE key = :key AND tag = :replaces"
            written = db.execute(statement, values).rowcount == 1
            if written and entry and fields:
                write_keywords(db, entry, fields)
        return written

    def delete(self, key: str) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM documents WHERE key = ?", (key,))

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        start = max(prefix, after + "\x01")
        while True:  # In pages, so that no snapshot stays open while the caller works.
            with self._database.read() as db:
                query = "SELECT key FROM documents WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
                page = [key for (key,) in db.execute(query, (start, prefix + "\U0010ffff", _PAGE + 1))]
            yield from page[:_PAGE]
            if len(page) <= _PAGE:
                return
            start = page[_PAGE]

    def overwritten(self, key: str) -> list[Body]:
        return []

    def shred(self, prefixes: Sequence[str]) -> None:
        with self._database.write() as db:
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")  # FTS5 keeps deleted terms until it merges.
        self._database.vacuum()

    def damage(self) -> list[str]:
        return damage_of(self._database)

    def batch(self) -> AbstractContextManager[object]:
        return self._database.write()
