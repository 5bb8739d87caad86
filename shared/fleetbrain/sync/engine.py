"""Makes a brain's entries agree with a source's records, whatever kind of source it is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Forbidden
from fleetbrain.core.identity import possible_ids, record_identity
from fleetbrain.core.ledger import Change, members_prefix
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.times import now
from fleetbrain.readers.records import Note, Record, Skipped, same_data
from fleetbrain.services import Services
from fleetbrain.sync import collections
from fleetbrain.sync.collections import Source
from fleetbrain.sync.reading import BATCH_RECORDS, Changed, Known, SourceReading, SyncReport

T = TypeVar("T")
R = TypeVar("R")


class Sync(SourceReading):
    """Into a brain that this process reaches directly."""

    def __init__(
        self,
        services: Services,
        caller: Caller,
        source: Source,
        *,
        adopt: bool = False,
        report: SyncReport | None = None,
    ) -> None:
        super().__init__(source, report)
        self.looked_up_at_once = services.store.concurrency
        self._services = services
        self._caller = caller
        self._adopt = adopt
        self._categories = services.settings.all_categories
        self._seen: set[str] = set()  # the member marks of the entries that the source holds
        self._blank: list[str] = []  # and those of entries whose records have become blank
        services.store.create()

    def pass_over(self, record: Record) -> None:
        """Count a record as taken, because an earlier run over the same source took it. The Store is not asked."""
        identity = record_identity(collection := self.collection_of(record), record.id)
        self._identities.add(identity)
        self._seen.add(mark_of(collection, record.origin, next(possible_ids(identity))))

    def remove_blank(self) -> None:
        """For a run that stops early: a later one, which passes over these records, will not know that they are."""
        self._remove_all(self._blank)

    def prune(
        self, *, may_empty: bool, origin: str | None = None, must_stop: Callable[[], bool] = lambda: False
    ) -> bool:
        """Remove the entries that were not taken: of the whole source, or of one `origin` in it. False if stopped."""
        store = self._services.store
        for collection in self._collections():
            marks = set(store.keys(prefix := members_prefix(collection, origin)))
            stale = sorted(marks - self._seen)
            if stale and not (may_empty or self._seen or self._unread):
                raise self._left_as_it_is(collection)
            # A sync that removed an entry may have taken its mark just after another had brought the entry back.
            lost = [mark for mark in self._seen - marks if mark.startswith(prefix)]
            self._map(lambda mark: store.put(mark, {}, None), lost)
            for batch in batched(stale, BATCH_RECORDS):
                if self._remove_all(batch) and batch[-1] != stale[-1] and must_stop():
                    return False
        return True

    @property
    def taken(self) -> int:
        return len(self._seen)

    def finish(self) -> SyncReport:
        for collection in self._collections():
            if self._libraries.get(collection):
                marks = set(self._services.store.keys(members_prefix(collection))) - self._seen
                self.move_along(collection, [mark.rpartition("/")[2] for mark in sorted(marks)])
            collections.mark_synced(self._services.store, collection)
        return self.report

    def move_along(self, collection: str, entry_ids: list[str]) -> None:
        """Entries that stay without having been read go to the collection's library too."""
        ledger, library = self._services.ledger, self._libraries[collection]

        def move(entry_id: str) -> None:
            ledger.change(entry_id, self._caller, lambda entry: replace(entry, library=library))

        for batch in batched(entry_ids, BATCH_RECORDS):
            members = (entry for entry in ledger.get_many(batch) if entry.collection == collection)
            if left := [entry.entry_id for entry in members if entry.library != library]:
                with self._services.store.batch():
                    self._map(move, left)
                self.changed += left

    def known_collections(self) -> list[Known]:
        access, here = self._caller.access, f"{self._source.machine}:"
        return [
            Known(each.name, each.library, self._source.owns(each.source), each.source.removeprefix(here))
            for each in collections.all_collections(self._services.store)
            if not access or access.writes(each.library)
        ]

    def _own(self, collection: str) -> str | None:
        store, access = self._services.store, self._caller.access
        return collections.own(store, collection, self._source, adopt=self._adopt, access=access)

    def _find(self, identities: Sequence[str]) -> list[Entry]:
        return self._map(self._services.ledger.find, identities)

    def _found_unchanged(self, record: Record, collection: str, present: Entry) -> None:
        super()._found_unchanged(record, collection, present)
        self._seen.add(mark_of(collection, record.origin, present.entry_id))

    def _found_blank(self, record: Record, collection: str, present: Entry) -> None:
        self._blank.append(mark_of(collection, record.origin, present.entry_id))

    def _map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return in_parallel(work, items, self._services.store.concurrency)

    def _write(self, batch: list[Changed]) -> None:
        if not batch:
            return

        def write(item: Changed) -> Change | Skipped:
            record, collection, _ = item
            identity = record_identity(collection, record.id)
            try:
                return self._services.ledger.upsert(identity, self._caller, partial(self._entry, *item))
            except Forbidden as error:
                if not self._caller.access:  # Then it is the file that is read-only.
                    raise
                return Skipped(record.place, str(error), unread=record.origin)

        with self._services.store.batch():
            changes = self._map(write, batch)
        for (record, collection, _), change in zip(batch, changes, strict=True):
            if isinstance(change, Skipped):
                self._skip(change)
                continue
            self._seen.add(mark_of(collection, record.origin, change.after.entry_id))
            self.changed.append(change.after.entry_id)
            if change.before.deleted or not change.before.version:
                self.report.added += 1
            else:
                self.report.updated += 1

    def _entry(self, record: Record, collection: str, note: Note, present: Entry) -> Entry:
        if self._agrees(present, record, collection):
            return present  # Another sync got here first.
        known = present.version and not present.deleted
        fields = {name: value for name, value in vars(note).items() if name != "warnings"}
        fields["category"] = note.category if note.category in self._categories else "knowledge"
        fields["created_at"] = note.created_at or (present.created_at if known else record.modified or "")
        only_reread = same_data(record.fingerprint, present.fingerprint or "")  # by a newer reader, which is no edit
        edited = present.updated_at if only_reread else record.modified or now()
        fields["updated_at"] = note.updated_at or (edited if known else None)
        return Entry(
            entry_id=present.entry_id,
            identity=present.identity,
            source=self._source.kind,
            agent_id=present.agent_id,
            source_ship=present.source_ship,
            library=self._libraries[collection],
            collection=collection,
            id=record.id,
            origin=record.origin,
            fingerprint=record.fingerprint,
            unknown=present.unknown,
            **fields,
        )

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
            return not entry.deleted and mark == mark_of(entry.collection or "", entry.origin or "", entry_id)

        if (entry := self._services.ledger.get(entry_id)) and marked(entry):
            if self._stays(entry):
                return None
            library = self._libraries.get(entry.collection or "", entry.library)  # Its history moves with the rest.
            change = self._services.ledger.change(
                entry_id, self._caller, lambda it: replace(it, deleted=True, library=library) if marked(it) else it
            )
        self._services.store.delete(mark)
        return change


def mark_of(collection: str, origin: str, entry_id: str) -> str:
    return members_prefix(collection, origin) + entry_id
