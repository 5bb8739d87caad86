"""The brain's half of `import`: it checks a batch of an export, and stores what it does not have."""

from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from fleetbrain.core import settings, votes
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Forbidden, Invalid, shown
from fleetbrain.core.identity import ENTRY_ID, digest
from fleetbrain.core.limits import check_data, dump_json
from fleetbrain.core.ports import Body
from fleetbrain.core.settings import Settings
from fleetbrain.core.times import parse_time
from fleetbrain.services import Services
from fleetbrain.sync.collections import Collection, collection_key
from fleetbrain.sync.receiving import EMBEDDED_AT_ONCE

Outcome = Literal["skipped", "added", "updated", "unchanged"]


class Lineage(BaseModel):
    versions: list[Body]
    """Oldest first."""
    follows: str | None = None
    """For a later part of a long history: the `fingerprint` of the version before it."""


class ImportRequest(BaseModel):
    settings: Body | None = None
    collections: list[Body] = []
    lineages: list[Lineage] = []
    feedback: dict[str, dict[str, Body]] = {}
    """Votes, by the id of an entry that has been imported."""


def import_batch(services: Services, caller: Caller, request: ImportRequest) -> Body:
    if caller.access:  # An export states ids, authors and settings, and no library could vouch for those.
        raise Forbidden("import needs an admin key without libraries")
    try:
        imported = request.settings and validated(Settings, request.settings)
        owned = [validated(Collection, each) for each in request.collections]
        lineages = [(versions_of(each.versions), each.follows) for each in request.lineages]
        feedback = {name: checked_votes(rows) for name, rows in request.feedback.items()}
    except ValueError as error:
        raise Invalid(f"this is no part of an export ({reason_of(error)})") from None
    services.store.create()
    with services.store.batch():
        if imported:
            _merge_settings(services, imported)
        for collection in owned:
            services.store.put(collection_key(collection["name"]), collection, None)
        outcomes = [_restore(services, *each) for each in lineages]
        for entry in services.ledger.get_many(list(feedback)):
            _merge_votes(services, entry, feedback[entry.entry_id])
    pending = set(services.index.pending()) if "unchanged" in outcomes else set()  # from a run that was cut off
    entries = [
        versions[-1]
        for (versions, _), outcome in zip(lineages, outcomes, strict=True)
        if outcome in ("added", "updated") or versions[-1].entry_id in pending
    ]
    slow = sum(len(each.content) for each in entries) > EMBEDDED_AT_ONCE
    indexed = entries and services.schedule.index_after_write([each.entry_id for each in entries], slow=slow)
    return {"outcomes": outcomes, "warnings": indexed.warnings if indexed else []}


def fingerprint(version: Entry) -> str:
    return digest(*(dump_json(field) for field in sorted(version.to_json().items())))


def versions_of(bodies: list[Any]) -> list[Entry]:
    """Raises `ValueError` unless they are versions of one entry."""
    versions = [Entry.from_json(validated(Entry, each)) for each in bodies]
    if not versions:
        raise ValueError("an entry has no version")
    for each in versions:
        if not ENTRY_ID.fullmatch(each.entry_id) or each.entry_id != versions[-1].entry_id or each.version < 1:
            raise ValueError(f"{shown(each.entry_id)} is not the id of this entry, or has no version")
        try:
            check_data(list(replace(each, metadata={}).to_json().values()))
            check_data(each.metadata)
            deadlines = filter(None, [each.expires_at, each.review_after])
            for moment in () if each.purged else (each.created_at, each.written_at, *deadlines):
                parse_time(moment, "the time")
        except Invalid as error:
            raise ValueError(error) from None
    return versions


def checked_votes(rows: Body) -> Body:
    checked = {name: validated(votes.Vote, row) for name, row in rows.items()}
    for row in checked.values():
        if not all(len(row[name]) == 2 for name in ("renews", "other") if name in row):
            raise ValueError("a vote is not whole")
        try:
            for moment in row.get("renews", ()):
                parse_time(moment, "the time")
        except Invalid as error:
            raise ValueError(error) from None
    return checked


def validated(kind: type, body: Any) -> Body:
    """The document with the fields of `kind` checked. Those of a later release pass as they are."""
    checked = vars(_adapter(kind).validate_python(body))
    checked.pop("unknown", None)
    return {**body, **{name: value for name, value in checked.items() if value is not None}}


def reason_of(error: Exception) -> object:
    return error.errors()[0]["msg"] if isinstance(error, ValidationError) else error


def _restore(services: Services, versions: list[Entry], follows: str | None) -> Outcome:
    *past, entry = versions
    present = services.ledger.get(entry.entry_id)
    if present and entry in (present, services.ledger.version(present, entry.version)):
        return "unchanged"
    if follows and present and follows == fingerprint(present):
        past.insert(0, present)
    if (present in past if present else not follows) and services.ledger.restore(entry, past, present):
        return "updated" if present else "added"
    return "skipped"


def _merge_votes(services: Services, entry: Entry, imported: Body) -> None:
    def edit(body: Body) -> Body:
        return body | {name: row for name, row in imported.items() if name not in body or row["at"] > body[name]["at"]}

    if not entry.purged:
        votes.change(services.store, entry.entry_id, edit)
        services.feed.append([entry.entry_id])


def _merge_settings(services: Services, imported: Body) -> None:
    def edit(body: Body) -> Body:
        categories = dict.fromkeys([*body.get("categories", ()), *imported["categories"]])
        return {**imported, **body, "categories": list(categories)}

    amend(services.store, settings.KEY, edit)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
