"""The record, a page at a time. One entry's history may be larger than any reply, so a page is a run of versions."""

import time
from dataclasses import asdict
from itertools import islice

from pydantic import BaseModel

from fleetbrain.arguments import Label
from fleetbrain.core import limits, settings, votes
from fleetbrain.core.documents import batched, scan
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.ports import Body
from fleetbrain.services import Services
from fleetbrain.sync import collections

_SCANNED = 1_000
_READ_AT_ONCE = 32
_PAGE_BYTES = 3 * limits.MIB
_PAGE_SECONDS = 8


class ExportRequest(BaseModel):
    after: Label = ""
    """An entry id. With `/N`, the page starts at that entry, after its version N."""


def export_page(services: Services, caller: Caller, request: ExportRequest) -> Body:
    """Each entry's versions come oldest first. The first page also has the settings and the collections."""
    page: Body = {}
    if not request.after:
        stored, _ = services.store.get(settings.KEY) or ({}, None)
        page["settings"] = asdict(services.settings) | stored
        if not page["settings"]["auto_classify"]:  # What release 1.0.0 exported then comes out as it went in.
            del page["settings"]["auto_classify"]
        page["collections"] = sorted(scan(services.store, collections.PREFIX), key=lambda each: each["name"])
    ledger, (after, _, number) = services.ledger, request.after.partition("/")
    entry_ids = list(islice(ledger.ids(after), _SCANNED))
    last = entry_ids[-1] if len(entry_ids) == _SCANNED else None

    def versions_of(entry: Entry) -> list[Entry]:
        sent = int(number) if entry.entry_id == after and number.isdecimal() else 0
        return [each for each in (*(ledger.past(entry) if entry.version > 1 else ()), entry) if each.version > sent]

    keys = islice(services.store.keys(votes.PREFIX, votes.PREFIX + after), _SCANNED)
    with_votes = {key.removeprefix(votes.PREFIX) for key in keys}
    page["feedback"] = {}
    rows, room, until = list[Body](), _PAGE_BYTES, time.monotonic() + _PAGE_SECONDS
    for batch in batched([after, *entry_ids] if number else entry_ids, _READ_AT_ONCE):
        for versions in in_parallel(versions_of, ledger.get_many(batch), services.store.concurrency):
            for version in versions:
                room -= len(limits.dump_json(row := version.to_json()).encode())
                if rows and (room < 0 or time.monotonic() > until):
                    return page | {"versions": rows, "next": f"{rows[-1]['entry_id']}/{rows[-1]['version']}"}
                if version.entry_id in with_votes and version.entry_id not in page["feedback"]:
                    [page["feedback"][version.entry_id]] = votes.stored_votes(services.store, [version.entry_id])
                    room -= len(limits.dump_json(page["feedback"][version.entry_id]).encode())
                rows.append(row)
    return page | {"versions": rows, "next": last}
