"""Fetches candidates in two rounds of searches: choose them, then fill in every signal for each of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fleetbrain.backends.aws import schema, term_counts
from fleetbrain.backends.aws.overlay import Unseen, leaving_out
from fleetbrain.backends.aws.statistics import Statistics, StatisticsCache
from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.parallel import in_parallel, together
from fleetbrain.core.ports import Body, CandidateQuery, Candidates, Floats
from fleetbrain.retrieval.bm25 import idf, saturation
from fleetbrain.retrieval.candidates import best_of, joined

_CLAUSES = 1_000  # of the 1,024 that a query may have
_NAMED_TERMS = 250
_CHUNKS_FOR_AN_ENTRY = 4
_FULL_MATCH_BOOST = 10_000


class Nearest(NamedTuple):
    cosine: float
    span: tuple[int, int]


_NO_VECTOR = Nearest(0.0, (0, 0))


class Searcher:
    """For one query. `search` runs a request body on the index."""

    def __init__(
        self,
        search: Callable[[Body], Body],
        wanted: CandidateQuery,
        tail: Sequence[Unseen],
        statistics: StatisticsCache,
        oversampling: int,
    ) -> None:
        self._search = search
        self._tail = [each for each in tail if not each.entry.deleted]
        self._left_out = leaving_out(tail)
        self._statistics_cache = statistics
        self._oversampling = oversampling
        self._wanted = wanted
        self._filters = [*schema.where(wanted.filters), *self._left_out]
        self._required = [_holding(phrase) for phrase in dict.fromkeys(wanted.phrases)]
        self._excluded = [_holding(phrase) for phrase in dict.fromkeys(wanted.excluded)]

    def candidates(self) -> Candidates:
        wanted = self._wanted
        titled, by_keyword, nearest, statistics = together(
            self._titled, self._best_by_keyword, self._nearest_admitted, self._statistics
        )
        chosen = sorted({*titled, *by_keyword, *nearest})
        others = [entry_id for entry_id in chosen if entry_id not in nearest]
        (documents, held), further = together(
            lambda: self._describe(chosen), lambda: self._nearest([_among(others)], [], len(others), limits.WINDOW)
        )
        closeness = [nearest.get(entry_id) or further.get(entry_id, _NO_VECTOR) for entry_id in documents]
        holds = np.array([[term in held[name] for name in documents] for term in wanted.terms], bool)
        holds = holds.reshape(len(wanted.terms), len(documents))
        counts = holds * term_counts.counts([each["tally"] for each in documents.values()], wanted.terms)
        lengths = np.array([each["length"] for each in documents.values()], np.float32)
        centroids = np.zeros((len(documents), 0 if wanted.vector is None else len(wanted.vector)), np.float32)
        for at, centroid in enumerate(map(schema.centroid_of, documents.values())):
            if centroid is not None:
                centroids[at] = centroid
        indexed = Candidates(
            entry_ids=list(documents),
            titled=np.array([entry_id in titled for entry_id in documents], bool),
            bm25=_bm25(counts, lengths, statistics),
            held=holds,
            frequencies=statistics.frequencies,
            total=statistics.total,
            cosine=np.array([each.cosine for each in closeness], np.float32),
            spans=[each.span for each in closeness],
            centroids=centroids,
        )
        if unseen := [each for each in self._tail if each.meets(wanted)]:
            return best_of(joined(indexed, self._of_tail(unseen, statistics)), wanted)
        return indexed

    def _of_tail(self, unseen: list[Unseen], statistics: Statistics) -> Candidates:
        wanted = self._wanted
        counts = np.array([[each.term_counts[term] for each in unseen] for term in wanted.terms], np.float32)
        counts = counts.reshape(len(wanted.terms), len(unseen))
        closeness = [_NO_VECTOR] * len(unseen)
        centroids = np.zeros((len(unseen), 0 if wanted.vector is None else len(wanted.vector)), np.float32)
        for at, each in enumerate(unseen):
            if wanted.vector is not None and each.chunks:
                closeness[at] = max(Nearest(float(it.vector @ wanted.vector), it[:2]) for it in each.chunks)
                centroids[at] = each.centroid
        return Candidates(
            entry_ids=[each.entry.entry_id for each in unseen],
            titled=np.array([wanted.title in each.fields.facets for each in unseen], bool),
            bm25=_bm25(counts, np.array([len(each.fields.terms) for each in unseen], np.float32), statistics),
            held=counts > 0,
            frequencies=statistics.frequencies,
            total=statistics.total,
            cosine=np.array([each.cosine for each in closeness], np.float32),
            spans=[each.span for each in closeness],
            centroids=centroids,
        )

    def _titled(self) -> set[str]:
        title = self._wanted.title
        return set(self._ids(self._admitted({"term": {"facets": title}}), self._wanted.size)) if title else set()

    def _best_by_keyword(self) -> list[str]:
        terms, core = self._wanted.terms, self._wanted.core
        if not terms:
            return []
        room = max(1, (_CLAUSES - len(self._filters) - len(self._required) - len(self._excluded)) // 2)
        should: list[Body] = [{"term": {"terms": term}} for term in terms[:room]]
        if core:
            full = {"bool": {"filter": should[:core]}}
            should.append({"constant_score": {"filter": full, "boost": _FULL_MATCH_BOOST}})
        if terms[room:]:
            should.append({"terms": {"terms": terms[room:]}})  # One clause, however many terms.
        return self._ids(self._admitted(should=should, minimum_should_match=1), self._wanted.size)

    def _nearest_admitted(self) -> dict[str, Nearest]:
        """Chunks hold no terms, so the operators reach them as lists of entries; `_describe` has the last word."""
        if self._wanted.vector is None:
            return {}
        among, without = self._filters, []
        if self._required:
            among = [_among(self._ids(self._admitted(), limits.WINDOW))]
        elif self._excluded:
            holders = {"filter": self._filters, "should": self._excluded, "minimum_should_match": 1}
            without = self._ids({"bool": holders}, limits.WINDOW)
        size = self._wanted.size * self._oversampling
        found = self._nearest(among, without, size, min(size * _CHUNKS_FOR_AN_ENTRY, limits.WINDOW))
        return dict(sorted(found.items(), key=lambda item: -item[1].cosine)[: self._wanted.size])

    def _nearest(self, clauses: list[Body], without: list[str], size: int, chunks: int) -> dict[str, Nearest]:
        """The nearest chunk of each of `size` entries. Where long entries take all the places, ask again without."""
        found: dict[str, Nearest] = {}
        while self._wanted.vector is not None and len(found) < size:
            admitted = {"bool": {"filter": clauses, "must_not": [_among([*without, *found])]}}
            knn = {"vector": self._wanted.vector.tolist(), "k": chunks, "filter": admitted}
            hits = self._search(
                {
                    "query": {"knn": {"vector": knn}},
                    "collapse": {"field": "entry_id"},
                    "size": min(size - len(found), limits.WINDOW),
                    "_source": ["entry_id", "span", "exact"],
                }
            )["hits"]
            for hit in hits["hits"]:
                start, end = hit["_source"]["span"]
                found[hit["_source"]["entry_id"]] = Nearest(schema.cosine_of(hit, self._wanted.vector), (start, end))
            if hits["total"]["value"] < chunks or not hits["hits"]:
                break
            chunks = min(chunks * 4, limits.WINDOW)
        return found

    def _statistics(self) -> Statistics:
        terms, entries = self._wanted.terms, {"bool": {"filter": [schema.ENTRY, *self._left_out]}}
        frequencies, total, mean_length = self._statistics_cache.of(self._search, entries, terms)
        length = total * mean_length + sum(len(each.fields.terms) for each in self._tail)
        in_tail = (sum(term in each.term_counts for each in self._tail) for term in terms)
        total += len(self._tail)
        return Statistics(
            [a + b for a, b in zip(frequencies, in_tail, strict=True)], total, max(length, 1) / max(total, 1)
        )

    def _describe(self, entry_ids: list[str]) -> tuple[dict[str, Body], dict[str, set[str]]]:
        """The documents of those entries that the query admits, and the terms that each holds."""
        documents: dict[str, Body] = {}
        held: dict[str, set[str]] = {entry_id: set() for entry_id in entry_ids}
        fields = ["length", "tally"] if self._wanted.vector is None else ["length", "tally", "centroid"]

        def fetch(part: tuple[list[str], Sequence[str], bool]) -> Body:
            names, terms, first = part
            named = [{"term": {"terms": {"value": term, "_name": term}}} for term in terms]
            query = self._admitted(_among(names), should=named)
            return self._search({"query": query, "size": len(names), "_source": first and fields})

        groups = list(batched(self._wanted.terms, _NAMED_TERMS)) or [[]]
        parts = [(names, terms, terms is groups[0]) for names in batched(entry_ids, limits.WINDOW) for terms in groups]
        for found in in_parallel(fetch, parts):
            for hit in found["hits"]["hits"]:
                held[hit["_id"]].update(hit.get("matched_queries", ()))
                if hit.get("_source"):
                    documents[hit["_id"]] = hit["_source"]
        return documents, held

    def _admitted(self, *clauses: Body, **scoring: Any) -> Body:
        required = [schema.ENTRY, *self._filters, *self._required, *clauses]
        return {"bool": {"filter": required, "must_not": self._excluded, **scoring}}

    def _ids(self, query: Body, size: int) -> list[str]:
        body = {"query": query, "size": size, "_source": False, "track_total_hits": False}
        return [hit["_id"] for hit in self._search(body)["hits"]["hits"]]


def _holding(phrase: str) -> Body:
    return {"match_phrase": {"terms": phrase}}


def _among(entry_ids: list[str]) -> Body:
    return {"terms": {"entry_id": entry_ids}}


def _bm25(counts: Floats, lengths: Floats, statistics: Statistics) -> Floats:
    weights = np.array([idf(frequency, statistics.total) for frequency in statistics.frequencies], np.float32)
    scores: Floats = weights @ saturation(counts, lengths, statistics.mean_length)
    return scores
