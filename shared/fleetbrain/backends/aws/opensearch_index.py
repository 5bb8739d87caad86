"""The brain's index in OpenSearch. Nothing heavy is imported, and OpenSearch is not called, until a method needs it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from fleetbrain.backends.aws import overlay
from fleetbrain.backends.aws.deployment import Deployment, Generation
from fleetbrain.backends.aws.overlay import Unseen
from fleetbrain.backends.aws.statistics import StatisticsCache
from fleetbrain.backends.aws.tracking import TrackingStore
from fleetbrain.core import deadline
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
from fleetbrain.core.times import to_epoch

if TYPE_CHECKING:
    from fleetbrain.backends.aws.engine import Engine

T = TypeVar("T")

SEARCH_SECONDS = 35.0
"""A sleeping collection wakes within 30. A server's search gives up earlier, when its own answer is due."""
INLINE_SECONDS = 3.0
"""Without a queue, how long a writer waits for a sign of life before it leaves OpenSearch to the next writer."""

_SURVEY_SECONDS = 3_600


class OpenSearchIndex:
    """The live index, whichever that is at the moment; or, by name, the one that is being built."""

    def __init__(self, store: TrackingStore, engine: Callable[[], Engine], building: str | None = None) -> None:
        self._store = store
        self._registry = store.registry
        self._engine = engine
        self._building = building
        self._statistics = StatisticsCache()

    def model(self) -> str | None:
        return self._generation(self._registry.recent()).model

    def chunking(self) -> int:
        return self._generation(self._registry.recent()).chunking

    def keep_vectors(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        """In the bucket. An entry whose vectors are yet to come keeps its old ones, most of which will do again."""
        from fleetbrain.indexing import vector_cache

        if dimensions := next((len(chunks[0].vector) for _, chunks in entries if chunks), None):
            # Read after the entries were. If `reindex` switches later than this, its last pass sees those entries.
            self._adopt(self._registry.present(), model, dimensions)

        def keep(entry: Entry, chunks: Sequence[Chunk]) -> None:
            if chunks or entry.deleted:
                vector_cache.keep_chunks(self._store, model, entry, chunks)
            if entry.purged:
                self.shred(entry.entry_id)  # An indexer that was under way may have stored vectors after the purge.

        in_parallel(lambda each: keep(*each), entries)

    def write(self, generation: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]], *, patient: bool) -> None:
        """Make OpenSearch hold just this of each entry. Its vectors must have been kept first.

        `generation` is the index that they were read for. If `reindex` has replaced it since, they may be another
        model's, and are dropped: the new index takes those entries from the feed.
        """
        from fleetbrain.backends.aws import schema
        from fleetbrain.backends.aws.engine import PATIENT_SECONDS
        from fleetbrain.indexing import vector_cache

        if entries and generation == self._generation(self._registry.recent()).name:
            self._engine().require(generation, PATIENT_SECONDS if patient else INLINE_SECONDS)
            marks = in_parallel(lambda each: vector_cache.most_chunks(self._store, each[0].entry_id), entries)
            actions = (schema.actions(*each, mark) for each, mark in zip(entries, marks, strict=True))
            self._engine().write(generation, (action for group in actions for action in group))

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        from fleetbrain.indexing import vector_cache

        return vector_cache.fetch(self._store, self.model(), entry_ids)

    def candidates(self, wanted: CandidateQuery, tail: Sequence[Unseen]) -> Candidates:
        from fleetbrain.backends.aws.searcher import Searcher

        def fetch(search: Callable[[Body], Body]) -> Candidates:
            model = self.model()
            if wanted.vector is not None and model and model != wanted.model:
                raise Unavailable(f"the index has just switched to the model {model}; search again")
            usable = wanted if model else replace(wanted, vector=None)
            return Searcher(search, usable, tail, self._statistics, self._engine().oversampling).candidates()

        return self._read(fetch, wanted.timeout)

    def browse(self, filters: Filters, limit: int, offset: int, tail: Sequence[Unseen]) -> list[str]:
        from fleetbrain.backends.aws import listing

        newest = self._read(lambda search: listing.newest(search, filters, overlay.leaving_out(tail), offset + limit))
        newest += [
            (to_epoch(each.entry.created_at), each.entry.entry_id) for each in tail if filters.admits(each.entry)
        ]
        return [entry_id for _, entry_id in sorted(newest, key=lambda it: (-it[0], it[1]))[offset : offset + limit]]

    def counts(self, filters: Filters, tail: Sequence[Unseen]) -> Counts:
        from fleetbrain.backends.aws import listing

        indexed = self._read(lambda search: listing.counts(search, filters, overlay.leaving_out(tail)))
        return overlay.counts_with(indexed, [each for each in tail if filters.admits(each.entry)])

    def unembedded(self, filters: Filters, tail: Sequence[Unseen]) -> int:
        from fleetbrain.backends.aws import listing

        indexed = self._read(lambda search: listing.unembedded(search, filters, overlay.leaving_out(tail)))
        return indexed + sum(filters.admits(each.entry) for each in tail if not each.chunks)

    def nodes(self, filters: Filters, limit: int, tail: Sequence[Unseen]) -> list[Node]:
        from fleetbrain.backends.aws import listing

        known = self._read(lambda search: listing.nodes(search, filters, overlay.leaving_out(tail), limit))
        return [*known, *overlay.nodes_of(tail, filters)][:limit]

    def versions(self, pending: Sequence[str]) -> dict[str, int]:
        from fleetbrain.backends.aws import listing

        self._engine().await_writes(self._generation(self._registry.present()).name)
        return self._read(lambda search: listing.versions(search, set(pending)), _SURVEY_SECONDS)

    def shred(self, entry_id: str) -> None:
        """What the bucket has. OpenSearch drops the entry when it next follows the feed."""
        from fleetbrain.indexing import vector_cache

        vector_cache.shred(self._store, entry_id)

    def begin(self, model: str, dimensions: int) -> str:
        """Make an index to fill beside the live one, and return its name."""
        generation = self._registry.new_generation(model, dimensions)
        self._engine().create(generation.name, dimensions)
        self._registry.change(lambda deployment: replace(deployment, building=generation))
        return generation.name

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

    def _read(self, read: Callable[[Callable[[Body], Body]], T], seconds: float | None = None) -> T:
        engine, name = self._engine(), self._generation(self._registry.recent()).name
        until = time.monotonic() + min(seconds or SEARCH_SECONDS, deadline.seconds_left() - 1)
        try:
            return read(lambda body: engine.search(name, body, until))
        except IndexMissing:
            if (current := self._generation(self._registry.present()).name) == name:
                raise
            return read(lambda body: engine.search(current, body, until))  # `reindex` has just switched.

    def _drop_unused(self) -> None:
        names = self._engine().names(self._registry.index_prefix)
        deployment = self._registry.present()
        for name in set(names) - {each.name for each in (deployment.live, deployment.building) if each}:
            self._engine().drop(name)
