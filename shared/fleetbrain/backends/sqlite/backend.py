"""The embedded home's adapters, on one file."""

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.index import SqliteIndex
from fleetbrain.backends.sqlite.store import SqliteStore
from fleetbrain.indexing.indexer import Indexer
from fleetbrain.indexing.schedule import Schedule


class SqliteBackend:
    drop_zone = None

    def __init__(self, path: str) -> None:
        self._database = Database(path)
        self.store = SqliteStore(self._database)
        self.index = SqliteIndex(self._database)

    def schedule(self, indexer: Indexer) -> Schedule:
        return Schedule(indexer)

    def close(self) -> None:
        self._database.close()
