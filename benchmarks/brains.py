"""Brains for benchmarks. Each text is embedded once and kept on disk, since embedding is most of a run."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.datasets import Corpus
from fleetbrain import environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Chunk, Embedder, Floats, Tokens
from fleetbrain.core.settings import Settings
from fleetbrain.indexing.chunking import passages
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources

CALLER = Caller("benchmark", "benchmark")


class CachedEmbedder:
    """The real model's vectors, by model and text."""

    def __init__(self, work: Path, name: str = DEFAULT_MODEL) -> None:
        self.name = name
        self._model = load_embedder(name, environment.model_cache())
        self._db = sqlite3.connect(work / "vectors.db", timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")

    @property
    def max_tokens(self) -> int:
        return self._model.max_tokens

    def token_starts(self, text: str) -> list[int]:
        return self._model.token_starts(text)

    def known_tokens(self, text: str) -> list[str]:
        return self._model.known_tokens(text)

    def read(self, text: str) -> Tokens:
        return self._model.read(text)

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._cached("passage", texts, self._model.embed)

    def embed_query(self, text: str) -> Floats:
        return self._cached("query", [text], lambda new: map(self._model.embed_query, new))[0]

    def _cached(self, role: str, texts: Sequence[str], make: Callable[[list[str]], Iterable[Floats]]) -> Floats:
        keys = {text: digest(self.name, role, text) for text in texts}
        query = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
        known = dict(self._db.execute(query, (json.dumps(list(keys.values())),)))
        if new := [text for text, key in keys.items() if key not in known]:
            made = {keys[text]: vector.tobytes() for text, vector in zip(new, make(new), strict=True)}
            with self._db:
                self._db.executemany("REPLACE INTO vectors VALUES (?, ?)", made.items())
            known |= made
        return np.array([np.frombuffer(known[keys[text]], np.float32) for text in texts])


def open_services(path: Path, embedder: Embedder) -> Services:
    """Without gap recording, which would turn every miss into a write."""
    backend = SqliteBackend(str(path))
    Settings.change(backend.store, {"record_gaps": False})
    return Services(backend, lambda _: embedder, embedder.name)


def labelled_brain(corpus: Corpus, embedder: Embedder, folder: Path) -> Services:
    services = open_services(folder / f"{corpus.name}.db", embedder)
    index_records(services, corpus.documents, folder / f"{corpus.name}.jsonl")
    return services


def stored_chunks(services: Services) -> Iterator[tuple[Entry, list[Chunk]]]:
    """Every entry with the vectors that the brain has for it, to load another engine with."""
    for batch in batched(services.index.versions(), 500):
        for entry in services.ledger.get_many(batch):
            vectors = services.index.vectors([entry.entry_id])
            named = (
                (start, end, digest(text)[:16]) for start, end, text in passages(entry, services.indexer.embedder())
            )
            yield entry, [Chunk(start, end, name, vectors[name]) for start, end, name in named]


def index_records(services: Services, records: Iterable[Mapping[str, object]], source: Path) -> None:
    """As `fleetbrain index SOURCE` does, after writing the records there."""
    with source.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)
    index_path(services, source)


def index_path(services: Services, source: Path) -> None:
    report = index_sources(services, CALLER, [LocalSource(source, IndexOptions(prune=True))])
    if services.index.pending(1):
        raise SystemExit(f"{source} was not embedded in full: {report.warnings[-1]}")
