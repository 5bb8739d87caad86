"""The cloud home's adapters, on one bucket. Making them calls nothing."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.drop_zone import S3DropZone
from fleetbrain.backends.aws.feed import S3Feed
from fleetbrain.backends.aws.followers import FollowersDocument
from fleetbrain.backends.aws.index import CloudIndex
from fleetbrain.backends.aws.opensearch_index import OpenSearchIndex
from fleetbrain.backends.aws.queue import SqsQueue
from fleetbrain.backends.aws.rebuild import Rebuild
from fleetbrain.backends.aws.schedule import CloudSchedule
from fleetbrain.backends.aws.snapshots import Snapshots
from fleetbrain.backends.aws.tracking import TrackingStore
from fleetbrain.backends.aws.upkeep import Upkeep
from fleetbrain.indexing.indexer import Indexer

if TYPE_CHECKING:
    from fleetbrain.backends.aws.engine import Engine


class CloudBackend:
    indexer: Indexer
    """Known from `schedule` on. Followers need its model."""

    def __init__(self, bucket: str, clients: Clients | None = None) -> None:
        self._clients = clients or Clients()
        self.store = TrackingStore(self._clients, bucket)
        self.feed = S3Feed(self.store, self.store.registry)
        self.followers = FollowersDocument(self.store)
        self.snapshots = Snapshots(self._clients, bucket, self.store)
        self.opensearch = OpenSearchIndex(self.store, self.engine)
        self.upkeep = Upkeep(self)
        self.index = CloudIndex(self)
        self.drop_zone = S3DropZone(self._clients, bucket)
        self._lock = threading.Lock()
        self._engines: dict[tuple[str, str], Engine] = {}
        self._queue: SqsQueue | None = None

    @property
    def queue(self) -> SqsQueue | None:
        if not (url := self.store.registry.recent().queue_url):
            return None
        if not self._queue or self._queue.url != url:
            self._queue = SqsQueue(self._clients, url)
        return self._queue

    def schedule(self, indexer: Indexer) -> CloudSchedule:
        self.indexer = indexer
        return CloudSchedule(indexer, self)

    def building(self) -> Rebuild | None:
        """The index that a `reindex` is filling."""
        generation = self.store.registry.present().building
        return Rebuild(self, generation.name) if generation else None

    def engine(self) -> Engine:
        from fleetbrain.backends.aws.engine import Engine

        deployment = self.store.registry.recent()
        with self._lock:
            if (place := (deployment.endpoint, deployment.auth)) not in self._engines:
                self._engines[place] = Engine(self._clients, *place)
            return self._engines[place]

    def close(self) -> None:
        self.index.close()
        for engine in self._engines.values():
            engine.close()
