"""BM25 as Lucene defines it, which is what OpenSearch returns.

FTS5's own `bm25()` is not used for ranking: it gives no weight to a term that half of the entries hold, which
in a small brain is most terms.
"""

import math

from fleetbrain.core.ports import Floats

K1 = 1.2
B = 0.75


def idf(frequency: int, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def saturation(counts: Floats, lengths: Floats, mean_length: float) -> Floats:
    """From 0 to 1: how much it says that entries of these lengths hold a term this many times."""
    return (counts / (counts + K1 * (1 - B) + lengths * (K1 * B / mean_length))).astype("float32", copy=False)
