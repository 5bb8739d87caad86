"""Fetches candidates from the in-memory side of the index, which follows the file without reloading it."""

import sqlite3
import threading

import numpy as np
from numpy.typing import NDArray

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.keyword_index import KeywordIndex, Postings, Slots
from fleetbrain.backends.sqlite.vector_index import Closeness, VectorIndex
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.ports import CandidateQuery, Candidates, Floats


class Searcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._keywords = KeywordIndex()
        self._vectors: VectorIndex | None = None

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        # The snapshot is taken inside the lock, so memory never has to go back to an older one.
        with self._lock, self._database.read() as db:
            vectors = self._catch_up(db, wanted)
            keywords = self._keywords
            admitted = keywords.admitted(db, wanted)
            postings = [keywords.postings(db, term) for term in wanted.terms]
            bm25 = keywords.bm25(postings)
            titled = keywords.select(db, "SELECT row FROM facets WHERE facet = ?", (wanted.title,))
            titled = titled[admitted[titled]][-wanted.size :]
            found = [titled, _best_by_keyword(bm25 * admitted, postings[: wanted.core], wanted.size)]
            if vectors and wanted.vector is not None:
                slots = _union(*found, vectors.nearest(wanted.vector, admitted, wanted.size))
                closeness = vectors.closeness(wanted.vector, slots)
            else:
                slots = _union(*found)
                nothing = np.zeros(len(slots), np.float32)
                closeness = Closeness(nothing, [(0, 0)] * len(slots), np.zeros((len(slots), 0), np.float32))
            return Candidates(
                entry_ids=[keywords.entry_ids[slot] for slot in slots.tolist()],
                titled=_among(slots, np.sort(titled)),
                bm25=bm25[slots],
                held=np.array([_among(slots, each.slots) for each in postings], bool).reshape(
                    len(postings), len(slots)
                ),
                frequencies=[len(each.slots) for each in postings],
                total=keywords.total,
                cosine=closeness.cosine,
                spans=closeness.spans,
                centroids=closeness.centroids,
            )

    def _catch_up(self, db: sqlite3.Connection, wanted: CandidateQuery) -> VectorIndex | None:
        meta = dict(db.execute("SELECT name, value FROM meta"))
        if meta["generation"] != self._generation or self._keywords.wasteful:
            self._keywords, self._vectors = KeywordIndex(), None
        self._generation = None  # If reading is interrupted, the next search starts afresh.
        self._keywords.catch_up(db)
        if wanted.vector is not None and "dimensions" in meta:
            self._vectors = self._vectors or VectorIndex(meta["dimensions"])
            self._vectors.catch_up(db, self._keywords, meta["generation"])
        self._generation = meta["generation"]
        if wanted.vector is not None and wanted.model != meta.get("model", wanted.model):
            raise Unavailable(f"the index has just switched to the model {meta['model']}; search again")
        return self._vectors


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
