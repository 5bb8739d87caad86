"""A search: retrieve a ranking from the index, load its best entries from the record, and vouch for an empty result."""

import re
from dataclasses import dataclass, replace

from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Floats, Index
from fleetbrain.core.votes import with_renewals
from fleetbrain.indexing.schedule import USUAL_BACKLOG
from fleetbrain.results import Hit
from fleetbrain.retrieval.analysis import FIRST_VERSION, VERSION, phrase
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query, parse_query
from fleetbrain.retrieval.ranking import Match, Ranked
from fleetbrain.search.hits import hit
from fleetbrain.search.retrieve import Ranking, merged, retrieve
from fleetbrain.services import Services

CANDIDATES = limits.RESULTS
"""From each side. It does not follow `limit`, so neither does any score."""
_FLAGGED = 20


@dataclass(frozen=True)
class Found:
    """A finished search. Nothing in it reads or raises."""

    matches: list[Match]
    weights: dict[str, float]
    """How much each term of the query tells. Empty if the query has no words."""
    vector: Floats | None

    def hits(self, *, full: bool = False) -> list[Hit]:
        return [
            hit(entry, score, excerpt(entry, self.weights, span), self.weights, full=full)
            for entry, score, span in self.matches
        ]


def search(
    services: Services,
    text: str,
    filters: Filters,
    limit: int,
    *,
    offset: int = 0,
    mode: Mode = "hybrid",
    threshold: float = DEFAULT_THRESHOLD,
    literal: bool = False,
    timeout: float | None = None,
) -> Found:
    """No matches means that nothing relevant is stored. A search that cannot vouch for that raises `Unavailable`."""
    if not text.strip():
        raise Invalid("the query is empty; give some words, or list entries with get_recent")
    query, schedule = parse_query(text, literal=literal), services.schedule
    embedder = services.indexer.embedder() if mode != "keyword" and query.words else None

    versions = [VERSION] if services.index.renew_terms() else [VERSION, FIRST_VERSION]

    def ranking_for(*, excluding: bool) -> Ranking:
        """An index that still has the terms of release 1.0.0 is asked in those too, where they differ."""
        queries = dict.fromkeys(parse_query(text, literal=literal, excluding=excluding, version=it) for it in versions)
        excluded = tuple(dict.fromkeys(terms for each in queries for terms in each.excluded))
        size = max(CANDIDATES, offset + limit)
        return merged(
            [
                retrieve(
                    services.index, embedder, it._replace(excluded=excluded), filters, mode, threshold, size, timeout
                )
                for it in queries
            ]
        )

    def look() -> Found:
        ranking = ranking_for(excluding=True)
        ranked = ranking.ranked
        if query.excluded:  # The index knows no dashes, so it has also left out the entries that hold `-xzf` itself.
            with_flags = ranking_for(excluding=False).ranked[:_FLAGGED]
            ranked = _with_flagged(ranked, _load(services.index, with_flags, filters, _FLAGGED), query)
        return Found(_load(services.index, ranked[offset:], filters, limit), ranking.weights, ranking.vector)

    complete = schedule.catch_up() if embedder else True
    found = look()
    # A busy server always has a few short writes between record and vectors. They must not fail its every miss.
    if not (found.matches or complete) and schedule.catch_up_if_quick():
        found = look()
    if found.matches or offset:
        entries = with_renewals(services.store, [each.entry for each in found.matches])
        return replace(found, matches=[it._replace(entry=new) for it, new in zip(found.matches, entries, strict=True)])
    waiting = services.index.unembedded(filters)
    if embedder and waiting > USUAL_BACKLOG and 2 * waiting > services.index.counts(filters).entries:
        raise Unavailable("nothing matched so far, but most entries are still being embedded; try again shortly")
    return found


def shut_out(entry: Entry, query: Query) -> bool:
    """Whether the entry holds a word that the query excludes, and never with its dash."""
    terms = f" {phrase(_text_of(entry))} "
    return any(
        f" {each} " in terms and not _holds(entry, flag) for each, flag in zip(query.excluded, query.flags, strict=True)
    )


def _with_flagged(ranked: list[Ranked], matches: list[Match], query: Query) -> list[Ranked]:
    flagged = {
        entry.entry_id: Ranked(entry.entry_id, score, span)
        for entry, score, span in matches
        if any(_holds(entry, flag) for flag in query.flags) and not shut_out(entry, query)
    }
    both = [*flagged.values(), *(each for each in ranked if each.entry_id not in flagged)]
    return sorted(both, key=lambda each: -each.score)


def _holds(entry: Entry, flag: str) -> bool:
    """As a flag: `pre-staging` does not hold `-staging`."""
    return re.search(rf"(?<!\w){re.escape(flag)}(?!\w)", _text_of(entry), re.IGNORECASE) is not None


def _text_of(entry: Entry) -> str:
    return "\n".join((entry.title, entry.content, *entry.questions))


def _load(index: Index, ranked: list[Ranked], filters: Filters, limit: int) -> list[Match]:
    """The record has the last word: what was deleted or corrected is gone at once, however far the index trails."""
    matches = []
    for batch in batched(ranked, limit):
        entries = {entry.entry_id: entry for entry in index.load([each.entry_id for each in batch])}
        for each in batch:
            if (entry := entries.get(each.entry_id)) and filters.admits(entry):
                matches.append(Match(entry, each.score, each.span))
        if len(matches) >= limit:
            break
    return matches[:limit]
