"""The half of a sync that reads a source, and tells which of its records have changed. It runs where the source is."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Conflict, Forbidden, Invalid, TooLarge
from fleetbrain.core.identity import nfc, record_identity
from fleetbrain.readers.records import Note, NothingToIndex, Record, Skipped
from fleetbrain.sync.collections import Source

BATCH_RECORDS = 100


@dataclass
class SyncReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Changed(NamedTuple):
    record: Record
    collection: str
    note: Note


class Known(NamedTuple):
    """A collection that the caller may write."""

    name: str
    library: str | None
    is_ours: bool
    source: str
    """A bare path if it is on this machine."""


class SourceReading(ABC):
    """`take` the source's records, `prune` what it no longer has, then `finish`. It may be cut off at any point."""

    batch_chars = 300_000
    batch_seconds = 1.0
    looked_up_at_once = 1

    def __init__(self, source: Source, report: SyncReport | None) -> None:
        self.report = report or SyncReport()
        self.changed: list[str] = []
        """The entries that wait to be indexed."""
        self.failures: list[Skipped] = []
        """What was skipped because it could not be read."""
        self._source = source
        self._libraries: dict[str, str | None] = {}  # of each collection that has been taken for this source
        self._identities: set[str] = set()
        self._unread: set[str] = set()

    def take(self, items: Iterable[Record | Skipped]) -> None:
        """Files are parsed with no lock held, and written a batch at a time."""
        batch: list[Changed] = []
        chars, flushed = 0, time.monotonic()
        for item, present in self._with_entries(map(self._unless_foreign, items)):
            if isinstance(item, Skipped):
                self._skip(item)
            elif present and (note := self._read_if_changed(item, collection := self.collection_of(item), present)):
                batch.append(Changed(item, collection, note))
                chars += len(note.content)
            if (
                len(batch) >= BATCH_RECORDS
                or chars > self.batch_chars
                or time.monotonic() > flushed + self.batch_seconds
            ):
                self._write(batch)
                batch, chars, flushed = [], 0, time.monotonic()
        self._write(batch)

    def keep(self, origin: str) -> None:
        """Leave the entries of a file or folder as they are, without reading it."""
        self._unread.add(origin)

    def take_collection(self, name: str) -> str | None:
        """Returns its library."""
        if name not in self._libraries:
            self._libraries[name] = self._own(name)
        return self._libraries[name]

    def collection_of(self, record: Record) -> str:
        name = nfc(self._source.collection if self._source.insist else record.collection or self._source.collection)
        self.take_collection(name)
        return name

    @abstractmethod
    def prune(self, *, may_empty: bool) -> bool:
        """Remove the entries that were not taken. False if it was stopped."""

    @abstractmethod
    def finish(self) -> SyncReport: ...

    @abstractmethod
    def known_collections(self) -> list[Known]: ...

    def _collections(self) -> list[str]:
        """Those of this source. One folder may be given to several libraries, and a sync leaves the others alone."""
        libraries = set(self._libraries.values()) or ({self._source.library} if self._source.library else None)
        ours = (each for each in self.known_collections() if each.is_ours)
        return [each.name for each in ours if libraries is None or each.library in libraries]

    @abstractmethod
    def _own(self, collection: str) -> str | None: ...

    @abstractmethod
    def _find(self, identities: Sequence[str]) -> list[Entry]:
        """Of version 0 where there is none."""

    @abstractmethod
    def _write(self, batch: list[Changed]) -> None: ...

    def _found_unchanged(self, record: Record, collection: str, present: Entry) -> None:
        self.report.unchanged += 1

    def _found_blank(self, record: Record, collection: str, present: Entry) -> None:
        return

    def _stays(self, entry: Entry) -> bool:
        """Whether it was taken, or comes from a file or folder that went unread."""
        parts = (entry.origin or "").split("/")
        folders = ("".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts)))
        return entry.identity in self._identities or not self._unread.isdisjoint([entry.origin, *folders])

    def _left_as_it_is(self, collection: str) -> Conflict:
        return Conflict(
            f"{self._source.location} has nothing to index, so collection {collection!r} was left as it is; "
            "pass --prune to empty it"
        )

    def _agrees(self, entry: Entry, record: Record, collection: str) -> bool:
        wanted = (record.fingerprint, record.origin, self._libraries[collection])
        return not entry.deleted and (entry.fingerprint, entry.origin, entry.library) == wanted

    def _unless_foreign(self, item: Record | Skipped) -> Record | Skipped:
        if self._source.lenient and isinstance(item, Record) and item.collection:
            try:
                self.collection_of(item)
            except (Conflict, Forbidden, Invalid) as error:
                return Skipped(item.place, str(error), unread=item.origin)
        return item

    def _with_entries(self, items: Iterable[Record | Skipped]) -> Iterator[tuple[Record | Skipped, Entry | None]]:
        """Each record with the entry that it has now."""
        for group in batched(items, self.looked_up_at_once):
            records = [item for item in group if isinstance(item, Record)]
            entries = iter(self._find([record_identity(self.collection_of(each), each.id) for each in records]))
            yield from ((item, next(entries) if isinstance(item, Record) else None) for item in group)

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
        if self._agrees(present, record, collection):
            self._found_unchanged(record, collection, present)
        else:
            try:
                note = record.read()
            except NothingToIndex as error:
                self._skip(Skipped(record.place, str(error)))
                if present.version:
                    self._found_blank(record, collection, present)
                return None
            except (Invalid, TooLarge) as error:
                self._skip(Skipped(record.place, str(error), unread=record.origin))
                return None
            self.report.warnings += (f"{record.place}: {warning}" for warning in note.warnings)
        self._identities.add(present.identity)
        return note

    def _skip(self, skipped: Skipped) -> None:
        self.report.skipped.append({"path": skipped.path, "reason": skipped.reason})
        if skipped.unread is not None:
            self.failures.append(skipped)
            self.keep(skipped.unread)
