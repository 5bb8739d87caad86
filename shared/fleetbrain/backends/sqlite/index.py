"""The Index on SQLite. The Store writes its keyword side; vectors follow, and no lock is held while they are made."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.filter_sql import where
from fleetbrain.backends.sqlite.keyword_writer import LIVE_GENERATION, write_keywords
from fleetbrain.backends.sqlite.renewal import renew_terms
from fleetbrain.backends.sqlite.schema import INDEX_TABLES
from fleetbrain.backends.sqlite.store import SqliteStore
from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import Filters
from fleetbrain.core.ledger import ENTRIES, Ledger
from fleetbrain.core.ports import CandidateQuery, Candidates, Chunk, Counts, Floats, Node, other_model
from fleetbrain.indexing import chunking
from fleetbrain.indexing.fields import IndexedFields, embedded_digest

if TYPE_CHECKING:
    from fleetbrain.backends.sqlite.searcher import Searcher


class SqliteIndex:
    """The live index; or, from `beside`, a new generation of vectors over the same cards."""

    def __init__(self, database: Database, staged: dict[str, object] | None = None) -> None:
        self._database = database
        self._staged = staged
        self._generation = str(staged["generation"]) if staged else LIVE_GENERATION
        self._fitting = f"vectors.entry_id = cards.entry_id AND generation = {self._generation}"
        self._fitting += " AND vectors.embedded = cards.embedded"

    def model(self) -> str | None:
        name = self._meta().get("model")
        return None if name is None else str(name)

    def chunking(self) -> int:
        return int(str(self._meta().get("chunking", chunking.VERSION)))

    def renew_terms(self) -> bool:
        return renew_terms(self._database)

    def replace(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        with self._database.write() as db:
            for entry, chunks in entries:
                # Another writer has moved on, and has written the newer card with its record.
                if _recorded_version(db, entry.entry_id) != entry.version:
                    continue
                if self._staged or not _holds(db, entry):
                    write_keywords(db, entry, IndexedFields.of(entry))
                if chunks:
                    self._adopt(db, model, len(chunks[0].vector))
                    self._write_vectors(db, entry, chunks)

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        from fleetbrain.retrieval.vectors import unpack

        query = f"SELECT chunks, digests, matrix FROM vectors WHERE entry_id = ? AND generation = {self._generation}"
        with self._database.read() as db:
            rows = [row for entry_id in entry_ids for row in db.execute(query, (entry_id,))]
        return {
            digest: vector
            for count, digests, matrix in rows
            for digest, vector in zip(digests.split(), unpack(matrix, count), strict=True)
        }

    def pending(self, limit: int | None = None) -> list[str]:
        with self._database.read() as db:
            return [entry_id for (entry_id,) in db.execute("SELECT entry_id FROM pending LIMIT ?", (limit or -1,))]

    def behind(self, entry_ids: Sequence[str]) -> list[str]:
        with self._database.read() as db:
            query = "SELECT entry_id FROM pending WHERE entry_id IN (SELECT value FROM json_each(?))"
            return [entry_id for (entry_id,) in db.execute(query, (json.dumps(entry_ids),))]

    def steady(self) -> AbstractContextManager[object]:
        return nullcontext()

    def load(self, entry_ids: Sequence[str]) -> list[Entry]:
        return Ledger(SqliteStore(self._database)).get_many(entry_ids)

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        return self._searcher.candidates(wanted)

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        condition, parameters = where(filters)
        query = f"SELECT entry_id FROM cards WHERE {condition} ORDER BY created DESC, entry_id LIMIT ? OFFSET ?"
        with self._database.read() as db:
            return [entry_id for (entry_id,) in db.execute(query, (*parameters, limit, offset))]

    def unembedded(self, filters: Filters) -> int:
        if not self.pending(1):
            return 0
        condition, parameters = where(filters)
        with self._database.read() as db:
            query = f"SELECT count(*) FROM pending JOIN cards USING (entry_id) WHERE {condition}"
            return int(db.execute(query, parameters).fetchone()[0])

    def counts(self, filters: Filters) -> Counts:
        condition, parameters = where(filters)
        with self._database.read() as db:

            def by(name: str) -> dict[str, int]:
                query = f"SELECT {name}, count(*) FROM cards WHERE {condition} AND {name} NOT NULL GROUP BY 1"
                return dict(db.execute(query, parameters))

            query = f"SELECT count(*), total(chunks) FROM cards LEFT JOIN vectors ON {self._fitting} WHERE {condition}"
            entries, chunks = db.execute(query, parameters).fetchone()
            days = by("date(created, 'unixepoch')")
            return Counts(entries, int(chunks), by("category"), by("collection"), by("agent_id"), days)

    def nodes(self, filters: Filters, limit: int) -> list[Node]:
        from fleetbrain.retrieval.vectors import centroid, unpack

        condition, parameters = where(filters)
        query = f"""SELECT cards.entry_id, title, collection, id, aliases, links, chunks, matrix
                    FROM cards LEFT JOIN vectors ON {self._fitting} AND prose WHERE {condition} LIMIT ?"""
        with self._database.read() as db:
            return [
                Node(entry_id, title, collection, name, json.loads(aliases), json.loads(links), vector)
                for entry_id, title, collection, name, aliases, links, count, matrix in db.execute(
                    query, (*parameters, limit)
                )
                for vector in [centroid(unpack(matrix, count)) if count else None]
            ]

    def versions(self) -> dict[str, int]:
        excused = "0" if self._staged else "entry_id IN pending"
        query = f"""SELECT entry_id, iif({_HAS_KEYWORDS} AND ({excused} OR {self._has_vectors}), version, -1)
                    FROM cards WHERE NOT deleted"""
        with self._database.read() as db:
            return dict(db.execute(query))

    def shred(self, entry_id: str) -> None:
        """The Store's `shred` rewrites the whole file, this index included."""

    def beside(self, model: str, dimensions: int) -> SqliteIndex:
        with self._database.write() as db:
            for statement in INDEX_TABLES:
                db.execute(statement)
            db.execute("DELETE FROM terms WHERE rowid NOT IN (SELECT row FROM cards)")
            db.execute("INSERT INTO terms (terms) VALUES ('rebuild')")
        made_by = {"model": model, "dimensions": dimensions, "chunking": chunking.VERSION}
        return SqliteIndex(self._database, {"generation": int.from_bytes(os.urandom(6)), **made_by})

    def activate(self) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM meta WHERE name NOT GLOB 'terms_*'")
            db.executemany("INSERT INTO meta VALUES (?, ?)", (self._staged or {}).items())
            db.execute(f"DELETE FROM vectors WHERE generation != {self._generation}")
            db.execute("DELETE FROM pending")
            db.execute(f"INSERT INTO pending SELECT entry_id FROM cards WHERE NOT deleted AND NOT {self._has_vectors}")

    @property
    def _has_vectors(self) -> str:
        return f"EXISTS (SELECT 1 FROM vectors WHERE {self._fitting})"

    @cached_property
    def _searcher(self) -> Searcher:
        from fleetbrain.backends.sqlite.searcher import Searcher

        return Searcher(self._database)

    def _meta(self) -> dict[str, object]:
        with self._database.read() as db:
            return self._staged or dict(db.execute("SELECT name, value FROM meta"))

    def _adopt(self, db: sqlite3.Connection, model: str, dimensions: int) -> None:
        """The first vectors name the index's model; no others get in."""
        made_by = {"model": model, "dimensions": dimensions, "chunking": chunking.VERSION}
        if not self._staged:
            db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", made_by.items())
        meta = self._meta()
        if (meta["model"], meta["dimensions"]) != (model, dimensions):
            raise other_model(str(meta["model"]), model)

    def _write_vectors(self, db: sqlite3.Connection, entry: Entry, chunks: Sequence[Chunk]) -> None:
        import numpy as np

        from fleetbrain.backends.sqlite.vector_index import SPAN
        from fleetbrain.retrieval.vectors import pack

        spans = np.array([(chunk.start, chunk.end) for chunk in chunks], SPAN).tobytes()
        digests, matrix = " ".join(chunk.digest for chunk in chunks), pack(np.array([chunk.vector for chunk in chunks]))
        db.execute(
            f"REPLACE INTO vectors VALUES (NULL, ?, {self._generation}, ?, ?, ?, ?, ?)",
            (entry.entry_id, embedded_digest(entry), len(chunks), spans, digests, matrix),
        )
        if not self._staged:
            db.execute("DELETE FROM pending WHERE entry_id = ?", (entry.entry_id,))


_HAS_KEYWORDS = """EXISTS (SELECT 1 FROM terms WHERE rowid = cards.row)
                   AND EXISTS (SELECT 1 FROM facets WHERE facets.row = cards.row)"""


def _recorded_version(db: sqlite3.Connection, entry_id: str) -> int:
    row = db.execute("SELECT json_extract(body, '$.version') FROM documents WHERE key = ?", (ENTRIES + entry_id,))
    return int((row.fetchone() or [0])[0] or 0)


def _holds(db: sqlite3.Connection, entry: Entry) -> bool:
    query = f"SELECT 1 FROM cards WHERE entry_id = ? AND version = ? AND (deleted OR {_HAS_KEYWORDS})"
    return db.execute(query, (entry.entry_id, entry.version)).fetchone() is not None
