"""`undo`, a page of entries at a time, so that a server answers each step in time."""

import time
from dataclasses import asdict
from itertools import islice, takewhile

from pydantic import BaseModel

from fleetbrain.arguments import Label
from fleetbrain.core import votes
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Caller
from fleetbrain.core.ports import Body, Operator
from fleetbrain.entries.undo import Left, Reverted, UndoReport, touches, undo
from fleetbrain.services import Services

_SCANNED = 1_000
_SCANNED_AT_ONCE = 100
_REVERTED = 20
_SCAN_SECONDS = 5


class UndoRequest(BaseModel):
    agent: Label
    since: float
    dry_run: bool = False
    after: Label = ""


def undo_writes(operator: Operator, agent: str, since: float, *, dry_run: bool) -> UndoReport:
    reverted: dict[str, Reverted] = {}
    left: dict[str, Left] = {}
    report, after = UndoReport(dry_run), ""
    while after is not None:
        page = operator.operate("admin/undo", {"agent": agent, "since": since, "dry_run": dry_run, "after": after})
        reverted |= {each["entry_id"]: Reverted(**each) for each in page["reverted"]}
        left |= {each["entry_id"]: Left(**each) for each in page["conflicts"]}
        report.votes += page["votes"]
        report.warnings += page["warnings"]
        operator.progress("Reverting", len(reverted), None)
        after = page["next"]
    report.reverted, report.conflicts = list(reverted.values()), [left[name] for name in left if name not in reverted]
    return report


def undo_page(services: Services, caller: Caller, request: UndoRequest) -> Body:
    ledger, until = services.ledger, time.monotonic() + _SCAN_SECONDS
    entry_ids = list(islice(ledger.ids(request.after), _SCANNED))
    keys = islice(services.store.keys(votes.PREFIX, votes.PREFIX + request.after), _SCANNED)
    with_votes, voted = {key.removeprefix(votes.PREFIX) for key in keys}, 0
    touched, last = [], entry_ids[-1] if len(entry_ids) == _SCANNED else None
    for entry in (entry for batch in batched(entry_ids, _SCANNED_AT_ONCE) for entry in ledger.get_many(batch)):
        if touches(entry, ledger, request.agent, request.since):
            touched.append(entry)
        voted += entry.entry_id in with_votes
        if len(touched) == _REVERTED or voted == _SCANNED_AT_ONCE or time.monotonic() > until:
            last = entry.entry_id
            break
    report = undo(ledger, caller, request.agent, request.since, dry_run=request.dry_run, among=touched)
    if report.reverted and not request.dry_run:
        report.warnings += services.schedule.index_after_write([each.entry_id for each in report.reverted]).warnings
    report.votes = _withdraw_votes(services, caller, request, last)
    return asdict(report) | {"next": last}


def _withdraw_votes(services: Services, caller: Caller, request: UndoRequest, last: str | None) -> list[str]:
    """On the entries of this page."""
    keys = services.store.keys(votes.PREFIX, votes.PREFIX + request.after)
    names = list(takewhile(lambda name: not last or name <= last, (key.removeprefix(votes.PREFIX) for key in keys)))
    entries, withdrawn = services.ledger.get_many(names), []
    for entry, body in zip(entries, votes.stored_votes(services.store, [it.entry_id for it in entries]), strict=True):
        # On a shared entry, a limited key undoes only what its own team has said.
        writable = not caller.access or caller.access.writes(entry.library)

        def kept(body: Body, writable: bool = writable) -> Body:
            return {
                name: row
                for name, row in body.items()
                if row["agent_id"] != request.agent or row["at"] < request.since or not (writable or "libraries" in row)
            }

        if kept(body) != body:
            withdrawn.append(entry.entry_id)
            if not request.dry_run:
                votes.change(services.store, entry.entry_id, kept)
    if withdrawn and not request.dry_run:
        services.feed.append(withdrawn)
    return withdrawn
