"""From a pool of candidates to an order and a score. Pure functions: both homes rank alike.

Fusion gives the order, and is relative to the pool. Evidence gives the score, and is absolute, so that a query about
nothing in the brain scores low even at the top.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetbrain.core.ports import Floats, Pool
from fleetbrain.retrieval.bm25 import idf
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query

FOUND_SCORE = 0.75
"""From here on the best hit is likely to answer the question, not only to share its topic. See docs/benchmarks.md."""

_KEYWORD_WEIGHT = 0.3
_COVERAGE_WEIGHT = 0.5
# For each mode, the raw evidence that scores 0, 0.5, 0.9 and 1.
_SCORES = (0.0, 0.5, 0.9, 1.0)
_EVIDENCE = {
    "hybrid": (0.0, 0.52, 1.05, 1.5),
    "semantic": (0.0, 0.40, 0.80, 1.0),
    "keyword": (0.0, 0.45, 0.85, 1.0),
}
_RARE_IDENTIFIER_SCORE = 0.55
_RARE_ENTRIES = 5


class Ranked(NamedTuple):
    entry_id: str
    score: float
    span: tuple[int, int]


def rank(query: Query, pool: Pool, mode: Mode, calibration: Calibration, threshold: float) -> list[Ranked]:
    """The candidates that reach `threshold`, best first."""
    if not pool.entry_ids:
        return []
    cosine = calibration(pool.cosine)
    rare = _holds_rare_identifier(query, pool)
    evidence = np.interp(_evidence(query, pool, cosine, mode), _EVIDENCE[mode], _SCORES)
    evidence = np.where(pool.titled, 1.0, np.maximum(evidence, rare * _RARE_IDENTIFIER_SCORE))
    order = np.lexsort((np.array(pool.entry_ids), -_fused(pool, cosine, mode), ~rare, ~pool.titled))
    # A hit scores the best evidence at or below its place, so scores never rise down the list.
    scores = np.maximum.accumulate(evidence[order][::-1])[::-1].round(3)
    # An entry that holds every word passes, however long it is, without carrying those above it over the line.
    scores = np.maximum(scores, _holds_every_word(query, pool)[order] * DEFAULT_THRESHOLD)
    places = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= threshold)]
    kept = zip(order[places].tolist(), scores[places].tolist(), strict=True)
    return [Ranked(pool.entry_ids[at], score, pool.spans[at]) for at, score in kept]


def weights(query: Query, pool: Pool) -> dict[str, float]:
    """How much each term of the query tells."""
    return {term: idf(count, pool.total) for term, count in zip(query.terms, pool.frequencies, strict=True)}


def _fused(pool: Pool, cosine: Floats, mode: Mode) -> Floats:
    if mode == "semantic":
        return pool.cosine
    keyword = pool.bm25 / max(float(pool.bm25.max()), 1e-9)
    return keyword if mode == "keyword" else _KEYWORD_WEIGHT * keyword + (1 - _KEYWORD_WEIGHT) * cosine


def _evidence(query: Query, pool: Pool, cosine: Floats, mode: Mode) -> Floats:
    if mode == "semantic" or not query.words:
        return cosine
    weight = np.array(list(weights(query, pool).values()), dtype=np.float32)
    core = len(query.words)
    # A word that the brain lacks counts against every entry. Another spelling of a word counts only where it is held.
    coverage: Floats = pool.bm25 / (weight[:core].sum() + weight[core:] @ pool.held[core:])
    if mode == "hybrid":
        return cosine + _COVERAGE_WEIGHT * coverage
    share: Floats = weight[:core] @ pool.held[:core] / weight[:core].sum()
    return (share + coverage) / 2


def _holds_every_word(query: Query, pool: Pool) -> NDArray[np.bool_]:
    return np.logical_and(pool.held[: len(query.words)].all(axis=0), bool(query.words))


def _holds_rare_identifier(query: Query, pool: Pool) -> NDArray[np.bool_]:
    """A model cannot tell one error code or ticket id from the next, so an exact one outranks all resemblance."""
    rare = np.zeros(len(pool.entry_ids), dtype=bool)
    place = {term: at for at, term in enumerate(query.terms)}
    for identifier in query.identifiers:
        rows = [place[term] for term in identifier if term in place]
        if rows and min(pool.frequencies[row] for row in rows) <= _RARE_ENTRIES:
            rare |= pool.held[rows].all(axis=0)
    return rare
