"""Fetches candidates from the in-memory side of the index, which follows the file without reloading it."""

import sqlite3
import threading

import numpy as np
from numpy.typing import NDArray

from fleetbrain.backends.embedded.database import Database
from fleetbrain.backends.embedded.matrix import Closeness, Matrix
from fleetbrain.backends.embedded.roster import Postings, Roster, Slots
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.ports import Floats, Pool, Probe


class Searcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._roster = Roster()
        self._matrix: Matrix | None = None

    def candidates(self, probe: Probe) -> Pool:
        # The snapshot is taken inside the lock, so memory never has to go back to an older one.
        with self._lock, self._database.read() as db:
            matrix = self._catch_up(db, probe)
            roster = self._roster
            admitted = roster.admitted(db, probe)
            postings = [roster.postings(db, term) for term in probe.terms]
            bm25 = roster.bm25(postings)
            titled = roster.select(db, "SELECT row FROM facets WHERE facet = ?", (probe.title,))
            titled = titled[admitted[titled]][-probe.size :]
            found = [titled, _best_by_keyword(bm25 * admitted, postings[: probe.core], probe.size)]
            if matrix and probe.vector is not None:
                slots = _union(*found, matrix.nearest(probe.vector, admitted, probe.size))
                closeness = matrix.closeness(probe.vector, slots)
            else:
                slots = _union(*found)
                nothing = np.zeros(len(slots), np.float32)
                closeness = Closeness(nothing, [(0, 0)] * len(slots), np.zeros((len(slots), 0), np.float32))
            return Pool(
                entry_ids=[roster.entry_ids[slot] for slot in slots.tolist()],
                titled=_among(slots, np.sort(titled)),
                bm25=bm25[slots],
                held=np.array([_among(slots, each.slots) for each in postings], bool).reshape(
                    len(postings), len(slots)
                ),
                frequencies=[len(each.slots) for each in postings],
                total=roster.total,
                cosine=closeness.cosine,
                spans=closeness.spans,
                centroids=closeness.centroids,
            )

    def _catch_up(self, db: sqlite3.Connection, probe: Probe) -> Matrix | None:
        meta = dict(db.execute("SELECT name, value FROM meta"))
        if meta["generation"] != self._generation or self._roster.wasteful:
            self._roster, self._matrix = Roster(), None
        self._generation = None  # If reading is interrupted, the next search starts afresh.
        self._roster.catch_up(db)
        if probe.vector is not None and "dimensions" in meta:
            self._matrix = self._matrix or Matrix(meta["dimensions"])
            self._matrix.catch_up(db, self._roster, meta["generation"])
        self._generation = meta["generation"]
        if probe.vector is not None and probe.model != meta.get("model", probe.model):
            raise Unavailable(f"the index has just switched to the model {meta['model']}; search again")
        return self._matrix


def _best_by_keyword(bm25: Floats, core: list[Postings], size: int) -> Slots:
    slots = np.flatnonzero(bm25 > 0)
    if len(slots) <= size:
        return slots
    full = min((postings.slots for postings in core), key=len, default=slots[:0])
    for postings in core:
        full = full[_among(full, postings.slots)]
    bm25[full] += bm25.max() * (bm25[full] > 0)
    return slots[np.argpartition(-bm25[slots], size)[:size]]


def _union(*parts: Slots) -> Slots:
    return np.array(sorted(set(np.concatenate(parts).tolist())), np.intp)


def _among(slots: Slots, ascending: Slots) -> NDArray[np.bool_]:
    if not len(ascending):
        return np.zeros(len(slots), bool)
    among: NDArray[np.bool_] = ascending.take(ascending.searchsorted(slots), mode="clip") == slots
    return among
