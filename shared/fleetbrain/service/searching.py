"""The way of a query: parse, embed, fetch candidates, rank, read the best from the record, cut excerpts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.filters import Filters, title_facet
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.ports import Floats, Index, Pool, Probe
from fleetbrain.results import Hit
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.evidence import rare_identifiers
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.pools import joined
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query, parse_query
from fleetbrain.retrieval.ranking import Ranked, rank, weights
from fleetbrain.service.home import Home
from fleetbrain.service.reading import check_window, parse_filters
from fleetbrain.service.replies import hit

POOL = limits.RESULTS
"""Candidates from each side. It does not follow `limit`, so neither does any score."""

_MOST_EXTRA_PROBES = 2
_FEW_PENDING = 64


@dataclass(frozen=True)
class Search:
    """A ranking, not yet read from the record."""

    home: Home
    filters: Filters
    ranked: list[Ranked]
    weights: dict[str, float]
    vector: Floats | None
    complete: bool
    """False while entries that could not be searched by meaning are waiting for their vectors."""

    def hits(self, limit: int, offset: int = 0, *, full: bool = False) -> list[Hit]:
        found = islice(self._entries(self.ranked[offset:], limit), limit)
        hits = [hit(entry, each.score, excerpt(entry, self.weights, each.span), full=full) for each, entry in found]
        if not (hits or offset) and (not self.complete or self.home.far_behind):
            raise Unavailable("nothing matched so far, but some entries are still being embedded; try again shortly")
        return hits

    def _entries(self, ranked: list[Ranked], at_once: int) -> Iterator[tuple[Ranked, Entry]]:
        # The record has the last word: what was deleted or corrected is gone at once, however far the index trails.
        for batch in batched(ranked, at_once):
            entries = {entry.entry_id: entry for entry in self.home.ledger.get_many([each.entry_id for each in batch])}
            for each in batch:
                if (entry := entries.get(each.entry_id)) and self.filters.admits(entry):
                    yield each, entry


def search(
    home: Home,
    text: str,
    filters: Filters,
    *,
    mode: Mode = "hybrid",
    threshold: float = DEFAULT_THRESHOLD,
    size: int = POOL,
) -> Search:
    if not text.strip():
        raise Invalid("the query is empty; give some words, or list entries with get_recent")
    query = parse_query(text)
    vector, model, calibration, complete = None, None, Calibration(), True
    if mode != "keyword" and query.words:
        embedder = home.embedder()
        if not (complete := not home.index.pending(1)):
            home.catch_up()
            complete = not home.fills_in_background
        vector, model, calibration = embedder.embed_query(query.text), embedder.name, calibrate(embedder)
    probe = Probe(
        filters=filters,
        size=size,
        terms=query.terms,
        core=len(query.words),
        phrases=query.phrases,
        excluded=query.excluded,
        title=title_facet(text),
        vector=vector,
        model=model,
    )
    pool = _candidates(home.index, query, probe)
    ranked = rank(query, vector, pool, mode, calibration, threshold)
    if not (ranked or complete) and (complete := _embed_if_quick(home)):
        pool = _candidates(home.index, query, probe)
        ranked = rank(query, vector, pool, mode, calibration, threshold)
    if named := _named(home.index, text, probe):
        ranked = [*(Ranked(name, 1.0, (0, 0)) for name in named), *(it for it in ranked if it.entry_id not in named)]
    return Search(home, filters, ranked, weights(query, pool), vector, complete)


def _named(index: Index, text: str, probe: Probe) -> list[str]:
    """The entry with this id; or those with a title that the pool has shut out, such as `tar -xzf`."""
    if ENTRY_ID.fullmatch(entry_id := text.strip().lower()):
        return [entry_id]
    return index.candidates(Probe(probe.filters, probe.size, title=probe.title)).entry_ids if probe.excluded else []


def _embed_if_quick(home: Home) -> bool:
    """A busy server always has a few short writes between record and vectors. They must not fail its every miss."""
    pending = home.index.pending(_FEW_PENDING + 1)
    if len(pending) > _FEW_PENDING or any(
        len(entry.content) > limits.SLOW_CHARS for entry in home.ledger.get_many(pending)
    ):
        return False
    home.converge(pending)
    return True


def _candidates(index: Index, query: Query, probe: Probe) -> Pool:
    """A long note that names a rare identifier once may lose to many that hold the other words; so ask for it."""
    pool = index.candidates(probe)
    rarest = (rows[0] for rows in rare_identifiers(query, pool))
    missed = [query.terms[row] for row in rarest if pool.held[row].sum() < pool.frequencies[row]]
    for term in missed[:_MOST_EXTRA_PROBES]:
        pool = joined(pool, index.candidates(replace(probe, phrases=(*probe.phrases, term))))
    return pool


def search_page(home: Home, text: str, given: Mapping[str, Any], limit: int, offset: int) -> list[Hit]:
    check_window(limit, offset)
    return search(home, text, parse_filters(home, given), size=max(POOL, offset + limit)).hits(limit, offset)
