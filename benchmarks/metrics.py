"""How good a ranking is."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

DEPTH = 10


def ndcg(ranking: Sequence[str | None], relevant: Mapping[str, int]) -> float:
    """nDCG@10 as trec_eval has it: the gain is the grade."""
    found = [relevant.get(name or "", 0) for name in ranking]
    return _gain(found) / _gain(sorted(relevant.values(), reverse=True))


def _gain(grades: Sequence[int]) -> float:
    return sum(grade / math.log2(place + 1) for place, grade in enumerate(grades[:DEPTH], 1))


def auroc(positives: Sequence[float], negatives: Sequence[float]) -> float:
    """The chance that a positive scores above a negative; a tie counts half."""
    return float(np.sign(np.subtract.outer(positives, negatives)).mean() + 1) / 2


def mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))
