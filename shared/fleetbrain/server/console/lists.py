"""The console's lists of entries. A row is a hit, with who last wrote it and how it stands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from fleetbrain.arguments import FilterArguments, Offset, Question
from fleetbrain.core import limits, votes
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import Filters, facets_of
from fleetbrain.core.times import from_epoch, to_epoch
from fleetbrain.core.votes import Standing
from fleetbrain.entries.read import whole
from fleetbrain.feedback.review import review as needing_review
from fleetbrain.results import Hit
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.pasted import telling_part
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD
from fleetbrain.search.browse import browse, parse_filters
from fleetbrain.search.hits import hit
from fleetbrain.search.search import search
from fleetbrain.search.search_first import search_first
from fleetbrain.server.console.viewer import Viewer
from fleetbrain.services import Services

PAGE = 30

_SHOWN_TO_AN_AGENT = 5
_READ_AT_ONCE = 200
_REVIEWED_CHARS = 1_000
_SHOWN_REPORTS = 10

Json = dict[str, Any]


def ask(viewer: Viewer, query: Question, **given: Unpack[FilterArguments]) -> Json:
    """The verdict and the hits that an agent would get, then further matches. It leaves no claim, gap or count."""
    services = viewer.services
    verdict = search_first(
        services, viewer.caller, query, given, limit=_SHOWN_TO_AN_AGENT, claim=False, literal=False, record=False
    )
    shown = {each.entry_id for each in verdict.results}
    found = search(services, telling_part(query), parse_filters(services, given), PAGE, threshold=0)
    further = [each for each in found.hits() if each.entry_id not in shown][: PAGE - len(shown)]
    return {
        "verdict": verdict.verdict,
        "reason": verdict.reason,
        "researcher": verdict.claim and verdict.claim.agent_id,
        "rows": _rows(services, [*verdict.results, *(each for each in further if each.score >= DEFAULT_THRESHOLD)]),
        "weaker": _rows(services, [each for each in further if each.score < DEFAULT_THRESHOLD]),
    }


def newest(viewer: Viewer, offset: Offset = 0, **given: Unpack[FilterArguments]) -> Json:
    hits = browse(viewer.services, given, PAGE, offset)
    more = len(hits) == PAGE and offset + 2 * PAGE <= limits.WINDOW
    return {"rows": _rows(viewer.services, hits), "next_offset": offset + PAGE if more else None}


def total(viewer: Viewer, **given: Unpack[FilterArguments]) -> Json:
    """A step of its own, since counting a large brain takes longer than listing it."""
    return {"total": viewer.services.index.counts(parse_filters(viewer.services, given)).entries}


def deleted(viewer: Viewer, offset: Offset = 0, **given: Unpack[FilterArguments]) -> Json:
    """Those that can be restored, the latest first. The agent and the dates are those of the delete."""
    services, agent = viewer.services, given.get("touched_by")
    period = Filters.parse({name: given.get(name) for name in ("since", "until")})
    rest = Filters.parse({**given, "touched_by": None, "since": None, "until": None})
    found: list[Entry] = []
    for entry_ids in batched(services.indexer.ledger.ids_with_history(), _READ_AT_ONCE):
        found += [
            entry
            for entry in services.ledger.get_many(entry_ids)
            if entry.deleted
            and not (entry.purged or entry.collection)
            and (not agent or entry.written_by == agent)
            and period.since <= to_epoch(entry.written_at) <= period.until
            and facets_of(entry).issuperset(rest.facets)
        ]
    found.sort(key=lambda entry: to_epoch(entry.written_at), reverse=True)
    rows = [_row(hit(entry, 1.0, excerpt(entry, {})), Standing(entry)) for entry in found[offset : offset + PAGE]]
    return {"rows": rows, "next_offset": offset + PAGE if offset + PAGE < len(found) else None, "total": len(found)}


def review(viewer: Viewer) -> Json:
    """`get_review`, with the start of each entry that it names."""
    items = needing_review(viewer.services, PAGE + 1)
    named = [list(filter(None, (item.entry_id, item.other_id))) for item in items[:PAGE]]
    entries = viewer.services.ledger.get_many(list({name for names in named for name in names}))
    shown = {each.entry.entry_id: _reviewed(each) for each in votes.standings(viewer.services.store, entries)}
    listed = [
        {"reason": item.reason, "notes": item.notes, "entries": [shown[name] for name in names]}
        for item, names in zip(items, named, strict=False)
    ]
    return {"items": listed, "more": len(items) > PAGE}


def _reviewed(standing: Standing) -> Json:
    start = whole(replace(standing.entry, metadata={}), 0, _REVIEWED_CHARS)
    return start.model_dump() | {"reports": reports_of(standing)}


def _rows(services: Services, hits: Sequence[Hit]) -> list[Json]:
    entries = services.index.load([each.entry_id for each in hits])
    standings = {each.entry.entry_id: each for each in votes.standings(services.store, entries)}
    return [_row(each, standings[each.entry_id]) for each in hits if each.entry_id in standings]


def _row(found: Hit, standing: Standing) -> Json:
    entry = standing.entry
    return found.model_dump() | {
        "agent_id": entry.agent_id,
        "updated_by": entry.written_by,
        "updated_at": entry.written_at if entry.deleted else found.updated_at,
        "version": entry.version,
        "confirmations": len(standing.confirmations),
        "state": state_of(standing),
    }


def state_of(standing: Standing) -> str | None:
    """Why an agent would not be told to act on this entry."""
    entry = standing.entry
    if entry.deleted:
        return "deleted"
    if not entry.active:
        return "corrected" if entry.superseded_by else "expired"
    if standing.reports:
        return "disputed"
    return "stale" if standing.renewed.stale else None


def reports_of(standing: Standing) -> list[Json]:
    return [
        {"agent_id": each.agent_id, "outcome": each.outcome, "note": each.note, "at": from_epoch(each.at)}
        for each in standing.reports[:_SHOWN_REPORTS]
    ]
