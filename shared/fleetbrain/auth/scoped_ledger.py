"""The entries as a limited key sees them: those of other libraries do not exist, and cannot be changed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fleetbrain.core.access import Access
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Forbidden
from fleetbrain.core.ledger import Change, Edit, Ledger, no_entry

HIDDEN = "ub-000000000000"
"""Stands for a correction in another library. The entry that it has replaced must not look current."""


class ScopedLedger(Ledger):
    """It has no store of its own, so a method of `Ledger` that is not repeated here fails."""

    def __init__(self, ledger: Ledger, access: Access) -> None:
        self._ledger = ledger
        self._access = access

    def visible(self, entries: Iterable[Entry]) -> list[Entry]:
        return [self._shown(entry) for entry in entries if self._reads(entry)]

    def get(self, entry_id: str) -> Entry | None:
        return self._if_visible(self._ledger.get(entry_id))

    def get_many(self, entry_ids: Sequence[str]) -> list[Entry]:
        return self.visible(self._ledger.get_many(entry_ids))

    def require(self, entry_id: str) -> Entry:
        if not (entry := self.get(entry_id)):
            raise no_entry(entry_id)
        return entry

    def require_writable(self, entry: Entry) -> None:
        if not self._access.writes(entry.library):
            raise Forbidden(f"entry {entry.entry_id} is outside this key's libraries, so it may only be read")

    def find(self, identity: str) -> Entry:
        entry = self._ledger.find(identity)
        return self._if_visible(entry) or Entry(entry_id=entry.entry_id, identity=identity)

    def ids(self, after: str = "") -> Iterator[str]:
        """Those of other libraries too. They are for `get_many`, and never for a reply."""
        return self._ledger.ids(after)

    def past(self, entry: Entry) -> Iterator[Entry]:
        return iter(self.visible(self._ledger.past(entry)))

    def version(self, entry: Entry, number: int) -> Entry | None:
        return self._if_visible(self._ledger.version(entry, number))

    def change(self, entry_id: str, caller: Caller, edit: Edit) -> Change:
        self.require(entry_id)
        return self._shown_change(self._ledger.change(entry_id, caller, self._guarded(edit)))

    def upsert(self, identity: str, caller: Caller, edit: Edit) -> Change:
        def guarded(stored: Entry) -> Entry:
            # A file that was removed before its collection moved here, and is back. Its past stays where it was.
            if stored.deleted and stored.collection and not self._access.writes(stored.library):
                blank = Entry(entry_id=stored.entry_id, identity=identity, version=stored.version, deleted=True)
                if (edited := edit(blank)) == blank:
                    return stored
                self.require_writable(edited)
                return edited
            return self._guarded(edit)(stored)

        return self._shown_change(self._ledger.upsert(identity, caller, guarded))

    def purge(self, entry_id: str) -> None:
        self.require_writable(self.require(entry_id))
        self._ledger.purge(entry_id)

    def _guarded(self, edit: Edit) -> Edit:
        def guarded(stored: Entry) -> Entry:
            # A stub of release 1.0.0 names no library. Only an identity in the caller's own can lead to one.
            if stored.version and not (stored.purged and not stored.library):
                if not self._reads(stored):
                    raise Forbidden("its entry is outside this key's libraries")
                self.require_writable(stored)
            shown = self._shown(stored)
            if (edited := edit(shown)) == shown:
                return stored
            self.require_writable(edited)
            # What the caller could not see, it has not changed.
            unseen = [name for name in ("supersedes", "superseded_by") if getattr(shown, name) != getattr(stored, name)]
            return replace(edited, **{name: getattr(stored, name) for name in unseen})

        return guarded

    def _reads(self, entry: Entry) -> bool:
        return self._access.reads(entry.library) and not (entry.purged and not entry.library)

    def _if_visible(self, entry: Entry | None) -> Entry | None:
        return self._shown(entry) if entry and self._reads(entry) else None

    def _shown(self, entry: Entry) -> Entry:
        """A key without libraries can correct one library's entry in another. The link must not show either."""
        if entry.supersedes and (predecessor := self._ledger.get(entry.supersedes)):
            changeable = self._access.writes(predecessor.library) or not self._access.writes(entry.library)
            entry = entry if self._reads(predecessor) and changeable else replace(entry, supersedes=None)
        if entry.superseded_by and not self._reads(self._ledger.get(entry.superseded_by) or entry):
            entry = replace(entry, superseded_by=HIDDEN)
        return replace(entry, former_libraries=()) if entry.former_libraries else entry

    def _shown_change(self, change: Change) -> Change:
        return Change(self._shown(change.before), self._shown(change.after))
