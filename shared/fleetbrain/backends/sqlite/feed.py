"""The embedded home's feed. Its index tables number their rows as they are written, so there is nothing to add."""

import sqlite3
from collections.abc import Callable, Sequence

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.keyword_writer import LIVE_GENERATION, write_keywords
from fleetbrain.core.entry import Entry
from fleetbrain.core.feed import Position, Step
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.ports import Chunk, Embedder
from fleetbrain.indexing.fields import IndexedFields, embedded_digest

_ROWS = 1_000
_WITNESS = """SELECT entry_id, version, json_extract(body, '$.written_at') FROM cards
              JOIN documents ON key = 'entries/' || entry_id ORDER BY row DESC LIMIT 1"""


class SqliteFeed:
    """A position also names the latest write that was made then, as a witness.

    A file that is put back from a backup hands out the same row numbers again, but does not have that write.
    """

    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database = database
        self._ledger = ledger

    def generation(self) -> str:
        with self._database.read() as db:
            return str(db.execute(f"SELECT {LIVE_GENERATION}").fetchone()[0])

    def head(self) -> Position:
        with self._database.read() as db:
            row, seq = _last_numbers(db)
            return {"row": row, "seq": seq, "witness": list(db.execute(_WITNESS).fetchone() or ())}

    def after(self, position: Position) -> Step | None:
        with self._database.read() as db:
            head = self.head()
            match position:
                case {"row": int(row), "seq": int(seq), "witness": list(witness)}:
                    if not (0 <= row <= head["row"] and 0 <= seq <= head["seq"] and self._has_seen(witness)):
                        return None
                case _:
                    return None
            cards = db.execute(
                "SELECT row, entry_id FROM cards WHERE row > ? ORDER BY 1 LIMIT ?", (row, _ROWS)
            ).fetchall()
            vectors = db.execute(
                "SELECT seq, entry_id FROM vectors WHERE seq > ? ORDER BY 1 LIMIT ?", (seq, _ROWS)
            ).fetchall()
        reached = {name: rows[-1][0] for name, rows in (("row", cards), ("seq", vectors)) if len(rows) == _ROWS}
        return Step([entry_id for _, entry_id in (*cards, *vectors)], head | reached, bool(reached))

    def append(self, entry_ids: Sequence[str]) -> None:
        with self._database.write() as db:
            for entry in self._ledger.get_many(entry_ids):
                write_keywords(db, entry, IndexedFields.of(entry))

    def chunks(self, entries: Sequence[Entry], embedder: Callable[[], Embedder]) -> list[list[Chunk]]:
        from fleetbrain.backends.sqlite.vector_index import chunks_of

        query = f"""SELECT spans, digests, matrix FROM vectors
                    WHERE entry_id = ? AND embedded = ? AND generation = {LIVE_GENERATION}"""
        with self._database.read() as db:
            rows = [db.execute(query, (entry.entry_id, embedded_digest(entry))).fetchone() for entry in entries]
        return [chunks_of(*row) if row else [] for row in rows]

    def _has_seen(self, witness: list[object]) -> bool:
        match witness:
            case [str(entry_id), int(number), written_at]:
                entry = self._ledger.get(entry_id)
                if entry and entry.purged:  # Its history is gone.
                    return entry.version >= number
                version = entry and self._ledger.version(entry, number)
                return version is not None and version.written_at == written_at
        return not witness


def _last_numbers(db: sqlite3.Connection) -> tuple[int, int]:
    numbers = dict(db.execute("SELECT name, seq FROM sqlite_sequence"))
    return numbers.get("cards", 0), numbers.get("vectors", 0)
