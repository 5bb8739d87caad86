"""Without a queue, nothing tells anyone of a writer that dies before it reaches the feed. So it leaves a mark first."""

import time
from itertools import islice

from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.deployment import Registry
from fleetbrain.backends.aws.store import S3Store
from fleetbrain.core.entry import Entry
from fleetbrain.core.ledger import ENTRIES, Ledger
from fleetbrain.core.ports import Body

_PREFIX = "pending/"
_ABANDONED_SECONDS = 86_400


class TrackingStore(S3Store):
    """A mark is `pending/ID/VERSION/TIME`, and stays until that version is indexed. Release 1.0.0 left `pending/ID`."""

    def __init__(self, clients: Clients, bucket: str) -> None:
        super().__init__(clients, bucket)
        self.registry = Registry(self, bucket)

    def create(self) -> None:
        self.registry.recent()  # A mistyped name must not turn somebody's bucket into a brain.

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        if key.startswith(ENTRIES) and self._tracks:
            super().put(f"{_PREFIX}{key.removeprefix(ENTRIES)}/{body.get('version', 0)}/{int(time.time())}", {}, None)
        return super().put(key, body, replaces)

    def pending(self, limit: int | None) -> list[str]:
        """The entries that were written and not indexed. A mark whose write has not landed is not yet one of them."""
        if not self._tracks:
            return []
        marks = [_parts(key) for key in islice(self.keys(_PREFIX), limit and 10 * limit)]
        stored = {each.entry_id: each.version for each in Ledger(self).get_many(list({name for name, _, _ in marks}))}
        return list(dict.fromkeys(name for name, *mark in marks if _is_settled(stored.get(name, 0), *mark)))[:limit]

    def unmark(self, indexed: Entry) -> None:
        for key in list(self.keys(_PREFIX + indexed.entry_id)):
            if _is_settled(indexed.version, *_parts(key)[1:]):
                self.delete(key)

    @property
    def _tracks(self) -> bool:
        return not self.registry.last().queue_url


def _parts(key: str) -> tuple[str, int, int]:
    entry_id, version, made, *_ = [*key.removeprefix(_PREFIX).split("/"), "0", "0"]
    return entry_id, int(version), int(made)


def _is_settled(version: int, marked_version: int, made: int) -> bool:
    return marked_version <= version or made < time.time() - _ABANDONED_SECONDS
