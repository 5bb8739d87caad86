"""The feed's pages as JSON: what `POST /feed` answers, in either home, and what a replica makes of it."""

import base64
from collections.abc import Sequence

from fleetbrain.core import formats, limits, settings
from fleetbrain.core.documents import scan
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.ports import Body, Chunk
from fleetbrain.indexing.changes import PAGE_ENTRIES, Cursor, Page, next_page
from fleetbrain.retrieval.vectors import pack, unpack
from fleetbrain.services import Services
from fleetbrain.sync import collections

_PAGE_BYTES = 3 * limits.MIB


def served_page(services: Services, request: object) -> Body:
    match request:
        case {"cursor": cursor, "most": int(most)} if 0 < most <= PAGE_ENTRIES:
            page = next_page(services.feed, services.indexer, None if cursor is None else Cursor.of(cursor), most)
        case _:
            raise Invalid(f"send cursor and most (1 to {PAGE_ENTRIES}), not {shown(request, 60)}")
    rows, room = list[Body](), _PAGE_BYTES
    for entry, chunks in page.entries:
        room -= len(limits.dump_json(row := _row(entry, chunks)).encode())
        if room < 0 and rows:
            break
        rows.append(row if room >= 0 else _row(entry, []))  # The follower embeds what no reply has room for.
    page = page.without_last(len(page.entries) - len(rows))
    return {
        "format": formats.NEWEST_PAGE,
        "entries": rows,
        "cursor": page.cursor.to_json(),
        "model": page.model,
        "more": page.more,
        "restart": page.restart,
        "settings": (services.store.get(settings.KEY) or ({},))[0],
        "collections": list(scan(services.store, collections.PREFIX)) if rows else [],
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


def _row(entry: Entry, chunks: Sequence[Chunk]) -> Body:
    matrix = base64.b64encode(b"".join(pack(each.vector) for each in chunks)).decode()
    return {"entry": entry.to_json(), "spans": [each[:3] for each in chunks], "matrix": matrix}


def _chunks(row: Body) -> list[Chunk]:
    if not (spans := row["spans"]):
        return []
    vectors = unpack(base64.b64decode(row["matrix"]), len(spans))
    return [Chunk(start, end, name, vector) for (start, end, name), vector in zip(spans, vectors, strict=True)]
