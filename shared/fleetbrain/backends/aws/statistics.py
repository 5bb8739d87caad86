"""How many entries hold each term. In a large index, counting a common term is the slowest part of a search."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fleetbrain.core.ports import Body

LARGE = 50_000
"""From this many entries on, counts are kept for a while. A few writes cannot move a score there."""

_COMMON = 1_000
_KEPT_SECONDS = 600


class Statistics(NamedTuple):
    frequencies: list[int]
    total: int
    mean_length: float


class StatisticsCache:
    """Rare terms are always counted anew: one more entry changes their weight, and counting them is quick."""

    def __init__(self) -> None:
        self._kept_until = 0.0
        self._whole = (0, 1.0)
        self._common: dict[str, int] = {}

    def of(self, search: Callable[[Body], Body], entries: Body, terms: Sequence[str]) -> Statistics:
        """`entries` is the query for all that count."""
        fresh = time.monotonic() < self._kept_until
        counts = {term: self._common[term] for term in terms if fresh and term in self._common}
        unknown = [term for term in terms if term not in counts]
        aggregations: Body = {"length": {"avg": {"field": "length"}}}
        if unknown:
            aggregations["terms"] = {"filters": {"filters": [{"term": {"terms": term}} for term in unknown]}}
        if unknown or not fresh:
            query = {"bool": {"filter": [entries, {"terms": {"terms": unknown}}]}} if fresh else entries
            found = search({"query": query, "size": 0, "track_total_hits": True, "aggs": aggregations})
            buckets = found["aggregations"]["terms"]["buckets"] if unknown else []
            counts |= {term: bucket["doc_count"] for term, bucket in zip(unknown, buckets, strict=True)}
            if not fresh:
                whole = (found["hits"]["total"]["value"], found["aggregations"]["length"]["value"] or 1.0)
                if whole[0] < LARGE:
                    return Statistics([counts[term] for term in terms], *whole)
                self._whole, self._common, self._kept_until = whole, {}, time.monotonic() + _KEPT_SECONDS
        self._common |= {term: count for term, count in counts.items() if count >= _COMMON}
        return Statistics([counts[term] for term in terms], *self._whole)
