"""The brain as a limited key sees it. Every call of such a key works on this view, so no use case can forget to filter.

What the key may not read is absent. What the view does not name is refused, so a new feature starts out closed.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import cast

from fleetbrain.auth.scoped_ledger import ScopedLedger
from fleetbrain.core.access import Access
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Forbidden
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body, CandidateQuery, Candidates, Counts, Document, Index, Node, Store
from fleetbrain.services import Services

_OF_QUESTIONS = ("claims", "gaps", "usage")
"""Tables in which each row says which libraries its question was put to."""
_WITHOUT_CONTENT = ("settings", "members", "requests", "purges", "review", "wordings")


def seen_by(services: Services, caller: Caller, library: str | None = None) -> Services:
    """`library` is the one that the call names. It is refused if the key lacks it."""
    if not caller.access:
        return services
    if library:
        caller.access.require(library)
    view = copy(services)
    view.access = caller.access
    view.ledger = ScopedLedger(services.ledger, caller.access)
    view.store = ScopedStore(services.store, caller.access)
    view.index = cast(Index, ScopedIndex(services.index, view.ledger, caller.access))
    return view


class ScopedIndex:
    """The reading half of an `Index`. Indexing is not done through a view."""

    def __init__(self, index: Index, ledger: ScopedLedger, access: Access) -> None:
        self._index = index
        self._ledger = ledger
        self._access = access
        self.steady = index.steady
        self.renew_terms = index.renew_terms
        # These two take only ids that the ledger's view has just let the caller write.
        self.vectors = index.vectors
        self.shred = index.shred

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        return self._index.candidates(replace(wanted, filters=self._within(wanted.filters)))

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        return self._index.browse(self._within(filters), limit, offset)

    def counts(self, filters: Filters) -> Counts:
        return self._index.counts(self._within(filters))

    def unembedded(self, filters: Filters) -> int:
        return self._index.unembedded(self._within(filters))

    def nodes(self, filters: Filters, limit: int) -> list[Node]:
        return self._index.nodes(self._within(filters), limit)

    def load(self, entry_ids: Sequence[str]) -> list[Entry]:
        return self._ledger.visible(self._index.load(entry_ids))

    def _within(self, filters: Filters) -> Filters:
        return replace(filters, access=self._access.within(filters.access))


class ScopedStore:
    """Claims, gaps, votes and collections of other libraries are left out. Entries go through the ledger's view."""

    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._access = access
        self.concurrency = store.concurrency
        self.create = store.create
        self.batch = store.batch
        self.shred = store.shred
        self.damage = store.damage

    def get(self, key: str) -> Document | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Sequence[str]) -> list[Document | None]:
        kinds = list(map(_kind, keys))
        return [it and self._shown(kind, it) for kind, it in zip(kinds, self._store.get_many(keys), strict=True)]

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        kind = _kind(key)
        if kind in _WITHOUT_CONTENT:
            return self._store.put(key, body, replaces)
        stored, etag = self._store.get(key) or ({}, None)
        if kind == "collections":
            if not all(self._access.writes(each.get("library")) for each in (stored, body) if each):
                raise Forbidden("this key cannot use that name for a collection; choose another with --collection")
            return self._store.put(key, body, replaces)
        if not all(self._sees(kind, row) for row in body.values()):
            raise Forbidden(f"this key cannot write {kind} outside its libraries")
        hidden = {name: row for name, row in stored.items() if not self._sees(kind, row)}
        return etag == replaces and self._store.put(key, body | hidden, replaces)

    def delete(self, key: str) -> None:
        if _kind(key) not in (*_WITHOUT_CONTENT, "feedback"):
            raise Forbidden("a key with libraries cannot do this")
        self._store.delete(key)

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        _kind(prefix)
        return self._store.keys(prefix, after)

    def overwritten(self, key: str) -> list[Body]:
        return []

    def _shown(self, kind: str, document: Document) -> Document | None:
        if kind == "collections":
            return document if self._access.reads(document.body.get("library")) else None
        if kind in _WITHOUT_CONTENT:
            return document
        return document._replace(body={name: row for name, row in document.body.items() if self._sees(kind, row)})

    def _sees(self, kind: str, row: object) -> bool:
        if not isinstance(row, dict):
            return False
        # A vote is read only beside its entry, so it shows wherever that does, unless it names libraries.
        return (kind == "feedback" and "libraries" not in row) or self._access.sees_questions_of(row.get("libraries"))


def _kind(key: str) -> str:
    if (kind := key.partition("/")[0]) not in (*_OF_QUESTIONS, *_WITHOUT_CONTENT, "collections", "feedback"):
        raise Forbidden("a key with libraries cannot do this")
    return kind
