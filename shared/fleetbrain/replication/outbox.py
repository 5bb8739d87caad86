"""Ingests that were made offline. They wait in the replica's file until the target has answered each."""

import os
import time
from dataclasses import dataclass, replace

from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.documents import amend
from fleetbrain.core.ports import Body

_PREFIX = "outbox/"
_LEFT_BY_INGESTS = ("history/", "claims/")


@dataclass(frozen=True)
class Queued:
    key: str
    arguments: Body
    entry_ids: list[str]
    """Those that it has changed in the copy, ahead of the target."""
    refused: str | None = None


class Outbox:
    """Sending one twice, as after a kill, makes one entry: an ingest is known by its text."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._store = copy.store

    def all(self) -> list[Queued]:
        """Oldest first."""
        keys = list(self._store.keys(_PREFIX))
        documents = zip(keys, self._store.get_many(keys), strict=True)
        return [
            Queued(key, it.body["arguments"], it.body["entry_ids"], it.body.get("refused"))
            for key, it in documents
            if it
        ]

    def add(self, arguments: Body, entry_ids: list[str]) -> None:
        key = f"{_PREFIX}{time.time_ns():020d}-{os.urandom(4).hex()}"
        self._store.put(key, {"arguments": arguments, "entry_ids": entry_ids}, None)

    def settle(self, queued: Queued, refused: str | None = None) -> None:
        """The target has answered. From the next page on, the copy has the target's state of these entries."""
        with self._store.batch():
            if refused:
                amend(self._store, queued.key, lambda body: body and body | {"refused": refused})
            else:
                self._store.delete(queued.key)
            if cursor := self._copy.cursor:
                self._copy.note(cursor=replace(cursor, todo=[*queued.entry_ids, *cursor.todo]).to_json())
            for key in [key for prefix in _LEFT_BY_INGESTS for key in self._store.keys(prefix)]:
                self._store.delete(key)
