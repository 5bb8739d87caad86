"""The cloud home's adapters, on one bucket. Making them calls nothing."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.drop_zone import S3DropZone
from fleetbrain.backends.aws.index import OpenSearchIndex
from fleetbrain.backends.aws.queue import SqsQueue
from fleetbrain.backends.aws.schedule import CloudSchedule
from fleetbrain.backends.aws.tracking import TrackingStore
from fleetbrain.indexing.indexer import Indexer

if TYPE_CHECKING:
    from fleetbrain.backends.aws.engine import Engine


class CloudBackend:
    def __init__(self, bucket: str, clients: Clients | None = None) -> None:
        self._clients = clients or Clients()
        self.store = TrackingStore(self._clients, bucket)
        self.index = OpenSearchIndex(self.store, self.engine)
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
        return CloudSchedule(indexer, lambda: self.queue)

    def building(self) -> OpenSearchIndex | None:
        """The index that a `reindex` is filling."""
        generation = self.store.registry.present().building
        return OpenSearchIndex(self.store, self.engine, generation.name) if generation else None

    def engine(self) -> Engine:
        from fleetbrain.backends.aws.engine import Engine

        deployment = self.store.registry.recent()
        with self._lock:
            if (place := (deployment.endpoint, deployment.auth)) not in self._engines:
                self._engines[place] = Engine(self._clients, *place)
            return self._engines[place]

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()
