"""What a use case works with, in a brain that this process reaches directly. None of it tells which home that is."""

from collections.abc import Callable
from typing import Protocol

from fleetbrain.core.access import Access
from fleetbrain.core.drop_zone import DropZone
from fleetbrain.core.feed import Feed
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.meter import Meter
from fleetbrain.core.ports import Embedder, Index, Progress, Store
from fleetbrain.core.settings import Settings
from fleetbrain.indexing.indexer import Indexer
from fleetbrain.indexing.schedule import Schedule


class Backend(Protocol):
    """The adapters of one home."""

    @property
    def store(self) -> Store: ...

    @property
    def index(self) -> Index: ...

    @property
    def feed(self) -> Feed: ...

    @property
    def drop_zone(self) -> DropZone | None: ...

    def schedule(self, indexer: Indexer) -> Schedule: ...

    def close(self) -> None: ...


class Services:
    def __init__(self, backend: Backend, models: Callable[[str], Embedder], model: str | None = None) -> None:
        self.backend = backend
        self.store = backend.store
        self.index = backend.index
        self.feed = backend.feed
        self.drop_zone = backend.drop_zone
        self.ledger = Ledger(self.store)
        self.indexer = Indexer(self.ledger, self.index, models, model)
        self.schedule = backend.schedule(self.indexer)
        self.meter = Meter(self.store)
        self.access: Access | None = None
        """Set in a limited key's view. What is kept from one call for the next must be kept apart by it."""

    @property
    def settings(self) -> Settings:
        """Read anew each time, so that a change reaches running servers."""
        return Settings.load(self.store)

    @property
    def progress(self) -> Progress:
        return self.indexer.progress

    @progress.setter
    def progress(self, progress: Progress) -> None:
        self.indexer.progress = progress

    def close(self) -> None:
        self.schedule.close()
        self.meter.close()
        self.backend.close()
