"""Each entry's vectors, kept in the Store for an index that cannot hand them back at once.

An edit, a repeated event and a rebuild then embed only what is new, and a long entry can be embedded in instalments.
The same document has the entry's high-water mark: the most chunks that an index was ever sent of it.
"""

import base64
from collections.abc import Mapping, Sequence

import numpy as np

from fleetbrain.core.documents import amend
from fleetbrain.core.ports import Body, Floats, Store
from fleetbrain.retrieval.vectors import pack, unpack

PREFIX = "vectors/"


def fetch(store: Store, model: str | None, entry_ids: Sequence[str]) -> dict[str, Floats]:
    """By chunk digest."""
    vectors: dict[str, Floats] = {}
    for body, _ in filter(None, store.get_many([PREFIX + entry_id for entry_id in entry_ids])):
        if body.get("digests") and body["model"] == model:
            matrix = unpack(base64.b64decode(body["matrix"]), len(body["digests"]))
            vectors.update(zip(body["digests"], matrix, strict=True))
    return vectors


def keep(store: Store, model: str, entry_id: str, vectors: Mapping[str, Floats], chunks: int = 0) -> int:
    """Keep just these vectors, raise the mark to `chunks`, and return it. It never falls, so races cannot hurt it."""
    kept: Body = {}
    if vectors:
        matrix = base64.b64encode(pack(np.array(list(vectors.values())))).decode()
        kept = {"model": model, "digests": list(vectors), "matrix": matrix}

    def edit(body: Body) -> Body:
        if not (body or kept):
            return {}
        others = {name: value for name, value in body.items() if name not in ("model", "digests", "matrix")}
        return {**others, **kept, "most_chunks": max(chunks, body.get("most_chunks", 0))}

    return int(amend(store, PREFIX + entry_id, edit).get("most_chunks", 0))


def most_chunks(store: Store, entry_id: str) -> int:
    document = store.get(PREFIX + entry_id)
    return int(document.body["most_chunks"]) if document else 0


def shred(store: Store, entry_id: str) -> None:
    """Much of a text can be had back from its vectors."""
    keep(store, "", entry_id, {})
    store.shred([PREFIX + entry_id])
