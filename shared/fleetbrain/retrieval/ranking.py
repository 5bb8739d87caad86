"""From candidates to an order and a score. Pure functions: both homes rank alike.

Fusion gives the order, and is relative to the other candidates. Evidence gives the score, and is absolute, so that a
query about nothing in the brain scores low even at the top.
"""

from typing import NamedTuple

import numpy as np

from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Candidates, Floats
from fleetbrain.retrieval import evidence, fusion
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query

_RARE_IDENTIFIER_SCORE = 0.55


class Ranked(NamedTuple):
    entry_id: str
    score: float
    span: tuple[int, int]


class Match(NamedTuple):
    """A ranked entry, once it has been loaded."""

    entry: Entry
    score: float
    span: tuple[int, int]
    """Where the chunk is that is nearest to the query."""


def rank(
    query: Query,
    vector: Floats | None,
    candidates: Candidates,
    mode: Mode,
    calibration: Calibration,
    threshold: float,
    *,
    partly_read: bool = False,
) -> list[Ranked]:
    """The candidates that reach `threshold`, best first. `partly_read` says that the vector is of only some words."""
    if not candidates.entry_ids:
        return []
    merit = _merit(query, vector, candidates, mode, calibration)
    if mode == "keyword":  # Otherwise another version is a near miss, which `search_first` should show.
        candidates = evidence.with_whole_versions(query, candidates)
    # A model cannot tell one error code or ticket id from the next, so an exact one outranks all resemblance.
    rare = np.zeros(len(candidates.entry_ids), bool)
    for rows in evidence.rare_identifiers(query, candidates):
        rare |= candidates.held[rows].all(axis=0)
    own = np.maximum(evidence.scores(query, candidates, mode, calibration), rare * _RARE_IDENTIFIER_SCORE)
    if partly_read:
        own = np.maximum(own, evidence.scores(query, candidates, "keyword", calibration))
    own = np.where(candidates.titled, 1.0, own)
    order = np.lexsort((np.array(candidates.entry_ids), -merit, ~rare, ~candidates.titled))
    # A hit scores the best evidence at or below its place, so scores never rise down the list.
    scores = np.maximum.accumulate(own[order][::-1])[::-1].round(3)
    # An entry that holds every word passes, however long it is, without carrying those above it over the line.
    scores = np.maximum(scores, evidence.holds_every_word(query, candidates)[order] * DEFAULT_THRESHOLD)
    places = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= threshold)]
    kept = zip(order[places].tolist(), scores[places].tolist(), strict=True)
    return [Ranked(candidates.entry_ids[at], score, candidates.spans[at]) for at, score in kept]


def weights(query: Query, candidates: Candidates) -> dict[str, float]:
    """How much each term of the query tells."""
    return dict(zip(query.terms, evidence.term_weights(candidates).tolist(), strict=True))


def _merit(query: Query, vector: Floats | None, candidates: Candidates, mode: Mode, calibration: Calibration) -> Floats:
    if vector is None:
        return fusion.by_keyword(query, candidates)
    return candidates.cosine if mode == "semantic" else fusion.fused(query, candidates, vector, calibration)
