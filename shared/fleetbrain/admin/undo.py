"""`undo`, a page of entries at a time, so that a server answers each step in time."""

import time
from dataclasses import asdict
from itertools import islice

from pydantic import BaseModel

from fleetbrain.arguments import Label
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
        report.warnings += page["warnings"]
        operator.progress("Reverting", len(reverted), None)
        after = page["next"]
    report.reverted, report.conflicts = list(reverted.values()), [left[name] for name in left if name not in reverted]
    return report


def undo_page(services: Services, caller: Caller, request: UndoRequest) -> Body:
    ledger, until = services.ledger, time.monotonic() + _SCAN_SECONDS
    entry_ids = list(islice(ledger.ids(request.after), _SCANNED))
    touched, last = [], entry_ids[-1] if len(entry_ids) == _SCANNED else None
    for entry in (entry for batch in batched(entry_ids, _SCANNED_AT_ONCE) for entry in ledger.get_many(batch)):
        if touches(entry, ledger, request.agent, request.since):
            touched.append(entry)
        if len(touched) == _REVERTED or time.monotonic() > until:
            last = entry.entry_id
            break
    report = undo(ledger, caller, request.agent, request.since, dry_run=request.dry_run, among=touched)
    if report.reverted and not request.dry_run:
        report.warnings += services.schedule.index_after_write([each.entry_id for each in report.reverted]).warnings
    return asdict(report) | {"next": last}
