"""A search: retrieve a ranking from the index, load its best entries from the record, and vouch for an empty result."""

from dataclasses import dataclass
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.ports import Floats
from fleetbrain.indexing.schedule import USUAL_BACKLOG
from fleetbrain.results import Hit
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, parse_query
from fleetbrain.retrieval.ranking import Ranked
from fleetbrain.search.hits import hit
from fleetbrain.search.retrieve import retrieve
from fleetbrain.services import Services

CANDIDATES = limits.RESULTS
"""From each side. It does not follow `limit`, so neither does any score."""


class Match(NamedTuple):
    entry: Entry
    score: float
    span: tuple[int, int]
    """Where the chunk is that is nearest to the query."""


@dataclass(frozen=True)
class Found:
    """A finished search. Nothing in it reads or raises."""

    matches: list[Match]
    weights: dict[str, float]
    """How much each term of the query tells. Empty if the query has no words."""
    vector: Floats | None

    def hits(self, *, full: bool = False) -> list[Hit]:
        return [hit(entry, score, excerpt(entry, self.weights, span), full=full) for entry, score, span in self.matches]


def search(
    services: Services,
    text: str,
    filters: Filters,
    limit: int,
    *,
    offset: int = 0,
    mode: Mode = "hybrid",
    threshold: float = DEFAULT_THRESHOLD,
) -> Found:
    """No matches means that nothing relevant is stored. A search that cannot vouch for that raises `Unavailable`."""
    if not text.strip():
        raise Invalid("the query is empty; give some words, or list entries with get_recent")
    query, schedule = parse_query(text), services.schedule
    embedder = services.indexer.embedder() if mode != "keyword" and query.words else None

    def look() -> Found:
        ranking = retrieve(services.index, embedder, query, filters, mode, threshold, max(CANDIDATES, offset + limit))
        return Found(_load(services.ledger, ranking.ranked[offset:], filters, limit), ranking.weights, ranking.vector)

    complete = schedule.catch_up() if embedder else True
    found = look()
    # A busy server always has a few short writes between record and vectors. They must not fail its every miss.
    if not (found.matches or complete) and schedule.catch_up_if_quick():
        found, complete = look(), True
    if not (found.matches or offset) and (not complete or schedule.backlog() > USUAL_BACKLOG):
        raise Unavailable("nothing matched so far, but some entries are still being embedded; try again shortly")
    return found


def _load(ledger: Ledger, ranked: list[Ranked], filters: Filters, limit: int) -> list[Match]:
    """The record has the last word: what was deleted or corrected is gone at once, however far the index trails."""
    matches = []
    for batch in batched(ranked, limit):
        entries = {entry.entry_id: entry for entry in ledger.get_many([each.entry_id for each in batch])}
        for each in batch:
            if (entry := entries.get(each.entry_id)) and filters.admits(entry):
                matches.append(Match(entry, each.score, each.span))
        if len(matches) >= limit:
            break
    return matches[:limit]
