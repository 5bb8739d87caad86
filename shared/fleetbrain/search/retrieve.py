"""The first step of a query: parse it, embed it, fetch candidates from the index, and rank them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fleetbrain.core.filters import Filters, title_facet
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.ports import CandidateQuery, Candidates, Embedder, Floats, Index
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.candidates import joined
from fleetbrain.retrieval.evidence import rare_identifiers
from fleetbrain.retrieval.legibility import legible_part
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
    index: Index,
    embedder: Embedder | None,
    query: Query,
    filters: Filters,
    mode: Mode,
    threshold: float,
    size: int,
    timeout: float | None = None,
) -> Ranking:
    """By keywords alone where there is no embedder, or it cannot read the query."""
    legible = legible_part(embedder, query.text) if embedder else ""
    if embedder and not legible:
        embedder, mode = None, "keyword"
    vector = embedder.embed_query(legible) if embedder else None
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
        timeout=timeout,
    )
    candidates = _candidates(index, query, wanted)
    calibration = calibrate(embedder) if embedder else Calibration()
    ranked = rank(query, vector, candidates, mode, calibration, threshold, partly_read=legible != query.text)
    if ENTRY_ID.fullmatch(named := query.typed.strip().lower()):
        ranked = [Ranked(named, 1.0, (0, 0)), *(each for each in ranked if each.entry_id != named)]
    return Ranking(ranked, weights(query, candidates), vector)


def merged(rankings: Sequence[Ranking]) -> Ranking:
    """Of one question, asked in several ways. Each entry has its best score."""
    if len(rankings) == 1:
        return rankings[0]
    best: dict[str, Ranked] = {}
    for each in sorted((each for ranking in rankings for each in ranking.ranked), key=lambda each: -each.score):
        best.setdefault(each.entry_id, each)
    return replace(rankings[0], ranked=list(best.values()))


def _candidates(index: Index, query: Query, wanted: CandidateQuery) -> Candidates:
    """A long note that names a rare identifier once may lose to many that hold the other words; so ask for it."""
    candidates = index.candidates(wanted)
    rarest = (rows[0] for rows in rare_identifiers(query, candidates))
    missed = [query.terms[row] for row in rarest if candidates.held[row].sum() < candidates.frequencies[row]]
    for term in missed[:_MOST_EXTRA_FETCHES]:
        candidates = joined(candidates, index.candidates(replace(wanted, phrases=(*wanted.phrases, term))))
    return candidates
