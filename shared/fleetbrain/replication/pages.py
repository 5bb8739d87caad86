"""The feed's pages as JSON: what `POST /feed` answers, in either home, and what a replica makes of it."""

import base64
from collections.abc import Sequence

from fleetbrain.auth.view import seen_by
from fleetbrain.core import formats, limits, settings, votes
from fleetbrain.core.documents import scan
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.meter import VERDICTS
from fleetbrain.core.ports import Body, Chunk
from fleetbrain.indexing.changes import PAGE_ENTRIES, Cursor, Page, next_page
from fleetbrain.replication.scoped import ScopedFeed
from fleetbrain.retrieval.vectors import pack, unpack
from fleetbrain.services import Services
from fleetbrain.sync import collections

_MOST_COUNTED = 1_000_000
_PAGE_BYTES = 3 * limits.MIB


def served_page(services: Services, request: object, caller: Caller | None = None) -> Body:
    """`services` is the whole brain. A limited caller gets its own part of it."""
    match request:
        case {"cursor": given, "most": int(most), **more} if 0 < most <= PAGE_ENTRIES:
            asked_with = None if given is None else Cursor.of(given)
        case _:
            raise Invalid(f"send cursor and most (1 to {PAGE_ENTRIES}), not {shown(request, 60)}")
    if caller and isinstance(counts := more.get("usage"), dict):  # What the replica has answered by itself.
        for name in VERDICTS:
            if isinstance(times := counts.get(name), int) and 0 < times < _MOST_COUNTED:
                services.meter.count(caller, name, times=times)
    store, access = seen_by(services, caller).store if caller else services.store, caller and caller.access
    scoped = ScopedFeed(services, access) if access else None
    page = next_page(services.feed, services.indexer, scoped.opened(asked_with) if scoped else asked_with, most)
    if scoped:
        page = scoped.filtered(page, asked_with.todo if asked_with else [])
    rows, room = list[Body](), _PAGE_BYTES
    live = [entry.entry_id for entry, _ in page.entries if not entry.deleted]
    feedback = dict(zip(live, votes.stored_votes(store, live), strict=True))
    for entry, chunks in page.entries:
        room -= len(limits.dump_json(row := _row(entry, chunks, feedback.get(entry.entry_id))).encode())
        if room < 0 and rows:
            break
        rows.append(row if room >= 0 else row | _row(entry, [], None))  # The follower then embeds it itself.
    page = page.without_last(len(page.entries) - len(rows))
    return {
        "format": formats.NEWEST_PAGE,
        "entries": rows,
        "cursor": (scoped.sealed(page.cursor, asked_with) if scoped else page.cursor).to_json(),
        "model": page.model,
        "more": page.more,
        "restart": page.restart,
        "settings": (services.store.get(settings.KEY) or ({},))[0],
        "collections": list(scan(store, collections.PREFIX)) if rows else [],
        "libraries": list(access.libraries) if access else None,
    }


def page_of(body: object) -> Page:
    match body:
        case {"format": int(version)} if version > formats.NEWEST_PAGE:
            raise Invalid(f"the brain's feed has the newer format {version}; upgrade fleetbrain")
        case {
            "entries": list(rows),
            "cursor": cursor,
            "model": str(model),
            "more": bool(more),
            "restart": bool(restart),
        }:
            return Page(
                [(Entry.from_json(row["entry"]), _chunks(row)) for row in rows], Cursor.of(cursor), model, more, restart
            )
    raise Invalid(f"{shown(body, 60)} is no page of a feed; check that the target is a brain")


def _row(entry: Entry, chunks: Sequence[Chunk], feedback: Body | None) -> Body:
    matrix = base64.b64encode(b"".join(pack(each.vector) for each in chunks)).decode()
    row = {"entry": entry.to_json(), "spans": [each[:3] for each in chunks], "matrix": matrix}
    return row | ({"feedback": feedback} if feedback else {})


def _chunks(row: Body) -> list[Chunk]:
    if not (spans := row["spans"]):
        return []
    vectors = unpack(base64.b64decode(row["matrix"]), len(spans))
    return [Chunk(start, end, name, vector) for (start, end, name), vector in zip(spans, vectors, strict=True)]
