"""The two ways in which the cloud answers one call: from this process's copy, or from OpenSearch and the feed's tail.

Either has every write that was acknowledged before the call began.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from fleetbrain.backends.aws.opensearch_index import OpenSearchIndex
from fleetbrain.backends.aws.overlay import Unseen
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.limits import SLOW_CHARS
from fleetbrain.core.ports import CandidateQuery, Candidates, Counts, Node
from fleetbrain.indexing.converge import chunked
from fleetbrain.indexing.indexer import Indexer
from fleetbrain.indexing.schedule import USUAL_BACKLOG

_EMBEDDED_IN_A_CALL = 4 * SLOW_CHARS
"""In characters, about a second's work. The indexer brings the vectors of the rest."""


class Reader(Protocol):
    def embed_recent(self) -> None:
        """Give vectors to short entries that the indexer has not got to yet."""

    def unembedded(self, filters: Filters) -> int: ...

    def load(self, entry_ids: Sequence[str]) -> list[Entry]: ...

    def candidates(self, wanted: CandidateQuery) -> Candidates: ...

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]: ...

    def counts(self, filters: Filters) -> Counts: ...

    def nodes(self, filters: Filters, limit: int) -> list[Node]: ...


class CopyReader:
    def __init__(self, copy: Copy, indexer: Indexer) -> None:
        self._copy = copy
        self._indexer = indexer
        self.load = copy.ledger.get_many
        self.renew_terms = copy.index.renew_terms
        self.candidates = copy.index.candidates
        self.browse = copy.index.browse
        self.counts = copy.index.counts
        self.unembedded = copy.index.unembedded
        self.nodes = copy.index.nodes

    def embed_recent(self) -> None:
        if entries := _quick_to_embed(self.load(self._copy.index.pending(USUAL_BACKLOG))):
            embedder = self._indexer.embedder()
            embedded = chunked(entries, self._copy.index.vectors([each.entry_id for each in entries]), embedder)
            with suppress(Unavailable):  # On a full disk they are still found by their words.
                self._copy.index.replace(embedder.name, embedded)


class OpenSearchReader:
    def __init__(self, opensearch: OpenSearchIndex, tail: list[Unseen], indexer: Indexer, *, whole: bool) -> None:
        self._opensearch = opensearch
        self._tail = tail
        self._indexer = indexer
        self._whole = whole
        self.load = indexer.ledger.get_many

    def embed_recent(self) -> None:
        waiting = {each.entry.entry_id: each for each in self._waiting()}
        if entries := _quick_to_embed([each.entry for each in waiting.values()]):
            for entry, chunks in chunked(entries, {}, self._indexer.embedder()):
                waiting[entry.entry_id].chunks = chunks

    def unembedded(self, filters: Filters) -> int:
        if not self._whole:
            raise Unavailable("nothing matched so far, but many entries are still being indexed; try again shortly")
        return self._opensearch.unembedded(filters, self._tail)

    def candidates(self, wanted: CandidateQuery) -> Candidates:
        return self._opensearch.candidates(wanted, self._tail)

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        return self._opensearch.browse(filters, limit, offset, self._tail)

    def counts(self, filters: Filters) -> Counts:
        return self._opensearch.counts(filters, self._tail)

    def nodes(self, filters: Filters, limit: int) -> list[Node]:
        return self._opensearch.nodes(filters, limit, self._tail)

    def _waiting(self) -> list[Unseen]:
        return [each for each in self._tail if not (each.chunks or each.entry.deleted)]


def _quick_to_embed(entries: list[Entry]) -> list[Entry]:
    """The latest first: who has just written is the likeliest to look."""
    chosen, room = [], _EMBEDDED_IN_A_CALL
    for entry in sorted(entries, key=lambda entry: entry.written_at, reverse=True):
        if len(entry.content) <= min(SLOW_CHARS, room):
            chosen.append(entry)
            room -= len(entry.content)
    return chosen
