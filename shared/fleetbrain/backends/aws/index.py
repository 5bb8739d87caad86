"""The cloud's Index. Writing to it stores vectors in the bucket and tells the feed; its followers answer reads."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.own_copy import OwnCopy
from fleetbrain.backends.aws.readers import CopyReader, OpenSearchReader, Reader
from fleetbrain.backends.aws.rebuild import Rebuild
from fleetbrain.backends.aws.tail import Tail
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.parallel import in_parallel, together
from fleetbrain.core.ports import CandidateQuery, Candidates, Chunk, Counts, Floats, Node
from fleetbrain.retrieval.embedding import DEFAULT_MODEL

if TYPE_CHECKING:
    from fleetbrain.backends.aws.backend import CloudBackend

log = logging.getLogger("fleetbrain")

_QUICK_DOWNLOAD_BYTES = 40_000_000


class CloudIndex:
    def __init__(self, cloud: CloudBackend) -> None:
        self._cloud = cloud
        self._store = cloud.store
        self._copy = OwnCopy(cloud.feed, cloud.snapshots)
        self._tail = Tail(cloud.feed)
        self._asked_for_model = False
        self._may_write = True
        self._of_this_call: ContextVar[list[Reader] | None] = ContextVar("reader", default=None)

    def model(self) -> str | None:
        if self._of_this_call.get() is not None:
            # The reader learns which index is live beside the feed, which saves a round trip.
            together(self.reader, *([] if self._asked_for_model else [self._load_model]))
            self._asked_for_model = True
        return self._cloud.opensearch.model()

    def chunking(self) -> int:
        return self._cloud.opensearch.chunking()

    def renew_terms(self) -> bool:
        cloud, reader = self._cloud, self.reader()
        if isinstance(reader, CopyReader):
            return reader.renew_terms()
        # Without a queue there is no indexer, and a brain that is only read has no writer to do it either.
        if not (cloud.upkeep.opensearch_shows_new_terms() or cloud.queue) and self._may_write:
            try:
                cloud.upkeep.renew_some_terms(patient=False)
            except BrainError as error:
                self._may_write = False
                log.info("old terms are left to a writer to renew: %s", error)
        return cloud.upkeep.opensearch_shows_new_terms()

    def replace(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        """OpenSearch is not needed for this, and follows later."""
        self._cloud.opensearch.keep_vectors(model, entries)
        self._cloud.feed.append([each.entry_id for each, _ in entries], purged=any(each.purged for each, _ in entries))
        if not self._cloud.queue:
            in_parallel(self._store.unmark, [entry for entry, chunks in entries if chunks or entry.deleted])
            try:
                self._cloud.upkeep.after_write(patient=False)
            except Unavailable as error:  # Searches see the entries all the same, and the next writer tries again.
                log.info("the followers were not brought up to date: %s", error)

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        return self._cloud.opensearch.vectors(entry_ids)

    def pending(self, limit: int | None = None) -> list[str]:
        return self._store.pending(limit)

    def behind(self, entry_ids: Sequence[str]) -> list[str]:
        return list(entry_ids)

    @contextmanager
    def steady(self) -> Iterator[None]:
        token = self._of_this_call.set([])
        try:
            yield
        finally:
            self._of_this_call.reset(token)

    def reader(self) -> Reader:
        """Brought up to date now; within `steady`, only the first time."""
        if (known := self._of_this_call.get()) is None:
            return self._caught_up()
        if not known:
            token = self._of_this_call.set(None)  # Catching up asks for the model, which must not come back here.
            try:
                known.append(self._caught_up())
            finally:
                self._of_this_call.reset(token)
        return known[0]

    def load(self, entry_ids: Sequence[str]) -> list[Entry]:
        return self.reader().load(entry_ids)

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        if wanted.timeout and not self._is_at_hand():
            raise Unavailable("answering would take a long download, or wake OpenSearch")
        reader = self.reader()
        if wanted.vector is not None:
            reader.embed_recent()
        return reader.candidates(wanted)

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        return self.reader().browse(filters, limit, offset)

    def counts(self, filters: Filters) -> Counts:
        return self.reader().counts(filters)

    def unembedded(self, filters: Filters) -> int:
        return self.reader().unembedded(filters)

    def nodes(self, filters: Filters, limit: int) -> list[Node]:
        return self.reader().nodes(filters, limit)

    def versions(self) -> dict[str, int]:
        """What OpenSearch and the copy agree on."""
        self._cloud.upkeep.follow(force=True)
        versions = self._cloud.opensearch.versions(self.pending())
        if self._cloud.followers.present().by_copy and (copy := self._copy.caught_up(self._cloud.indexer)):
            copied = copy.index.versions()
            versions = {
                name: copied[name] if copied.get(name) == versions.get(name) else -1 for name in copied | versions
            }
        return versions

    def shred(self, entry_id: str) -> None:
        """The feed first: who is making a snapshot just now then sees that it holds purged text."""
        self._cloud.feed.append([entry_id], purged=True)
        self._cloud.snapshots.destroy()
        self._cloud.opensearch.shred(entry_id)

    def beside(self, model: str, dimensions: int) -> Rebuild:
        return Rebuild(self._cloud, self._cloud.opensearch.begin(model, dimensions))

    def close(self) -> None:
        self._copy.close()

    def _load_model(self) -> None:
        """In a cold function, while the snapshot is on its way."""
        with suppress(BrainError):  # Whoever needs it will hear why not.
            self._cloud.indexer.models(self._store.registry.last().live.model or DEFAULT_MODEL).embed_query("warm up")

    def _caught_up(self) -> Reader:
        """The settings are read beside the feed, so that an idle function needs one round trip."""
        registry, followers = self._store.registry, self._cloud.followers
        before = together(registry.last, followers.last)[0].live
        deployment, _, reader = together(registry.recent, followers.recent, self._reader_as_last_known)
        return reader if deployment.live == before else self._reader_as_last_known()

    def _reader_as_last_known(self) -> Reader:
        """Either is right at any time. The settings only say which is cheaper."""
        cloud = self._cloud
        if not cloud.followers.last().by_copy:
            self._copy.close()
        elif copy := self._copy.caught_up(cloud.indexer):
            return CopyReader(copy, cloud.indexer)
        tail, whole = self._tail.caught_up(cloud.indexer, cloud.upkeep.shown_by_opensearch())
        if not whole and cloud.followers.last().by_copy:
            raise Unavailable(
                "the snapshot is being made anew, and OpenSearch is far behind; try again in some minutes"
            )
        return OpenSearchReader(cloud.opensearch, tail, cloud.indexer, whole=whole)

    def _is_at_hand(self) -> bool:
        """For a caller that can do without an answer. An OpenSearch that answers all searches is awake anyway."""
        if not self._cloud.followers.last().by_copy:
            return True
        if not self._copy.loaded:
            snapshot = self._cloud.snapshots.describe()
            if not snapshot or snapshot.size > _QUICK_DOWNLOAD_BYTES:
                return False
        return isinstance(self.reader(), CopyReader)
