"""How often an entry holds each of its repeated terms, packed small enough to fetch for every candidate.

OpenSearch's own BM25 chooses the candidates, but cannot score them on an absolute scale: it counts terms per shard,
counts replaced documents until they are merged away, and is 2.2 times larger before version 3.
"""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fleetbrain.core.ports import Floats

# One item is 24 bits of the term's hash, then 8 of its count. BM25 is flat long before a count of 255.
_ITEM = np.dtype("<u4")
_MOST_TERMS = 4_096


def encode(terms: Iterable[str]) -> str:
    repeated = [(term, count) for term, count in Counter(terms).most_common(_MOST_TERMS) if count > 1]
    items = sorted(_hash(term) << 8 | min(count, 255) for term, count in repeated)
    return base64.b64encode(np.array(items, _ITEM).tobytes()).decode()


def counts(encoded: Sequence[str], terms: Sequence[str]) -> Floats:
    """Terms by entries: how often the entry holds the term, given that it holds it at all."""
    wanted = np.array([_hash(term) for term in terms], _ITEM)
    found = np.ones((len(terms), len(encoded)), np.float32)
    for at, text in enumerate(encoded):
        if len(items := np.frombuffer(base64.b64decode(text), _ITEM)):
            nearest = items.take(items.searchsorted(wanted << 8), mode="clip")
            found[:, at] = np.where(nearest >> 8 == wanted, nearest & 255, 1)
    return found


def _hash(term: str) -> int:
    return zlib.crc32(term.encode()) >> 8
