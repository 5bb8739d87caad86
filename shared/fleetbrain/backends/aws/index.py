"""The Index on OpenSearch. Nothing heavy is imported, and OpenSearch is not called, until a method needs it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from fleetbrain.backends.aws.deployment import Deployment, Generation
from fleetbrain.backends.aws.tracking import TrackingStore
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Conflict, Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.ports import (
    Body,
    CandidateQuery,
    Candidates,
    Chunk,
    Counts,
    Floats,
    IndexMissing,
    Node,
    other_model,
)

if TYPE_CHECKING:
    from fleetbrain.backends.aws.engine import Engine

T = TypeVar("T")

SEARCH_SECONDS = 20.0
"""With a cold start before it, a search of a sleeping collection still answers within the 25 s that are promised."""
INLINE_SECONDS = 3.0
"""Without a queue, how long a writer waits for a sign of life before it leaves its entry pending."""

_SURVEY_SECONDS = 3_600


class OpenSearchIndex:
    """The live index, whichever that is at the moment; or, from `beside`, the one that is being built."""

    def __init__(self, store: TrackingStore, engine: Callable[[], Engine], building: str | None = None) -> None:
        self._store = store
        self._registry = store.registry
        self._engine = engine
        self._building = building

    def model(self) -> str | None:
        return self._generation(self._registry.recent()).model

    def chunking(self) -> int:
        return self._generation(self._registry.recent()).chunking

    def replace(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        from fleetbrain.backends.aws import schema
        from fleetbrain.backends.aws.engine import PATIENT_SECONDS

        # Read after the entries were. If `reindex` switches later than this, its last pass sees those entries.
        deployment = self._registry.present()
        dimensions = next((len(chunks[0].vector) for _, chunks in entries if chunks), None)
        generation = self._adopt(deployment, model, dimensions) if dimensions else self._generation(deployment)
        inline = not (deployment.queue_url or self._building)
        self._engine().require(generation.name, INLINE_SECONDS if inline else PATIENT_SECONDS)
        marks = in_parallel(lambda each: self._cache_vectors(model, *each), entries)
        actions = (schema.actions(*each, mark) for each, mark in zip(entries, marks, strict=True))
        self._engine().write(generation.name, (action for group in actions for action in group))
        if inline:
            in_parallel(lambda each: self._track(*each), entries)

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        from fleetbrain.indexing import vector_cache

        return vector_cache.fetch(self._store, self.model(), entry_ids)

    def pending(self, limit: int | None = None) -> list[str]:
        return self._store.pending(limit)

    def behind(self, entry_ids: Sequence[str]) -> list[str]:
        return list(entry_ids)

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        from fleetbrain.backends.aws.searcher import Searcher

        def fetch(search: Callable[[Body], Body]) -> Candidates:
            if wanted.vector is None or (model := self.model()) == wanted.model:
                return Searcher(search, wanted).candidates()
            if model:
                raise Unavailable(f"the index has just switched to the model {model}; search again")
            return Searcher(search, replace(wanted, vector=None)).candidates()

        return self._read(fetch, wanted.timeout or SEARCH_SECONDS)

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        from fleetbrain.backends.aws import listing

        return self._read(lambda search: listing.browse(search, filters, limit, offset), SEARCH_SECONDS)

    def counts(self) -> Counts:
        from fleetbrain.backends.aws import listing

        return self._read(listing.counts, SEARCH_SECONDS)

    def nodes(self, filters: Filters, limit: int) -> list[Node]:
        from fleetbrain.backends.aws import listing

        return self._read(lambda search: listing.nodes(search, filters, limit), SEARCH_SECONDS)

    def versions(self) -> dict[str, int]:
        from fleetbrain.backends.aws import listing

        generation = self._generation(self._registry.present())
        self._engine().await_writes(generation.name)
        pending = set() if self._building else set(self.pending())
        return self._read(lambda search: listing.versions(search, pending), _SURVEY_SECONDS)

    def shred(self, entry_id: str) -> None:
        """What the bucket has. OpenSearch drops the entry with the next `replace`, as after any delete."""
        from fleetbrain.indexing import vector_cache

        vector_cache.shred(self._store, entry_id)

    def beside(self, model: str, dimensions: int) -> OpenSearchIndex:
        generation = self._registry.new_generation(model, dimensions)
        self._engine().create(generation.name, dimensions)
        self._registry.change(lambda deployment: replace(deployment, building=generation))
        return OpenSearchIndex(self._store, self._engine, generation.name)

    def activate(self) -> None:
        self._registry.change(lambda deployment: replace(deployment, live=self._generation(deployment), building=None))
        self._building = None
        self._drop_unused()

    def _generation(self, deployment: Deployment) -> Generation:
        if not self._building:
            return deployment.live
        if not deployment.building or deployment.building.name != self._building:
            raise Conflict("another `fleetbrain reindex` has taken over from this one; let it finish")
        return deployment.building

    def _adopt(self, deployment: Deployment, model: str, dimensions: int) -> Generation:
        """The first vectors name the index's model; no others get in."""
        known = self._generation(deployment)
        if not known.model:
            named = replace(known, model=model)
            if dimensions != known.dimensions:
                named = self._registry.new_generation(model, dimensions)
                self._engine().create(named.name, dimensions)
            known = self._registry.change(lambda now: now if now.live.model else replace(now, live=named)).live
        if (known.model, known.dimensions) != (model, dimensions):
            raise other_model(str(known.model), model)
        return known

    def _cache_vectors(self, model: str, entry: Entry, chunks: Sequence[Chunk]) -> int:
        """Returns the high-water mark, which is stored before any chunk that it covers is written."""
        from fleetbrain.indexing import vector_cache

        if not (chunks or entry.deleted):  # Its vectors are yet to come, and most of the old ones will do again.
            return vector_cache.most_chunks(self._store, entry.entry_id)
        mark = vector_cache.keep(
            self._store, model, entry.entry_id, {each.digest: each.vector for each in chunks}, len(chunks)
        )
        if entry.purged:
            self.shred(entry.entry_id)  # An indexer that was under way may have cached vectors after the purge.
        return mark

    def _track(self, entry: Entry, chunks: Sequence[Chunk]) -> None:
        if chunks or entry.deleted:
            self._store.unmark(entry.entry_id, entry.version)
        else:
            self._store.mark(entry.entry_id)

    def _read(self, read: Callable[[Callable[[Body], Body]], T], seconds: float) -> T:
        engine, name = self._engine(), self._generation(self._registry.recent()).name
        deadline = time.monotonic() + seconds
        try:
            return read(lambda body: engine.search(name, body, deadline))
        except IndexMissing:
            if (current := self._generation(self._registry.present()).name) == name:
                raise
            return read(lambda body: engine.search(current, body, deadline))  # `reindex` has just switched.

    def _drop_unused(self) -> None:
        names = self._engine().names(self._registry.index_prefix)
        deployment = self._registry.present()
        for name in set(names) - {each.name for each in (deployment.live, deployment.building) if each}:
            self._engine().drop(name)
