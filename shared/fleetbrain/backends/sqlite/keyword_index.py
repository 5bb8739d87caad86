"""The `cards` table in memory, with BM25 over FTS5's postings. Entries are known by their slot: a dense number."""

import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetbrain.backends.sqlite.filter_sql import where
from fleetbrain.backends.sqlite.growing_array import GrowingArray
from fleetbrain.core.ports import CandidateQuery, Floats
from fleetbrain.retrieval.bm25 import idf, saturation

Slots = NDArray[np.intp]

_CACHED_POSTINGS = 3_000_000  # 12 bytes each
_CACHED_TERMS = 20_000
_FOLLOWED_ROWS = 200


class Postings(NamedTuple):
    slots: Slots
    """Ascending."""
    counts: Floats


class KeywordIndex:
    def __init__(self) -> None:
        self.entry_ids: list[str] = []
        self.total = 0
        self._slot_of: dict[str, int] = {}
        self._rows = GrowingArray(np.int64)
        self._lengths = GrowingArray(np.float32)
        self._active_until = GrowingArray(np.float64)
        self._live = GrowingArray(np.bool_)
        self._total_length = 0
        self._postings: dict[str, Postings] = {}
        self._cached = 0

    @property
    def wasteful(self) -> bool:
        """Whether most slots are of replaced rows, so that loading afresh would pay."""
        return len(self.entry_ids) > 2 * len(self._slot_of) + 1_000

    def catch_up(self, db: sqlite3.Connection) -> None:
        """Read the rows that were written since the last call, by any process."""
        last = int(self._rows.values[-1]) if self.entry_ids else 0
        query = "SELECT row, entry_id, length, active_until, NOT deleted FROM cards WHERE row > ? ORDER BY row"
        if not (new := db.execute(query, (last,)).fetchall()):
            return
        rows, entry_ids, lengths, active_until, live = zip(*new, strict=True)
        for slot in (self._slot_of[entry_id] for entry_id in entry_ids if entry_id in self._slot_of):
            self.total -= int(self._live.values[slot])
            self._total_length -= int(self._lengths.values[slot])
            self._live.values[slot] = False
        self._slot_of.update(zip(entry_ids, range(len(self.entry_ids), len(self.entry_ids) + len(new)), strict=True))
        self.entry_ids += entry_ids
        self._rows.extend(rows)
        self._lengths.extend(lengths)
        self._active_until.extend(active_until)
        self._live.extend(live)
        self.total += sum(live)
        self._total_length += sum(lengths)
        if len(new) > _FOLLOWED_ROWS:
            self._forget_postings()
        elif self._postings:
            self._extend_postings(db, last)

    def slots(self, rows: Any) -> Slots:
        found: Slots = np.searchsorted(self._rows.values, rows)
        return found

    def select(self, db: sqlite3.Connection, query: str, parameters: Sequence[object]) -> Slots:
        """The slots of the rows that `query` selects as `row`. One long string crosses faster than many rows."""
        (joined,) = db.execute(f"SELECT group_concat(row, ' ') FROM ({query})", parameters).fetchone()
        return self.slots(np.fromstring(joined or "", dtype=np.int64, sep=" "))

    def admitted(self, db: sqlite3.Connection, wanted: CandidateQuery) -> NDArray[np.bool_]:
        """For each slot, whether its entry passes the query's filters and operators."""
        admitted: NDArray[np.bool_] = self._live.values.copy()
        if wanted.filters.narrows:
            condition, parameters = where(wanted.filters)
            admitted &= self._mask(self.select(db, f"SELECT row FROM cards WHERE {condition}", parameters))
        elif not wanted.filters.include_inactive:
            admitted &= self._active_until.values > time.time()
        for phrase in wanted.phrases:
            admitted &= self._holding(db, phrase)
        for phrase in wanted.excluded:
            admitted &= ~self._holding(db, phrase)
        return admitted

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        """The live entries that hold `term`."""
        if term not in self._postings:
            if self._cached > _CACHED_POSTINGS or len(self._postings) > _CACHED_TERMS:
                self._forget_postings()
            occurrences = self.select(db, "SELECT doc AS row FROM occurrences WHERE term = ?", (term,))
            slots, counts = np.unique(occurrences, return_counts=True)
            self._postings[term] = Postings(slots, counts.astype(np.float32))
            self._cached += len(slots)
        postings = self._postings[term]
        if not (live := self._live.values[postings.slots]).all():
            postings = self._postings[term] = Postings(postings.slots[live], postings.counts[live])
        return postings

    def bm25(self, postings: Sequence[Postings]) -> Floats:
        """For each slot."""
        scores = np.zeros(len(self.entry_ids), np.float32)
        mean_length = max(self._total_length, 1) / max(self.total, 1)
        for slots, counts in postings:
            scores[slots] += idf(len(slots), self.total) * saturation(counts, self._lengths.values[slots], mean_length)
        return scores

    def _holding(self, db: sqlite3.Connection, phrase: str) -> NDArray[np.bool_]:
        # Analysed terms hold no quotation mark, so nothing in them can be read as FTS5 syntax.
        return self._mask(self.select(db, "SELECT rowid AS row FROM terms WHERE terms MATCH ?", (f'"{phrase}"',)))

    def _mask(self, slots: Slots) -> NDArray[np.bool_]:
        mask = np.zeros(len(self.entry_ids), bool)
        mask[slots] = True
        return mask

    def _extend_postings(self, db: sqlite3.Connection, after: int) -> None:
        for row, text in db.execute("SELECT rowid, text FROM terms WHERE rowid > ? ORDER BY rowid", (after,)):
            slot = self.slots([row])
            for term, count in Counter(filter(self._postings.__contains__, text.split(" "))).items():
                slots, counts = self._postings[term]
                self._postings[term] = Postings(np.concatenate((slots, slot)), np.append(counts, np.float32(count)))
                self._cached += 1

    def _forget_postings(self) -> None:
        self._postings.clear()
        self._cached = 0
