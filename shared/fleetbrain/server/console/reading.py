"""What the console shows of one entry, beyond `get_entry`."""

from typing import Annotated, Any

from pydantic import Field

from fleetbrain.arguments import Count, Label, Offset, Question
from fleetbrain.core import votes
from fleetbrain.core.entry import Entry
from fleetbrain.core.ledger import Ledger
from fleetbrain.entries.read import find_entry, whole
from fleetbrain.retrieval.pasted import telling_part
from fleetbrain.retrieval.query import parse_query
from fleetbrain.server.console.lists import reports_of, state_of
from fleetbrain.server.console.marks import with_passage
from fleetbrain.server.console.tree import LEAD_CHARS, parse_part
from fleetbrain.server.console.viewer import Viewer

_PART_CHARS = 40_000


def text(
    viewer: Viewer,
    entry_id: Label,
    version: Count | None = None,
    offset: Offset = 0,
    lead: Annotated[str, Field(max_length=LEAD_CHARS)] = "",
    raw: bool = False,
    passage: Annotated[list[Offset], Field(min_length=2, max_length=2)] | None = None,
    query: Question = "",
) -> dict[str, Any]:
    """A part of the text, as a tree. `passage` is the start and end of what to mark, with the words of `query`."""
    entry = find_entry(viewer.services, entry_id, None, None, version)
    source = whole(entry, offset, _PART_CHARS)
    part = parse_part(source.content, offset, lead, markdown=entry.markdown and not raw, last=not source.next_offset)
    nodes, end = part.nodes, offset + part.used
    if passage:
        terms = parse_query(telling_part(query), literal=True).terms
        nodes = with_passage(nodes, lead + source.content, offset - len(lead), range(*passage), terms)
    return {"nodes": nodes, "next_offset": end if end < len(entry.content) else None, "lead": part.lead}


def standing(viewer: Viewer, entry_id: Label) -> dict[str, Any]:
    """Of the latest version: what agents have said of it, what has replaced it, and where it is synced from."""
    services = viewer.services
    entry = services.ledger.require(entry_id)
    [found] = votes.standings(services.store, [entry])
    return {
        "state": state_of(found),
        "confirmations": len(found.confirmations),
        "reports": reports_of(found),
        "current": _last_correction(services.ledger, entry),
        "origin": entry.origin,
    }


def _last_correction(ledger: Ledger, entry: Entry) -> str | None:
    seen: list[str] = []
    while entry.superseded_by and entry.superseded_by not in seen and (later := ledger.get(entry.superseded_by)):
        entry = later
        seen.append(entry.entry_id)
    return seen[-1] if seen else None
