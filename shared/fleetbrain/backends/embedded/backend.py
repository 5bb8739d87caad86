"""The embedded home's adapters, on one file."""

from fleetbrain.backends.embedded.database import Database
from fleetbrain.backends.embedded.index import SqliteIndex
from fleetbrain.backends.embedded.store import SqliteStore
from fleetbrain.core.settings import Settings


class EmbeddedBackend:
    queue = None
    cloud = None

    def __init__(self, path: str) -> None:
        self._database = Database(path)
        self.store = SqliteStore(self._database)
        self.index = SqliteIndex(self._database)

    @property
    def settings(self) -> Settings:
        return Settings.load(self.store)

    def close(self) -> None:
        self._database.close()
