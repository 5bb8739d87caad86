"""Entries and their history in the Store. Every write of an entry goes through here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fleetbrain.core.documents import attempts, scan
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.core.identity import ENTRY_ID, digest, possible_ids
from fleetbrain.core.ports import Store
from fleetbrain.core.times import now

ENTRIES = "entries/"
REMEMBERED_REQUESTS = 8

Edit = Callable[[Entry], Entry]
"""Gives the next state of an entry, or the same state to leave it alone. It runs again after a lost race."""


class Change(NamedTuple):
    before: Entry
    """Of version 0 if there was no entry."""
    after: Entry

    @property
    def written(self) -> bool:
        return self.after.version != self.before.version


def members_prefix(collection: str, origin: str | None = None) -> str:
    """Where the marks are that list a collection's entries, by the file that each came from."""
    prefix = f"members/{digest(collection)[:16]}/"
    return prefix if origin is None else f"{prefix}{digest(origin)[:16]}/"


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store

    def get(self, entry_id: str) -> Entry | None:
        """The present version, which may be a tombstone."""
        return self._read(entry_id)[0]

    def get_many(self, entry_ids: Sequence[str]) -> list[Entry]:
        documents = self.store.get_many([ENTRIES + entry_id for entry_id in entry_ids])
        return [Entry.from_json(document.body) for document in documents if document]

    def require(self, entry_id: str) -> Entry:
        """The present version, which may be a tombstone; an error if there never was one."""
        return self._must_read(entry_id)[0]

    def find(self, identity: str) -> Entry:
        """The entry with this identity, or a blank of version 0 with the id that it would get."""
        return self._locate(identity)[0]

    def require_writable(self, entry: Entry) -> None:
        """A limited key's view of the ledger refuses here what it may only read."""

    def latest_correction(self, entry: Entry) -> Entry | None:
        """The end of its chain of corrections, which may be the entry itself. None if that has been deleted."""
        seen = set()
        while entry.superseded_by and entry.entry_id not in seen and (successor := self.get(entry.superseded_by)):
            seen.add(entry.entry_id)
            entry = successor
        return None if entry.deleted else entry

    def ids(self, after: str = "") -> Iterator[str]:
        names = (key.removeprefix(ENTRIES) for key in self.store.keys(ENTRIES, ENTRIES + after))
        return (name for name in names if ENTRY_ID.fullmatch(name))

    def ids_with_history(self) -> list[str]:
        return list(dict.fromkeys(key.split("/")[1] for key in self.store.keys("history/")))

    def __iter__(self) -> Iterator[Entry]:
        return map(Entry.from_json, scan(self.store, ENTRIES + "ub-"))

    def past(self, entry: Entry) -> Iterator[Entry]:
        """The versions before this one, oldest first."""
        versions = map(Entry.from_json, scan(self.store, _history_prefix(entry.entry_id)))
        # A writer that died, or lost its race, may have copied the present version aside already.
        return (version for version in versions if version.version < entry.version and not entry.purged)

    def version(self, entry: Entry, number: int) -> Entry | None:
        if entry.purged or number > entry.version:
            return None
        if number == entry.version:
            return entry
        document = self.store.get(_history_key(entry.entry_id, number))
        return Entry.from_json(document.body) if document else None

    def change(self, entry_id: str, caller: Caller, edit: Edit) -> Change:
        return self._swap(lambda: self._must_read(entry_id), caller, edit)

    def upsert(self, identity: str, caller: Caller, edit: Edit) -> Change:
        return self._swap(lambda: self._locate(identity), caller, edit)

    def restore(self, entry: Entry, past: Sequence[Entry], present: Entry | None) -> bool:
        """Write an entry and its history just as given, if `present` is still what is stored."""
        stored, etag = self._read(entry.entry_id)
        if stored != present:
            return False
        for version in past:
            self._copy_aside(version)
        self._mark_member(entry)
        return self.store.put(ENTRIES + entry.entry_id, entry.to_json(), etag)

    def purge(self, entry_id: str) -> None:
        """Reduce the entry to a stub, and destroy its past. Safe to run again."""
        for _ in attempts(entry_id):
            entry, etag = self._must_read(entry_id)
            stub = Entry(
                entry_id=entry_id,
                identity=entry.identity,
                version=entry.version + 1,
                deleted=True,
                purged=True,
                library=entry.library,
                former_libraries=entry.former_libraries,
            )
            if entry.purged or self.store.put(ENTRIES + entry_id, stub.to_json(), etag):
                return self._destroy_history(entry_id, ENTRIES + entry_id)

    def renumber_if_put_back(self, entry_id: str) -> bool:
        """An old object that an operator has copied back becomes a new version, and the one it replaced is kept."""
        present, etag = self._read(entry_id)
        # Only a version that has been replaced once is in the history, or one whose replacement is under way.
        if not present or not self.store.get(_history_key(entry_id, present.version)):
            return False
        earlier = map(Entry.from_json, self.store.overwritten(ENTRIES + entry_id))
        lost = max(earlier, key=lambda version: version.version, default=present)
        if lost.version <= present.version or lost.purged:
            return False
        self._copy_aside(lost)
        renumbered = replace(present, version=lost.version + 1, written_at=now(), requests=lost.requests)
        return self.store.put(ENTRIES + entry_id, renumbered.to_json(), etag)

    def _swap(self, read: Callable[[], tuple[Entry, str | None]], caller: Caller, edit: Edit) -> Change:
        turns, copied = attempts("one entry"), False
        while True:
            next(turns)
            before, etag = read()
            if copied and before.purged:  # Our copy may have landed after the purge swept.
                self._destroy_history(before.entry_id)
            if (after := edit(before)) == before:
                return Change(before, before)
            after = _stamped(after, before, caller)
            if before.version and not before.purged:
                if not self._copy_aside(before) and not copied and self.renumber_if_put_back(before.entry_id):
                    continue
                copied = True
            if before.deleted or (after.collection, after.origin) != (before.collection, before.origin):
                self._mark_member(after)
            if self.store.put(ENTRIES + after.entry_id, after.to_json(), etag):
                return Change(before, after)

    def _copy_aside(self, entry: Entry) -> bool:
        return self.store.put(_history_key(entry.entry_id, entry.version), entry.to_json(), None)

    def _mark_member(self, entry: Entry) -> None:
        # Before the entry is written: a mark without an entry is harmless, an entry without one is never pruned.
        if entry.collection and not entry.deleted:
            self.store.put(members_prefix(entry.collection, entry.origin or "") + entry.entry_id, {}, None)

    def _destroy_history(self, entry_id: str, *and_leftovers_of: str) -> None:
        for key in list(self.store.keys(_history_prefix(entry_id))):
            self.store.delete(key)
        self.store.shred([*and_leftovers_of, _history_prefix(entry_id)])

    def _locate(self, identity: str) -> tuple[Entry, str | None]:
        entry_ids = possible_ids(identity)
        while True:
            entry, etag = self._read(entry_id := next(entry_ids))
            if entry is None or entry.identity == identity:
                return entry or Entry(entry_id=entry_id, identity=identity), etag

    def _must_read(self, entry_id: str) -> tuple[Entry, str | None]:
        entry, etag = self._read(entry_id)
        if entry is None:
            raise no_entry(entry_id)
        return entry, etag

    def _read(self, entry_id: str) -> tuple[Entry | None, str | None]:
        if not ENTRY_ID.fullmatch(entry_id):
            raise Invalid(f"{shown(entry_id)} is not an entry id; an id is `ub-` and 12 hex digits")
        document = self.store.get(ENTRIES + entry_id)
        return (Entry.from_json(document.body), document.etag) if document else (None, None)


def no_entry(entry_id: str) -> NotFound:
    return NotFound(f"there is no entry {entry_id}; search for it to get its id")


def _stamped(after: Entry, before: Entry, caller: Caller) -> Entry:
    moment = now()
    requests = (*before.requests, caller.request) if caller.request else before.requests
    former = before.former_libraries
    if before.version and after.library != before.library:
        former = tuple(dict.fromkeys([*former, before.library or ""]))
    return replace(
        after,
        former_libraries=former,
        version=before.version + 1,
        agent_id=after.agent_id or caller.agent_id,
        source_ship=after.source_ship or caller.ship,
        created_at=after.created_at or moment,
        written_by=caller.agent_id,
        written_at=moment,
        restores=None if after.restores == before.restores else after.restores,
        requests=requests[-REMEMBERED_REQUESTS:],
    )


def _history_prefix(entry_id: str) -> str:
    return f"history/{entry_id}/"


def _history_key(entry_id: str, version: int) -> str:
    return f"{_history_prefix(entry_id)}{version:010d}"
