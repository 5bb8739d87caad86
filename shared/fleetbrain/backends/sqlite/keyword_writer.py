"""Writes the keyword side of the index, inside the transaction that writes the record."""

import sqlite3

from fleetbrain.backends.sqlite.term_version import note_checked
from fleetbrain.core.entry import Entry
from fleetbrain.core.limits import dump_json
from fleetbrain.core.times import to_epoch
from fleetbrain.indexing.fields import IndexedFields, embedded_digest

LIVE_GENERATION = "(SELECT value FROM meta WHERE name = 'generation')"


def write_keywords(db: sqlite3.Connection, entry: Entry, fields: IndexedFields) -> None:
    entry_id = entry.entry_id
    for (row,) in db.execute("DELETE FROM cards WHERE entry_id = ? RETURNING row", (entry_id,)).fetchall():
        db.execute("DELETE FROM terms WHERE rowid = ?", (row,))
        db.execute("DELETE FROM facets WHERE row = ?", (row,))
    db.execute("DELETE FROM pending WHERE entry_id = ?", (entry_id,))
    columns = {"entry_id": entry_id, "version": entry.version, "deleted": entry.deleted}
    columns |= {"active_until": entry.active_until} | ({} if entry.deleted else _columns(entry, fields))
    names, marks = ", ".join(columns), ", ".join("?" * len(columns))
    row = db.execute(f"INSERT INTO cards ({names}) VALUES ({marks})", list(columns.values())).lastrowid
    note_checked(db, row)
    if entry.deleted:
        db.execute("DELETE FROM vectors WHERE entry_id = ?", (entry_id,))
        return
    db.execute("INSERT INTO terms (rowid, text) VALUES (?, ?)", (row, " ".join(fields.terms)))
    db.executemany("INSERT INTO facets VALUES (?, ?)", [(facet, row) for facet in fields.facets])
    # Vectors that still fit get a new number, so that running processes attach them to the new row.
    kept = db.execute(
        f"""REPLACE INTO vectors SELECT NULL, entry_id, generation, embedded, chunks, spans, digests, matrix
            FROM vectors WHERE entry_id = ? AND embedded = ? AND generation = {LIVE_GENERATION}""",
        (entry_id, embedded_digest(entry)),
    )
    if not kept.rowcount:
        db.execute("INSERT INTO pending VALUES (?)", (entry_id,))


def _columns(entry: Entry, fields: IndexedFields) -> dict[str, object]:
    return {
        "length": len(fields.terms),
        "created": to_epoch(entry.created_at),
        "embedded": embedded_digest(entry),
        "category": entry.category,
        "collection": entry.collection,
        "agent_id": entry.agent_id,
        "prose": fields.prose,
        "id": entry.id,
        "path": entry.path,
        "title": entry.title,
        "slug": str(entry.metadata.get("slug") or ""),
        "aliases": dump_json(entry.aliases),
        "links": dump_json(entry.links),
    }
