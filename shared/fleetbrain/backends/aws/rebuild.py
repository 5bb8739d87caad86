"""The index that `reindex` fills beside the live one. It is written directly, and follows the feed once it is live."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.opensearch_index import OpenSearchIndex
from fleetbrain.backends.aws.upkeep import SHOWN_AFTER_SECONDS
from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Chunk, Floats
from fleetbrain.indexing.changes import Cursor
from fleetbrain.retrieval import analysis

if TYPE_CHECKING:
    from fleetbrain.backends.aws.backend import CloudBackend


class Rebuild:
    def __init__(self, cloud: CloudBackend, name: str) -> None:
        self._cloud = cloud
        self._name = name
        self._opensearch = OpenSearchIndex(cloud.store, cloud.engine, name)
        self._begun_at = cloud.feed.head()

    def model(self) -> str | None:
        return self._opensearch.model()

    def replace(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        self._opensearch.keep_vectors(model, entries)
        self._opensearch.write(self._name, entries, patient=True)

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        return self._opensearch.vectors(entry_ids)

    def pending(self, limit: int | None = None) -> list[str]:
        return self._cloud.store.pending(limit)

    def versions(self) -> dict[str, int]:
        return self._opensearch.versions([])

    def activate(self) -> None:
        """It has all that was written before it was begun. What came since, it takes from the feed once more."""
        self._opensearch.activate()
        cursor, shown = Cursor(self._name, self._begun_at), time.time() - SHOWN_AFTER_SECONDS
        with self._cloud.followers.lease("opensearch", force=True):
            self._cloud.followers.change(
                cursor=cursor.to_json(), reached=[(self._begun_at, shown)], terms=analysis.VERSION
            )
        self._cloud.upkeep.after_write()
