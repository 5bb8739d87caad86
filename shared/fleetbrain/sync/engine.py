"""Makes a brain's entries agree with a source's records, whatever kind of source it is."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Conflict, Invalid, TooLarge
from fleetbrain.core.identity import nfc, possible_ids, record_identity
from fleetbrain.core.ledger import Change, members_prefix
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.times import now
from fleetbrain.readers.records import Note, NothingToIndex, Record, Skipped
from fleetbrain.services import Services
from fleetbrain.sync import collections

T = TypeVar("T")
R = TypeVar("R")

_BATCH_RECORDS = 100
_BATCH_CHARS = 300_000
_BATCH_SECONDS = 1.0


@dataclass
class SyncReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    location: str
    """What owns the collections: a real path, or an address."""
    kind: str
    """Shown as each entry's `source`."""
    collection: str
    insist: bool = False
    """Put every record in `collection`, even one that names another."""
    lenient: bool = False
    """Skip a record that names another source's collection, instead of failing: the source has other files."""


class Sync:
    """`take` the source's records, `prune` what it no longer has, then `finish`. It may be cut off at any point."""

    def __init__(
        self,
        services: Services,
        caller: Caller,
        source: Source,
        *,
        adopt: bool = False,
        report: SyncReport | None = None,
    ) -> None:
        self.report = report or SyncReport()
        self.changed: list[str] = []
        self.failures: list[Skipped] = []
        """What was skipped because it could not be read."""
        self._services = services
        self._caller = caller
        self._source = source
        self._adopt = adopt
        self._categories = services.settings.all_categories
        self._owned: set[str] = set()
        self._seen: set[str] = set()  # the member marks of the entries that the source holds
        self._blank: list[str] = []  # and those of entries whose records have become blank
        self._identities: set[str] = set()
        self._unread: set[str] = set()
        services.store.create()

    def take(self, items: Iterable[Record | Skipped]) -> None:
        """Files are parsed with no lock held, and written a batch at a time."""
        batch: list[tuple[Record, str, Note]] = []
        chars, flushed = 0, time.monotonic()
        for item, present in self._with_entries(map(self._unless_foreign, items)):
            if isinstance(item, Skipped):
                self._skip(item)
            elif present and (note := self._read_if_changed(item, collection := self._collection_of(item), present)):
                batch.append((item, collection, note))
                chars += len(note.content)
            if len(batch) >= _BATCH_RECORDS or chars > _BATCH_CHARS or time.monotonic() > flushed + _BATCH_SECONDS:
                self._write(batch)
                batch, chars, flushed = [], 0, time.monotonic()
        self._write(batch)

    def pass_over(self, record: Record) -> None:
        """Count a record as taken, because an earlier run over the same source took it. The Store is not asked."""
        identity = record_identity(collection := self._collection_of(record), record.id)
        self._identities.add(identity)
        self._seen.add(_mark(collection, record.origin, next(possible_ids(identity))))

    def remove_blank(self) -> None:
        """For a run that stops early: a later one, which passes over these records, will not know that they are."""
        self._remove_all(self._blank)

    def keep(self, origin: str) -> None:
        """Leave the entries of a file or folder as they are, without reading it."""
        self._unread.add(origin)

    def prune(
        self, *, may_empty: bool, origin: str | None = None, must_stop: Callable[[], bool] = lambda: False
    ) -> bool:
        """Remove the entries that were not taken: of the whole source, or of one `origin` in it. False if stopped."""
        store = self._services.store
        for collection in self._collections():
            marks = set(store.keys(prefix := members_prefix(collection, origin)))
            stale = sorted(marks - self._seen)
            if stale and not (may_empty or self._seen or self._unread):
                raise Conflict(
                    f"{self._source.location} has nothing to index, so collection {collection!r} was left as it is; "
                    "pass --prune to empty it"
                )
            # A sync that removed an entry may have taken its mark just after another had brought the entry back.
            lost = [mark for mark in self._seen - marks if mark.startswith(prefix)]
            self._map(lambda mark: store.put(mark, {}, None), lost)
            for batch in batched(stale, _BATCH_RECORDS):
                if self._remove_all(batch) and batch[-1] != stale[-1] and must_stop():
                    return False
        return True

    @property
    def taken(self) -> int:
        return len(self._seen)

    def finish(self) -> SyncReport:
        for collection in self._collections():
            collections.mark_synced(self._services.store, collection)
        return self.report

    def _collections(self) -> list[str]:
        everything = collections.all_collections(self._services.store)
        return [each.name for each in everything if each.source == self._source.location]

    def _unless_foreign(self, item: Record | Skipped) -> Record | Skipped:
        if self._source.lenient and isinstance(item, Record) and item.collection:
            try:
                self._collection_of(item)
            except (Conflict, Invalid) as error:
                return Skipped(item.place, str(error), unread=item.origin)
        return item

    def _collection_of(self, record: Record) -> str:
        name = nfc(self._source.collection if self._source.insist else record.collection or self._source.collection)
        if name not in self._owned:
            collections.own(self._services.store, name, self._source.location, adopt=self._adopt)
            self._owned.add(name)
        return name

    def _map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return in_parallel(work, items, self._services.store.concurrency)

    def _with_entries(self, items: Iterable[Record | Skipped]) -> Iterator[tuple[Record | Skipped, Entry | None]]:
        """Each record with the entry that it has now."""
        for group in batched(items, self._services.store.concurrency):
            names = [record_identity(self._collection_of(it), it.id) if isinstance(it, Record) else "" for it in group]
            entries = self._map(lambda identity: self._services.ledger.find(identity) if identity else None, names)
            yield from zip(group, entries, strict=True)

    def _read_if_changed(self, record: Record, collection: str, present: Entry) -> Note | None:
        if present.identity in self._identities:
            self._skip(
                Skipped(
                    record.place,
                    f"the id {record.id!r} came earlier in {collection!r}; give this another id or collection",
                )
            )
            return None
        note = None
        if _agrees(present, record):
            self.report.unchanged += 1
            self._seen.add(_mark(collection, record.origin, present.entry_id))
        else:
            try:
                note = record.read()
            except NothingToIndex as error:
                self._skip(Skipped(record.place, str(error)))
                if present.version:
                    self._blank.append(_mark(collection, record.origin, present.entry_id))
                return None
            except (Invalid, TooLarge) as error:
                self._skip(Skipped(record.place, str(error), unread=record.origin))
                return None
            self.report.warnings += (f"{record.place}: {warning}" for warning in note.warnings)
        self._identities.add(present.identity)
        return note

    def _write(self, batch: list[tuple[Record, str, Note]]) -> None:
        if not batch:
            return

        def write(item: tuple[Record, str, Note]) -> Change:
            record, collection, _ = item
            identity = record_identity(collection, record.id)
            return self._services.ledger.upsert(identity, self._caller, partial(self._entry, *item))

        with self._services.store.batch():
            changes = self._map(write, batch)
        for (record, collection, _), change in zip(batch, changes, strict=True):
            self._seen.add(_mark(collection, record.origin, change.after.entry_id))
            self.changed.append(change.after.entry_id)
            if change.before.deleted or not change.before.version:
                self.report.added += 1
            else:
                self.report.updated += 1

    def _entry(self, record: Record, collection: str, note: Note, present: Entry) -> Entry:
        if _agrees(present, record):
            return present  # Another sync got here first.
        known = present.version and not present.deleted
        fields = {name: value for name, value in vars(note).items() if name != "warnings"}
        fields["category"] = note.category if note.category in self._categories else "knowledge"
        fields["created_at"] = note.created_at or (present.created_at if known else record.modified or "")
        fields["updated_at"] = note.updated_at or ((record.modified or now()) if known else None)
        return Entry(
            entry_id=present.entry_id,
            identity=present.identity,
            source=self._source.kind,
            agent_id=present.agent_id,
            source_ship=present.source_ship,
            collection=collection,
            id=record.id,
            origin=record.origin,
            fingerprint=record.fingerprint,
            unknown=present.unknown,
            **fields,
        )

    def _skip(self, skipped: Skipped) -> None:
        self.report.skipped.append({"path": skipped.path, "reason": skipped.reason})
        if skipped.unread is not None:
            self.failures.append(skipped)
            self.keep(skipped.unread)

    def _remove_all(self, marks: Sequence[str]) -> bool:
        """Whether any entry went."""
        with self._services.store.batch():
            changes = [change for change in self._map(self._remove, marks) if change]
        self.report.removed += sum(change.written for change in changes)
        self.changed += (change.after.entry_id for change in changes)
        return bool(changes)

    def _remove(self, mark: str) -> Change | None:
        """Delete the entry that a mark stands for, unless it has moved to another file or its file went unread."""
        entry_id, change = mark.rpartition("/")[2], None

        def marked(entry: Entry) -> bool:
            return not entry.deleted and mark == _mark(entry.collection or "", entry.origin or "", entry_id)

        if (entry := self._services.ledger.get(entry_id)) and marked(entry):
            parts = (entry.origin or "").split("/")
            folders = ("".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts)))
            # Its identity is known only if it was passed over, and its id is not the first possible one.
            if entry.identity in self._identities or not self._unread.isdisjoint([entry.origin, *folders]):
                return None
            change = self._services.ledger.change(
                entry_id, self._caller, lambda it: replace(it, deleted=True) if marked(it) else it
            )
        self._services.store.delete(mark)
        return change


def _mark(collection: str, origin: str, entry_id: str) -> str:
    return members_prefix(collection, origin) + entry_id


def _agrees(entry: Entry, record: Record) -> bool:
    return not entry.deleted and (entry.fingerprint, entry.origin) == (record.fingerprint, record.origin)
