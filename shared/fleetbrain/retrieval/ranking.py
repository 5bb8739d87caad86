"""From a pool of candidates to an order and a score. Pure functions: both homes rank alike.

Fusion gives the order, and is relative to the pool. Evidence gives the score, and is absolute, so that a query about
nothing in the brain scores low even at the top.
"""

from typing import NamedTuple

import numpy as np

from fleetbrain.core.ports import Floats, Pool
from fleetbrain.retrieval import evidence, fusion
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query

FOUND_SCORE = 0.75
"""From here on the best hit is likely to answer the question, not only to share its topic. See docs/benchmarks.md."""

_RARE_IDENTIFIER_SCORE = 0.55


class Ranked(NamedTuple):
    entry_id: str
    score: float
    span: tuple[int, int]


def rank(
    query: Query, vector: Floats | None, pool: Pool, mode: Mode, calibration: Calibration, threshold: float
) -> list[Ranked]:
    """The candidates that reach `threshold`, best first."""
    if not pool.entry_ids:
        return []
    # A model cannot tell one error code or ticket id from the next, so an exact one outranks all resemblance.
    rare = np.zeros(len(pool.entry_ids), bool)
    for rows in evidence.rare_identifiers(query, pool):
        rare |= pool.held[rows].all(axis=0)
    own = np.maximum(evidence.scores(query, pool, mode, calibration), rare * _RARE_IDENTIFIER_SCORE)
    own = np.where(pool.titled, 1.0, own)
    merit = _merit(query, vector, pool, mode, calibration)
    order = np.lexsort((np.array(pool.entry_ids), -merit, ~rare, ~pool.titled))
    # A hit scores the best evidence at or below its place, so scores never rise down the list.
    scores = np.maximum.accumulate(own[order][::-1])[::-1].round(3)
    # An entry that holds every word passes, however long it is, without carrying those above it over the line.
    scores = np.maximum(scores, evidence.holds_every_word(query, pool)[order] * DEFAULT_THRESHOLD)
    places = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= threshold)]
    kept = zip(order[places].tolist(), scores[places].tolist(), strict=True)
    return [Ranked(pool.entry_ids[at], score, pool.spans[at]) for at, score in kept]


def weights(query: Query, pool: Pool) -> dict[str, float]:
    """How much each term of the query tells."""
    return dict(zip(query.terms, evidence.term_weights(pool).tolist(), strict=True))


def _merit(query: Query, vector: Floats | None, pool: Pool, mode: Mode, calibration: Calibration) -> Floats:
    if vector is None:
        return fusion.by_keyword(query, pool)
    return pool.cosine if mode == "semantic" else fusion.fused(query, pool, vector, calibration)
