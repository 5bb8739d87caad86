"""The server's half of a sync over HTTP: a paged manifest, a batch put, and the removal of named entries.

Each call stands alone and may be repeated. Nothing is removed unless the client names it with its fingerprint.
"""

from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetbrain.arguments import Address, Label
from fleetbrain.core import limits
from fleetbrain.core.access import library_name
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Invalid
from fleetbrain.core.identity import nfc, record_identity
from fleetbrain.core.ledger import members_prefix
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.ports import Body
from fleetbrain.core.tags import split_tags
from fleetbrain.core.times import parse_time
from fleetbrain.readers.records import Note, Record
from fleetbrain.services import Services
from fleetbrain.sync import collections
from fleetbrain.sync.collections import Source
from fleetbrain.sync.engine import Sync, mark_of
from fleetbrain.sync.reading import BATCH_RECORDS

EMBEDDED_AT_ONCE = 100_000
"""In characters, a few seconds' work. A larger batch is left to the background."""

_PAGE = 1_000
_PAGE_BYTES = 2 * limits.MIB


class SyncRequest(BaseModel):
    location: Address
    kind: Literal["file", "directus"]
    machine: Label | None = None
    library: Label | None = None
    collection: Label | None = None
    adopt: bool = False


class ManifestRequest(SyncRequest):
    after: Label = ""


class SentRecord(BaseModel):
    id: Annotated[str, Field(min_length=1)]
    origin: str
    fingerprint: Label
    modified: Label | None = None
    note: Note


class PutRequest(SyncRequest):
    collection: Label
    records: Annotated[list[SentRecord], Field(max_length=BATCH_RECORDS)]
    moved: Annotated[list[str], Field(max_length=BATCH_RECORDS)] = []
    """The ids of records that stay as they are, and follow the collection to its library."""


class RemoveRequest(SyncRequest):
    collection: Label
    fingerprints: Annotated[dict[str, Label], Field(max_length=BATCH_RECORDS)]
    """By record id."""
    finished: bool = False


def manifest(services: Services, caller: Caller, request: ManifestRequest) -> Body:
    """Takes the collection for the source, and lists its entries. Without one, it names the caller's collections."""
    sync, source = _sync(services, caller, request)
    if not (name := source.collection):
        return {"collections": sync.known_collections()}
    library = sync.take_collection(name)
    marks = list(islice(services.store.keys(members_prefix(name), request.after), _PAGE))
    entries = {each.entry_id: each for each in services.ledger.get_many([mark.rpartition("/")[2] for mark in marks])}
    rows, room, last = [], _PAGE_BYTES, marks[-1] if len(marks) == _PAGE else None
    for mark in marks:
        if (entry := entries.get(mark.rpartition("/")[2])) and not entry.deleted and entry.collection == name:
            rows.append([entry.id, entry.origin, entry.fingerprint, entry.library])
            if (room := room - len(limits.dump_json(rows[-1]).encode())) < 0:
                last = mark
                break
    return {"library": library, "entries": rows, "next": last}


def put(services: Services, caller: Caller, request: PutRequest) -> Body:
    sync, source = _sync(services, caller, request)
    sync.take_collection(source.collection)
    moved = (services.ledger.find(record_identity(source.collection, each)) for each in request.moved)
    sync.move_along(source.collection, [each.entry_id for each in moved])
    sync.take(map(_record, request.records))
    slow = sum(len(each.note.content) for each in request.records) > EMBEDDED_AT_ONCE
    sync.report.warnings += services.schedule.index_after_write(sync.changed, slow=slow).warnings
    return vars(sync.report)


def remove(services: Services, caller: Caller, request: RemoveRequest) -> Body:
    sync, source = _sync(services, caller, request)
    library = sync.take_collection(source.collection)

    def remove_one(record_id: str) -> tuple[str, bool] | None:
        if not (entry := services.ledger.find(record_identity(source.collection, record_id))).version:
            return None

        def edit(present: Entry) -> Entry:
            return (
                replace(present, deleted=True, library=library)
                if present.fingerprint == request.fingerprints[record_id]
                else present
            )

        change = services.ledger.change(entry.entry_id, caller, edit)
        if change.after.deleted:
            services.store.delete(mark_of(source.collection, entry.origin or "", entry.entry_id))
        return entry.entry_id, change.written

    with services.store.batch():
        removed = dict(filter(None, in_parallel(remove_one, list(request.fingerprints), services.store.concurrency)))
    warnings = services.schedule.index_after_write(list(removed)).warnings if removed else []
    if request.finished:
        collections.mark_synced(services.store, source.collection)
    return {"removed": sum(removed.values()), "warnings": warnings}


def _sync(services: Services, caller: Caller, request: SyncRequest) -> tuple[Sync, Source]:
    library = library_name(request.library or "") or None
    if caller.access and library:
        caller.access.require(library)
    machine = request.machine
    if machine and caller.key_id:  # Containers share host names, so the key's name tells them apart too.
        machine = f"{caller.agent_id}@{caller.ship}/{machine}"
    name = nfc(request.collection or "")
    source = Source(request.location, request.kind, name, insist=True, machine=machine, library=library)
    return Sync(services, caller, source, adopt=request.adopt), source


def _record(sent: SentRecord) -> Record:
    def read() -> Note:
        note = sent.note
        limits.check_text(note.content)
        if any(not 0 <= offset <= len(note.content) for offset, _ in note.headings):
            raise Invalid("a heading lies outside the text")
        limits.check_size("its metadata", len(limits.dump_json(note.metadata).encode()), limits.TEXT_BYTES)
        if len(note.questions) > 1 or any(len(each) > limits.QUERY_CHARS for each in note.questions):
            raise Invalid(f"a record answers one question at most, of up to {limits.QUERY_CHARS} characters")
        times = {name: parse_time(at, name) for name in ("created_at", "updated_at") if (at := getattr(note, name))}
        return replace(note, title=note.title[: limits.LABEL_CHARS], tags=split_tags(note.tags), warnings=(), **times)  # type: ignore[arg-type]

    modified = sent.modified and parse_time(sent.modified, "modified")
    return Record(
        id=nfc(sent.id), origin=sent.origin, place=sent.id, fingerprint=sent.fingerprint, read=read, modified=modified
    )
