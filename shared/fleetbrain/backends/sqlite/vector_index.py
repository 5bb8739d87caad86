"""The `vectors` table in memory, and nearest-neighbour search over it.

A small brain is searched exactly. In a large one, a pass over one bit for each dimension makes a shortlist, and
that is scored exactly. Unlike a graph index this needs no building, takes any filter, and grows by appending.
"""

import sqlite3
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetbrain.backends.sqlite.growing_array import GrowingArray
from fleetbrain.backends.sqlite.keyword_index import KeywordIndex, Slots
from fleetbrain.core.ports import Chunk, Floats
from fleetbrain.retrieval.vectors import SCALE, STORED, unit, unpack

SPAN = np.dtype("<i4")

_SHORTEST_SHORTLIST = 1_500
_SHORTLIST_SHARE = 50
_FEW_CHUNKS = 4
_FAR = 30_000
_BLOCK = 256  # rows converted to floats at once: few enough to stay in the processor's cache


class Closeness(NamedTuple):
    cosine: Floats
    spans: list[tuple[int, int]]
    centroids: Floats


def chunks_of(spans: bytes, digests: str, matrix: bytes) -> list[Chunk]:
    """Those of one row of the table."""
    bounds, names = np.frombuffer(spans, SPAN).reshape(-1, 2).tolist(), digests.split()
    return [
        Chunk(start, end, name, vector)
        for (start, end), name, vector in zip(bounds, names, unpack(matrix, len(names)), strict=True)
    ]


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self._vectors = GrowingArray(STORED, dimensions)
        self._spans = GrowingArray(SPAN, 2)
        self._owners = GrowingArray(np.intp)
        self._bits = [GrowingArray(np.uint64) for _ in range(-(-dimensions // 64))]
        self._centre = np.zeros(dimensions, STORED)
        self._centred_on = 0
        self._first = GrowingArray(np.intp)  # by slot
        self._count = GrowingArray(np.intp)  # by slot
        self._seq = 0

    def catch_up(self, db: sqlite3.Connection, keywords: KeywordIndex, generation: int) -> None:
        for column in (self._first, self._count):
            column.extend(np.zeros(len(keywords.entry_ids) - len(column), np.intp))
        if not self._seq:
            self._vectors.reserve(db.execute("SELECT coalesce(sum(chunks), 0) FROM vectors").fetchone()[0])
        cursor = db.execute(
            """SELECT seq, row, chunks, spans, matrix FROM vectors CROSS JOIN cards USING (entry_id, embedded)
               WHERE seq > ? AND generation = ? ORDER BY seq""",
            (self._seq, generation),
        )
        while batch := cursor.fetchmany(256):
            seqs, rows, counts, spans, matrices = zip(*batch, strict=True)
            slots = keywords.slots(rows)
            self._first.values[slots] = len(self._owners) + np.cumsum(counts) - counts
            self._count.values[slots] = counts
            self._owners.extend(np.repeat(slots, counts))
            self._spans.extend(np.frombuffer(b"".join(spans), SPAN).reshape(-1, 2))
            self._vectors.extend(np.frombuffer(b"".join(matrices), STORED).reshape(sum(counts), -1))
            self._seq = seqs[-1]
        self._sketch()

    def nearest(self, vector: Floats, admitted: NDArray[np.bool_], size: int) -> Slots:
        """The `size` admitted entries with the nearest chunks."""
        owners = self._owners.values
        allowed = admitted.take(owners)
        available = int(np.count_nonzero(allowed))
        wanted = max(_SHORTEST_SHORTLIST, available // _SHORTLIST_SHARE, 4 * size)
        distances = self._distances(vector, allowed) if available > wanted else None
        while True:
            if distances is None or wanted >= available:
                chunks = np.flatnonzero(allowed)
            else:
                chunks = np.flatnonzero(distances <= _nth_smallest(distances, wanted))
            slots = _first_distinct(owners[chunks[np.argsort(-self._cosines(chunks, vector))]], size)
            if len(slots) == size or len(chunks) == available:
                return slots
            wanted *= 4  # A few long entries filled the shortlist.

    def closeness(self, vector: Floats, slots: Slots) -> Closeness:
        """Exactly, for each of these entries."""
        cosine, spans = np.zeros(len(slots), np.float32), np.zeros((len(slots), 2), SPAN)
        centroids = np.zeros((len(slots), len(vector)), np.float32)
        if (filled := np.flatnonzero(self._count.values[slots])).size:
            counts, firsts = self._count.values[slots[filled]], self._first.values[slots[filled]]
            starts = np.cumsum(counts) - counts
            chunks = np.repeat(firsts - starts, counts) + np.arange(counts.sum())
            cosines = self._cosines(chunks, vector)
            best = np.lexsort((-cosines, np.repeat(filled, counts)))[starts]
            cosine[filled], spans[filled] = cosines[best], self._spans.values[chunks[best]]
            centroids[filled] = self._vectors.values[firsts]
            # Most entries are short, so their chunks are added a layer at a time. A long one gets a sum of its own.
            for layer in range(1, _FEW_CHUNKS):
                some = (counts > layer) & (counts <= _FEW_CHUNKS)
                centroids[filled[some]] += self._vectors.values[firsts[some] + layer]
            long = counts > _FEW_CHUNKS
            for at, first, count in zip(*(part[long].tolist() for part in (filled, firsts, counts)), strict=True):
                centroids[at] = self._vectors.values[first : first + count].sum(axis=0, dtype=np.float32)
        return Closeness(cosine, [(start, end) for start, end in spans.tolist()], unit(centroids))

    def _cosines(self, chunks: Slots, vector: Floats) -> Floats:
        cosines, scaled = np.empty(len(chunks), np.float32), vector / np.float32(SCALE)
        for at in range(0, len(chunks), _BLOCK):
            block = self._vectors.values.take(chunks[at : at + _BLOCK], axis=0)
            cosines[at : at + _BLOCK] = block.astype(np.float32) @ scaled
        return cosines

    def _distances(self, vector: Floats, allowed: NDArray[np.bool_]) -> NDArray[np.uint16]:
        """Hamming distances; as far as can be for chunks that are not allowed."""
        distances, differing = ~allowed * np.uint16(_FAR), np.empty(len(allowed), np.uint64)
        for column, word in zip(self._bits, self._signs((vector * SCALE)[None, :])[0], strict=True):
            distances += np.bitwise_count(np.bitwise_xor(column.values, word, out=differing))
        return distances

    def _sketch(self) -> None:
        """Keep the bits in step with the vectors. Bits are taken around the mean, where they tell most."""
        vectors = self._vectors.values
        if len(vectors) > 2 * self._centred_on:
            self._centre = vectors[:: len(vectors) // 2_000 + 1].mean(axis=0).astype(STORED)
            self._centred_on = len(vectors)
            self._bits = [GrowingArray(np.uint64) for _ in self._bits]
        for at in range(len(self._bits[0]), len(vectors), 8_192):
            for column, words in zip(self._bits, self._signs(vectors[at : at + 8_192]).T, strict=True):
                column.extend(words)

    def _signs(self, vectors: NDArray[np.number]) -> NDArray[np.uint64]:
        signs = np.zeros((len(vectors), 64 * len(self._bits)), bool)
        signs[:, : vectors.shape[1]] = vectors > self._centre
        return np.packbits(signs, axis=1).view(np.uint64)


def _nth_smallest(distances: NDArray[np.uint16], place: int) -> int:
    """By bisection: a dozen comparisons of the whole array take less time than one partition."""
    return bisect_left(range(_FAR), place, key=lambda limit: int(np.count_nonzero(distances <= limit)))


def _first_distinct(slots: Slots, size: int) -> Slots:
    found: dict[int, None] = {}
    for at in range(0, len(slots), size):
        found |= dict.fromkeys(slots[at : at + size].tolist())
        if len(found) >= size:
            break
    return np.array(list(found)[:size], np.intp)
