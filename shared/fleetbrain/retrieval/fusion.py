"""The order of the candidates: how each compares with the others, by words and by meaning.

docs/benchmarks.md shows what each step is worth. Every constant sits on a plateau of all four labelled sets.
"""

import numpy as np

from fleetbrain.core.ports import Candidates, Floats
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


def by_keyword(query: Query, candidates: Candidates) -> Floats:
    """BM25, in which a word that the query repeats counts again."""
    once, repeated = term_weights(candidates) @ candidates.held, _weight_held(query, candidates)
    scores: Floats = candidates.bm25 * repeated / np.maximum(once, 1e-9)
    return scores


def fused(query: Query, candidates: Candidates, vector: Floats, calibration: Calibration) -> Floats:
    """Each side is measured in its own spread, so the side on which a few entries stand out decides."""
    keyword = _of_best(
        (1 - BREADTH_WEIGHT) * _of_best(by_keyword(query, candidates))
        + BREADTH_WEIGHT * _of_best(_weight_held(query, candidates))
    )
    trust = _trust_in_keywords(query, candidates)
    meaning = calibration.slope * _closeness(candidates, vector, keyword, trust)
    return KEYWORD_WEIGHT * trust * _in_spreads(keyword) + (1 - KEYWORD_WEIGHT) * _in_spreads(meaning)


def _closeness(candidates: Candidates, vector: Floats, keyword: Floats, trust: float) -> Floats:
    embedded = candidates.centroids.any(axis=1)
    if not embedded.any():
        return np.zeros_like(keyword)
    common = embedded @ candidates.centroids / np.float32(np.count_nonzero(embedded))
    say = embedded * keyword**_FEEDBACK_POWER
    feedback = (say @ candidates.centroids - say.sum() * common) / max(say.sum(), 1e-9)
    moved = WHOLE_ENTRY_WEIGHT * vector - COMMON_GROUND_WEIGHT * common + trust * FEEDBACK_WEIGHT * feedback
    closeness = (1 - WHOLE_ENTRY_WEIGHT) * candidates.cosine + candidates.centroids @ moved
    # An entry that still waits for its vectors is taken to be as close as its words suggest.
    low, high = closeness[embedded].min(), closeness[embedded].max()
    filled: Floats = np.where(embedded, closeness, low + keyword * (high - low))
    return filled


def _trust_in_keywords(query: Query, candidates: Candidates) -> float:
    """Where no entry holds two of the query's words, the best keyword match is likely to be chance."""
    return (
        1.0 if candidates.held[: len(query.words)].sum(axis=0).max() > 1 else float(held_share(query, candidates).max())
    )


def _weight_held(query: Query, candidates: Candidates) -> Floats:
    return (term_weights(candidates) * np.array(query.repeats, np.float32)) @ candidates.held


def _of_best(scores: Floats) -> Floats:
    return scores / max(float(scores.max()), 1e-9)


def _in_spreads(scores: Floats) -> Floats:
    return scores / (float(scores.std()) + _LEAST_SPREAD)
