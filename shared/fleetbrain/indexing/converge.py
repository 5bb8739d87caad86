"""Brings an index up to the record: entry -> chunks -> vectors -> index."""

from collections.abc import Callable, Mapping, Sequence

from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.ports import Chunk, Embedder, Fillable, Floats, Store
from fleetbrain.indexing.chunking import passages

_ROUNDS = 50  # Not a time: one round of long entries can take minutes.
_INSTALMENT = 128


def converge(ledger: Ledger, index: Fillable, embedder: Embedder | None, entry_ids: Sequence[str]) -> None:
    """Read the present state, write it, read again, and start over on whatever moved.

    So it does not matter why this runs, how often, or beside how many others: the last write of each entry is
    followed by a read that confirms it. An id without a record is removed from the index. Without an embedder, the
    entries are found by keyword, and stay pending.
    """
    entries = _present(ledger, entry_ids)
    for _ in range(_ROUNDS):
        if embedder:
            known = index.vectors([entry.entry_id for entry in entries if not entry.deleted])
            index.replace(embedder.name, chunked(entries, known, embedder))
        else:
            index.replace("", [(entry, []) for entry in entries])
        again = _present(ledger, [entry.entry_id for entry in entries])
        entries = [now for now, then in zip(again, entries, strict=True) if now.version != then.version]
        if not entries:
            return
    raise Unavailable(f"{entries[0].entry_id} changes faster than it can be indexed; try again")


def embed_ahead(store: Store, embedder: Embedder, entry: Entry, must_stop: Callable[[], bool]) -> bool:
    """Cache a long entry's vectors, an instalment at least, so that `converge` is quick. False if some are left."""
    from fleetbrain.indexing import vector_cache

    texts = {passage.digest: passage.text for passage in passages(entry, embedder)}
    known = vector_cache.fetch(store, embedder.name, [entry.entry_id])
    vectors = {name: known[name] for name in texts if name in known}
    for names in batched([name for name in texts if name not in known], _INSTALMENT):
        vectors.update(zip(names, embedder.embed([texts[name] for name in names]), strict=True))
        if must_stop():
            break
    vector_cache.keep(store, embedder.name, entry.entry_id, vectors)
    return len(vectors) == len(texts)


def _present(ledger: Ledger, entry_ids: Sequence[str]) -> list[Entry]:
    stored = {entry.entry_id: entry for entry in ledger.get_many(entry_ids)}
    return [stored.get(name) or Entry(entry_id=name, identity="", deleted=True) for name in dict.fromkeys(entry_ids)]


def chunked(entries: list[Entry], known: Mapping[str, Floats], embedder: Embedder) -> list[tuple[Entry, list[Chunk]]]:
    """Each entry with its chunks. Only text that has no `known` vector is embedded."""
    cut = [[] if entry.deleted else passages(entry, embedder) for entry in entries]
    digests = {passage.text: passage.digest for group in cut for passage in group}
    vectors = dict(known)
    # Longest first, so that the cores finish together.
    if new := sorted((text for text, name in digests.items() if name not in vectors), key=len, reverse=True):
        vectors.update(zip((digests[text] for text in new), embedder.embed(new), strict=True))
    return [
        (entry, [Chunk(start, end, digests[text], vectors[digests[text]]) for start, end, text in group])
        for entry, group in zip(entries, cut, strict=True)
    ]
