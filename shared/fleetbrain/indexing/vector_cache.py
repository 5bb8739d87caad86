"""Each entry's vectors, kept in the bucket, from where the feed's followers take them.

An edit, a repeated event and a rebuild embed only what is new, and a long entry can be embedded in instalments.
The same document has the entry's high-water mark: the most chunks that an index was ever sent of it.
"""

import base64
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Body, Chunk, Embedder, Floats, Store
from fleetbrain.indexing.chunking import passages
from fleetbrain.indexing.fields import embedded_digest
from fleetbrain.retrieval.vectors import pack, unpack

PREFIX = "vectors/"

_REPLACED = ("model", "digests", "matrix", "embedded", "spans")


def fetch(store: Store, model: str | None, entry_ids: Sequence[str]) -> dict[str, Floats]:
    """By chunk digest."""
    vectors: dict[str, Floats] = {}
    for body, _ in filter(None, store.get_many([PREFIX + entry_id for entry_id in entry_ids])):
        vectors |= _vectors(body, model)
    return vectors


def chunks(
    store: Store, model: str | None, entries: Sequence[Entry], embedder: Callable[[], Embedder]
) -> list[list[Chunk]]:
    """Those of each entry's present text, or none."""
    live = [entry.entry_id for entry in entries if not entry.deleted]
    documents = dict(zip(live, store.get_many([PREFIX + entry_id for entry_id in live]), strict=True))
    found = []
    for entry in entries:
        body, _ = documents.get(entry.entry_id) or ({}, None)
        vectors, spans = _vectors(body, model), []
        if vectors and body.get("embedded") == embedded_digest(entry):
            spans = body["spans"]
        elif vectors and "embedded" not in body:  # Release 1.0.0 did not say where each vector's text is.
            spans = [(each.start, each.end, each.digest) for each in passages(entry, embedder())]
        whole = all(name in vectors for _, _, name in spans)
        found.append([Chunk(start, end, name, vectors[name]) for start, end, name in spans] if whole else [])
    return found


def keep_chunks(store: Store, model: str, entry: Entry, chunks: Sequence[Chunk]) -> None:
    spans = {"embedded": embedded_digest(entry), "spans": [list(each[:3]) for each in chunks]} if chunks else {}
    keep(store, model, entry.entry_id, {each.digest: each.vector for each in chunks}, spans)


def keep(store: Store, model: str, entry_id: str, vectors: Mapping[str, Floats], spans: Body | None = None) -> None:
    """Keep just these vectors. The mark never falls, so races cannot hurt it."""
    kept: Body = {}
    if vectors:
        matrix = base64.b64encode(pack(np.array(list(vectors.values())))).decode()
        kept = {"model": model, "digests": list(vectors), "matrix": matrix, **(spans or {})}

    def edit(body: Body) -> Body:
        if not (body or kept):
            return {}
        others = {name: value for name, value in body.items() if name not in _REPLACED}
        return {**others, **kept, "most_chunks": max(len(kept.get("spans", ())), body.get("most_chunks", 0))}

    amend(store, PREFIX + entry_id, edit)


def most_chunks(store: Store, entry_id: str) -> int:
    document = store.get(PREFIX + entry_id)
    return int(document.body["most_chunks"]) if document else 0


def shred(store: Store, entry_id: str) -> None:
    """Much of a text can be had back from its vectors."""
    keep(store, "", entry_id, {})
    store.shred([PREFIX + entry_id])


def _vectors(body: Body, model: str | None) -> dict[str, Floats]:
    if not (body.get("digests") and body["model"] == model):
        return {}
    return dict(zip(body["digests"], unpack(base64.b64decode(body["matrix"]), len(body["digests"])), strict=True))
