"""The embedded home's adapters, on one file."""

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.feed import SqliteFeed
from fleetbrain.backends.sqlite.index import SqliteIndex
from fleetbrain.backends.sqlite.store import SqliteStore
from fleetbrain.core.ledger import Ledger
from fleetbrain.indexing.indexer import Indexer
from fleetbrain.indexing.schedule import Schedule


class SqliteBackend:
    drop_zone = None

    def __init__(self, path: str) -> None:
        self.database = Database(path)
        self.store = SqliteStore(self.database)
        self.ledger = Ledger(self.store)
        self.index = SqliteIndex(self.database)
        self.feed = SqliteFeed(self.database, self.ledger)

    def schedule(self, indexer: Indexer) -> Schedule:
        return Schedule(indexer, self.database.path)

    def close(self) -> None:
        self.database.close()
