"""Brains of any size from the labelled sets: once their documents run out, they repeat, with noise in the vectors."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.brains import CachedEmbedder, index_records, open_services
from benchmarks.datasets import load_sets
from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Floats
from fleetbrain.indexing.chunking import passages
from fleetbrain.readers.jsonl import record_of
from fleetbrain.retrieval.query import parse_query
from fleetbrain.retrieval.vectors import unit

_NOISE = 0.5  # A copy's cosine with its original is about 0.9.


class Replay(CachedEmbedder):
    """Adds noise to a passage that it has seen before. It remembers queries, so that no engine's time includes them."""

    def __init__(self, work: Path) -> None:
        super().__init__(work)
        self._seen: set[str] = set()
        self._random = np.random.default_rng(0)
        self.token_starts = cache(super().token_starts)
        self.embed_query = cache(super().embed_query)

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors = super().embed(texts)
        noise = unit(self._random.standard_normal(vectors.shape, np.float32)) * np.float32(_NOISE)
        repeated = np.array([text in self._seen for text in texts])
        self._seen.update(texts)
        return unit(vectors + noise * repeated[:, None])

    def query_vector(self, query: str) -> Floats:
        return self.embed_query(parse_query(query).text)


def questions(data: Path) -> list[str]:
    """Those of every set, each once, in a fixed random order."""
    found = sorted({each.text for parts in load_sets(data).values() for part in parts for each in part.questions})
    random.Random(0).shuffle(found)
    return found


def brain_of(chunks: int, data: Path, work: Path) -> Path:
    """A brain of this many chunks. It is built once, and kept in `work`."""
    path, done = work / f"chunks-{chunks}.db", work / f"chunks-{chunks}.done"
    if not done.exists():
        embedder = Replay(work)
        with closing(open_services(path, embedder)) as services:
            index_records(services, _records(chunks, data, embedder), path.with_suffix(".jsonl"))
        done.touch()
    return path


def _records(chunks: int, data: Path, embedder: Replay) -> Iterator[dict[str, str]]:
    documents = [each for parts in load_sets(data).values() for part in parts for each in part.documents]
    random.Random(0).shuffle(documents)
    sizes: dict[int, int] = {}
    for number in count():
        at = number % len(documents)
        if at not in sizes:
            note = record_of(documents[at], origin="", place="").read()
            entry = Entry(entry_id="", identity="", title=note.title, content=note.content, headings=note.headings)
            sizes[at] = len(passages(entry, embedder))
        yield {**documents[at], "id": str(number)}
        if (chunks := chunks - sizes[at]) <= 0:
            return
