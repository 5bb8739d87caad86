"""The first step of a query: parse it, embed it, fetch candidates from the index, and rank them."""

from dataclasses import dataclass, replace

from fleetbrain.core.filters import Filters, title_facet
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.ports import CandidateQuery, Candidates, Embedder, Floats, Index
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.candidates import joined
from fleetbrain.retrieval.evidence import rare_identifiers
from fleetbrain.retrieval.query import Mode, Query
from fleetbrain.retrieval.ranking import Ranked, rank, weights

_MOST_EXTRA_FETCHES = 2


@dataclass(frozen=True)
class Ranking:
    ranked: list[Ranked]
    weights: dict[str, float]
    """How much each term of the query tells."""
    vector: Floats | None


def retrieve(
    index: Index, embedder: Embedder | None, query: Query, filters: Filters, mode: Mode, threshold: float, size: int
) -> Ranking:
    """Without an embedder, by keywords alone."""
    vector = embedder.embed_query(query.text) if embedder else None
    wanted = CandidateQuery(
        filters=filters,
        size=size,
        terms=query.terms,
        core=len(query.words),
        phrases=query.phrases,
        excluded=query.excluded,
        title=title_facet(query.typed),
        vector=vector,
        model=embedder.name if embedder else None,
    )
    candidates = _candidates(index, query, wanted)
    ranked = rank(query, vector, candidates, mode, calibrate(embedder) if embedder else Calibration(), threshold)
    if named := _named(index, query.typed, wanted):
        ranked = [*(Ranked(name, 1.0, (0, 0)) for name in named), *(it for it in ranked if it.entry_id not in named)]
    return Ranking(ranked, weights(query, candidates), vector)


def _candidates(index: Index, query: Query, wanted: CandidateQuery) -> Candidates:
    """A long note that names a rare identifier once may lose to many that hold the other words; so ask for it."""
    candidates = index.candidates(wanted)
    rarest = (rows[0] for rows in rare_identifiers(query, candidates))
    missed = [query.terms[row] for row in rarest if candidates.held[row].sum() < candidates.frequencies[row]]
    for term in missed[:_MOST_EXTRA_FETCHES]:
        candidates = joined(candidates, index.candidates(replace(wanted, phrases=(*wanted.phrases, term))))
    return candidates


def _named(index: Index, text: str, wanted: CandidateQuery) -> list[str]:
    """The entry with this id; or those with a title that an operator has shut out, such as `tar -xzf`."""
    if ENTRY_ID.fullmatch(entry_id := text.strip().lower()):
        return [entry_id]
    if wanted.excluded:
        return index.candidates(CandidateQuery(wanted.filters, wanted.size, title=wanted.title)).entry_ids
    return []
