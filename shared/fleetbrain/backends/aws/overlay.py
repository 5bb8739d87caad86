"""What the feed's tail adds to OpenSearch's answer. OpenSearch is told to leave those entries out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body, CandidateQuery, Chunk, Counts, Floats, Node
from fleetbrain.indexing.fields import IndexedFields


@dataclass
class Unseen:
    """An entry whose present state OpenSearch may not show yet."""

    entry: Entry
    chunks: list[Chunk]
    named_in: int
    """The number of a segment at or after the last one that names it."""

    @cached_property
    def fields(self) -> IndexedFields:
        return IndexedFields.of(self.entry)

    @cached_property
    def term_counts(self) -> Counter[str]:
        return Counter(self.fields.terms)

    @property
    def centroid(self) -> Floats | None:
        from fleetbrain.retrieval.vectors import centroid  # It loads numpy.

        return centroid([each.vector for each in self.chunks]) if self.chunks else None

    def meets(self, wanted: CandidateQuery) -> bool:
        text = f" {' '.join(self.fields.terms)} " if wanted.phrases or wanted.excluded else ""
        required, excluded = (
            [f" {each} " in text for each in phrases] for phrases in (wanted.phrases, wanted.excluded)
        )
        return wanted.filters.admits(self.entry) and all(required) and not any(excluded)


def leaving_out(tail: Sequence[Unseen]) -> list[Body]:
    """Clauses for OpenSearch."""
    return [{"bool": {"must_not": {"terms": {"entry_id": [each.entry.entry_id for each in tail]}}}}] if tail else []


def counts_with(counts: Counts, active: Sequence[Unseen]) -> Counts:
    entries = [each.entry for each in active]

    def added(known: dict[str, int], names: Sequence[str | None]) -> dict[str, int]:
        return dict(sorted((Counter(known) + Counter(filter(None, names))).items()))

    return Counts(
        entries=counts.entries + len(active),
        chunks=counts.chunks + sum(len(each.chunks) for each in active),
        categories=added(counts.categories, [entry.category for entry in entries]),
        collections=added(counts.collections, [entry.collection for entry in entries]),
        agents=added(counts.agents, [entry.agent_id for entry in entries]),
        days=added(counts.days, [entry.created_at[:10] for entry in entries]),
    )


def nodes_of(tail: Sequence[Unseen], filters: Filters) -> list[Node]:
    return [
        Node(
            it.entry_id,
            it.title,
            it.collection,
            it.id,
            list(it.aliases),
            list(it.links),
            each.centroid if each.fields.prose else None,
        )
        for each in tail
        if filters.admits(it := each.entry)
    ]
