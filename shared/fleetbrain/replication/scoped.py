"""The feed as a limited key gets it. A cursor names entries of every library, so it travels sealed."""

from dataclasses import replace

from fleetbrain.auth.scoped_ledger import ScopedLedger
from fleetbrain.auth.seal import Seal
from fleetbrain.core.access import Access
from fleetbrain.core.entry import Entry
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Chunk
from fleetbrain.indexing.changes import Cursor, Page
from fleetbrain.services import Services


class ScopedFeed:
    def __init__(self, services: Services, access: Access) -> None:
        self._access = access
        self._whole = services.ledger
        self._view = ScopedLedger(services.ledger, access)
        self._seal = Seal(services.store)
        # A cursor from before the key was narrowed does not open, so the replica starts afresh.
        self._purpose = dump_json(["cursor", sorted(access.libraries), access.read_shared])

    def opened(self, cursor: Cursor | None) -> Cursor | None:
        inner = cursor and self._seal.open(self._purpose, str(cursor.position.get("sealed")))
        if not (cursor and inner):
            return None
        return replace(Cursor.of(inner), todo=[*cursor.todo, *inner["todo"]])

    def sealed(self, cursor: Cursor, asked_with: Cursor | None) -> Cursor:
        if asked_with and not asked_with.todo and self.opened(asked_with) == cursor:
            return asked_with  # Or an idle replica would write a new one on every call.
        return Cursor("sealed", {"sealed": self._seal.close(self._purpose, cursor.to_json())})

    def filtered(self, page: Page, asked_for: list[str]) -> Page:
        """What has left the key's libraries is sent as absent. So is what the replica names and may not read."""
        deleted = [entry.entry_id for entry, _ in page.entries if entry.deleted]
        stored = {entry.entry_id: entry for entry in self._whole.get_many(deleted)}  # The page's have no library.
        kept: list[tuple[Entry, list[Chunk]]] = []
        for entry, chunks in page.entries:
            whole = stored.get(entry.entry_id, entry)
            if whole.version and (shown := self._view.visible([whole])):
                kept.append((entry if entry.deleted else shown[0], chunks))
            elif entry.entry_id in asked_for or any(map(self._access.reads, whole.former_libraries)):
                kept.append((Entry(entry_id=entry.entry_id, identity="", deleted=True), []))
        return replace(page, entries=kept)
