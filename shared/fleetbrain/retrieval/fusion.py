"""The order of a pool: how each candidate compares with the others, by words and by meaning.

docs/benchmarks.md shows what each step is worth. Every constant sits on a plateau of all four labelled sets.
"""

import numpy as np

from fleetbrain.core.ports import Floats, Pool
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.evidence import held_share, term_weights
from fleetbrain.retrieval.query import Query

KEYWORD_WEIGHT = 1 / 4
WHOLE_ENTRY_WEIGHT = 1 / 3
"""Beside the nearest chunk's cosine, which favours long entries: they have more tries."""
COMMON_GROUND_WEIGHT = 1 / 2
"""What all candidates share, such as a person's or a language's name, cannot tell them apart, so it counts less."""
FEEDBACK_WEIGHT = 1 / 3
"""The query's vector moves toward the best keyword matches, which bring in what the model does not know."""
BREADTH_WEIGHT = 1 / 2
"""Beside BM25: how many of the words an entry holds at all, whatever its length and however often."""

_FEEDBACK_POWER = 6  # A match with 90% of the best one's keyword score has half its say.
_LEAST_SPREAD = 0.02  # Differences that are all tiny must not be blown up.


def by_keyword(query: Query, pool: Pool) -> Floats:
    """BM25, in which a word that the query repeats counts again."""
    once, repeated = term_weights(pool) @ pool.held, _weight_held(query, pool)
    scores: Floats = pool.bm25 * repeated / np.maximum(once, 1e-9)
    return scores


def fused(query: Query, pool: Pool, vector: Floats, calibration: Calibration) -> Floats:
    """Each side is measured in its own spread, so the side on which a few entries stand out decides."""
    keyword = _of_best(
        (1 - BREADTH_WEIGHT) * _of_best(by_keyword(query, pool)) + BREADTH_WEIGHT * _of_best(_weight_held(query, pool))
    )
    trust = _trust_in_keywords(query, pool)
    meaning = calibration.slope * _closeness(pool, vector, keyword, trust)
    return KEYWORD_WEIGHT * trust * _in_spreads(keyword) + (1 - KEYWORD_WEIGHT) * _in_spreads(meaning)


def _closeness(pool: Pool, vector: Floats, keyword: Floats, trust: float) -> Floats:
    embedded = pool.centroids.any(axis=1)
    if not embedded.any():
        return np.zeros_like(keyword)
    common = embedded @ pool.centroids / np.float32(np.count_nonzero(embedded))
    say = embedded * keyword**_FEEDBACK_POWER
    feedback = (say @ pool.centroids - say.sum() * common) / max(say.sum(), 1e-9)
    moved = WHOLE_ENTRY_WEIGHT * vector - COMMON_GROUND_WEIGHT * common + trust * FEEDBACK_WEIGHT * feedback
    closeness = (1 - WHOLE_ENTRY_WEIGHT) * pool.cosine + pool.centroids @ moved
    # An entry that still waits for its vectors is taken to be as close as its words suggest.
    low, high = closeness[embedded].min(), closeness[embedded].max()
    filled: Floats = np.where(embedded, closeness, low + keyword * (high - low))
    return filled


def _trust_in_keywords(query: Query, pool: Pool) -> float:
    """Where no entry holds two of the query's words, the best keyword match is likely to be chance."""
    return 1.0 if pool.held[: len(query.words)].sum(axis=0).max() > 1 else float(held_share(query, pool).max())


def _weight_held(query: Query, pool: Pool) -> Floats:
    return (term_weights(pool) * np.array(query.repeats, np.float32)) @ pool.held


def _of_best(scores: Floats) -> Floats:
    return scores / max(float(scores.max()), 1e-9)


def _in_spreads(scores: Floats) -> Floats:
    return scores / (float(scores.std()) + _LEAST_SPREAD)
