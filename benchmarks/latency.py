"""Warm hybrid search beside LanceDB's, on the same chunks and vectors. Neither time includes embedding the query."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import lancedb
import numpy as np
import pyarrow
from lancedb.index import FTS, HnswSq, IvfFlat, IvfPq

from benchmarks.brains import CALLER, open_services, stored_chunks
from benchmarks.metrics import DEPTH, mean
from benchmarks.report import options, percentiles, print_machine, seconds, table
from benchmarks.scale import Replay, brain_of, questions
from fleetbrain import Brain
from fleetbrain.core.documents import batched
from fleetbrain.core.ports import Floats
from fleetbrain.services import Services

_WARM_UP = 300
_TIMED = 500
_QUESTIONS_IN_A_TURN = 50
_WRITES = 100
_CHECKED = 200
_NEEDLES = 20
_MOST_SCANNED = 20_000  # Beyond this, LanceDB without an index is far slower than with one.
_LANCE_INDEXES = {"no vector index": None, "IVF flat": IvfFlat, "IVF PQ": IvfPq, "HNSW SQ": HnswSq}


class Chunks(NamedTuple):
    owners: list[str]
    texts: list[str]
    vectors: Floats


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000])
    given = parser.parse_args()
    asked, embedder = questions(given.data), Replay(given.work)
    for text in asked:
        embedder.query_vector(text)
    print_machine()
    for size in given.chunks:
        path = brain_of(size, given.data, given.work)
        table(
            [f"{size:,} chunks", "p50 ms", "p95 ms", "share of the exact top ten"], list(compare(path, asked, embedder))
        )


def compare(path: Path, asked: Sequence[str], embedder: Replay) -> Iterator[list[object]]:
    """No question is timed twice on one engine, or after it was used to warm it."""
    with closing(open_services(path, embedder)) as services:
        brain, chunks = Brain(services, CALLER), all_chunks(services)
        tables = {
            name: _lance_table(path.with_suffix(".lancedb"), name, chunks)
            for name, index in _LANCE_INDEXES.items()
            if index or len(chunks.owners) <= _MOST_SCANNED
        }
        peers = [partial(_lance_hybrid, lance, embedder) for lance in tables.values()]
        ours, *theirs = warm_times([brain.search_brain, *peers], asked)
        yield ["fleetbrain", *shown(ours), recall(brain, chunks, asked, embedder)]
    for (name, lance), times in zip(tables.items(), theirs, strict=True):
        yield [f"LanceDB, {name}", *shown(times), _lance_recall(lance, chunks, asked[:_CHECKED], embedder)]
    ratios = ours / np.min(theirs, axis=0)
    yield ["**fleetbrain / LanceDB at its fastest**", *(f"**{each:.2f}**" for each in ratios), ""]
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        copy = Path(shutil.copy(path, scratch))
        with closing(open_services(copy, embedder)) as services, closing(open_services(copy, embedder)) as other:
            warm, written = _around_writes(Brain(services, CALLER), Brain(other, CALLER), asked)
            needles = _needles(Brain(services, CALLER), asked)
    yield ["fleetbrain right after another client's write / warm", *(f"{each:.2f}" for each in written / warm), ""]
    yield ["fleetbrain finds a rare code in a long note, at the default threshold", "", "", needles]


def warm_times(engines: Sequence[Callable[[str], object]], asked: Sequence[str]) -> list[Floats]:
    """They take turns, since a machine's speed can drift by more than the engines differ."""
    times: list[list[float]] = [[] for _ in engines]
    for turn in batched(asked[: _WARM_UP + _TIMED], _QUESTIONS_IN_A_TURN):
        for search, own in zip(engines, times, strict=True):
            own += (seconds(search, text) for text in turn)
    return [percentiles(own[min(_WARM_UP, len(own) // 2) :]) for own in times]


def shown(times: Floats) -> list[str]:
    return [f"{each:.1f}" for each in times]


def _around_writes(brain: Brain, writer: Brain, asked: Sequence[str]) -> tuple[Floats, Floats]:
    """The same questions, each without and with a write before it."""
    warm, written = [], []
    for text, other in pairwise(asked[: _WRITES + 1]):
        brain.search_brain(text)
        brain.search_brain(other)
        warm.append(seconds(brain.search_brain, text))
        writer.ingest_fragment(f"Someone asked: {other}")
        written.append(seconds(brain.search_brain, text))
    return percentiles(warm), percentiles(written)


def _needles(brain: Brain, asked: Sequence[str]) -> float:
    """Each code is buried in a long note, then asked for alone and inside a question that many other entries match."""
    found = []
    for number, text in enumerate(asked[:_NEEDLES]):
        code = f"E{7_000 + number}X"
        note = brain.ingest_fragment(f"{'The minutes were read and approved. ' * 100}It said {code}.").entry_id
        for query in (code, f"{text[:200]} {code}"):
            found.append(note in [hit.entry_id for hit in brain.search_brain(query, limit=3)])
    return mean(found)


def all_chunks(services: Services) -> Chunks:
    rows = [
        (entry.entry_id, entry.content[chunk.start : chunk.end], chunk.vector)
        for entry, chunks in stored_chunks(services)
        for chunk in chunks
    ]
    owners, texts, matrix = zip(*rows, strict=True)
    return Chunks(list(owners), list(texts), np.array(matrix))


def recall(brain: Brain, chunks: Chunks, asked: Sequence[str], embedder: Replay) -> float:
    """Of the vector side alone, against a full scan: keywords could hide what it misses."""

    def share(text: str) -> float:
        nearest = np.argsort(-(chunks.vectors @ embedder.query_vector(text)))[:1_000]
        exact = list(dict.fromkeys(chunks.owners[at] for at in nearest))[:DEPTH]
        found = brain.search_brain(text, mode="semantic", threshold=0, limit=100)
        return len({hit.entry_id for hit in found}.intersection(exact)) / DEPTH

    return mean(map(share, asked[:_CHECKED]))


def _lance_table(folder: Path, name: str, chunks: Chunks) -> lancedb.Table:
    """Built once, and kept beside the brain."""
    place = folder / name.replace(" ", "-")
    if not (place / "done").exists():
        vectors = pyarrow.FixedSizeListArray.from_arrays(chunks.vectors.ravel(), chunks.vectors.shape[1])
        columns = {"row": range(len(vectors)), "entry_id": chunks.owners, "text": chunks.texts, "vector": vectors}
        lance = lancedb.connect(place).create_table("chunks", pyarrow.table(columns), mode="overwrite")
        lance.create_index("text", config=FTS())
        if index := _LANCE_INDEXES[name]:
            lance.create_index("vector", config=index(distance_type="dot"))
        (place / "done").touch()
    return lancedb.connect(place).open_table("chunks")


def _lance_hybrid(lance: lancedb.Table, embedder: Replay, text: str) -> object:
    search = lance.search(query_type="hybrid").vector(embedder.query_vector(text)).text(text).distance_type("dot")
    return search.select(["entry_id", "text"]).limit(DEPTH).to_arrow()


def _lance_recall(lance: lancedb.Table, chunks: Chunks, asked: Sequence[str], embedder: Replay) -> float:
    def share(vector: Floats) -> float:
        found = lance.search(vector).distance_type("dot").select(["row", "_distance"]).limit(DEPTH).to_arrow()["row"]
        return len(np.intersect1d(found, np.argsort(-(chunks.vectors @ vector))[:DEPTH])) / DEPTH

    return mean(share(embedder.query_vector(text)) for text in asked)


if __name__ == "__main__":
    main()
