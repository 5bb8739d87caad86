"""Without a queue, marks in the bucket track the entries that have yet to reach the index whole."""

from itertools import islice

from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.deployment import Registry
from fleetbrain.backends.aws.store import S3Store
from fleetbrain.core.ledger import ENTRIES
from fleetbrain.core.ports import Body

_PREFIX = "pending/"


class TrackingStore(S3Store):
    """Marks each entry as it is written, so that whoever comes next indexes what its writer could not."""

    def __init__(self, clients: Clients, bucket: str) -> None:
        super().__init__(clients, bucket)
        self.registry = Registry(self, bucket)

    def create(self) -> None:
        self.registry.recent()  # A mistyped name must not turn somebody's bucket into a brain.

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        tracked = key.startswith(ENTRIES) and self._tracks
        if (written := super().put(key, body, replaces)) and tracked:
            self.mark(key.removeprefix(ENTRIES))
        return written

    def pending(self, limit: int | None) -> list[str]:
        return [key.removeprefix(_PREFIX) for key in islice(self.keys(_PREFIX), limit)] if self._tracks else []

    def mark(self, entry_id: str) -> None:
        self.put(_PREFIX + entry_id, {}, None)

    def unmark(self, entry_id: str, indexed_version: int) -> None:
        """The entry is read afterwards: a newer version's mark may be the one that was just removed."""
        self.delete(_PREFIX + entry_id)
        if (present := self.get(ENTRIES + entry_id)) and present.body["version"] != indexed_version:
            self.mark(entry_id)

    @property
    def _tracks(self) -> bool:
        return not self.registry.recent().queue_url
