"""Sets of candidates, cut and put together."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fleetbrain.core.ports import CandidateQuery, Candidates


def without(candidates: Candidates, entry_ids: Collection[str]) -> Candidates:
    kept = [at for at, entry_id in enumerate(candidates.entry_ids) if entry_id not in entry_ids]
    return replace(
        candidates,
        entry_ids=[candidates.entry_ids[at] for at in kept],
        titled=candidates.titled[kept],
        bm25=candidates.bm25[kept],
        held=candidates.held[:, kept],
        cosine=candidates.cosine[kept],
        spans=[candidates.spans[at] for at in kept],
        centroids=candidates.centroids[kept],
    )


def joined(candidates: Candidates, other: Candidates) -> Candidates:
    """Both must have been fetched for the same terms and vector."""
    more = without(other, set(candidates.entry_ids))
    return replace(
        candidates,
        entry_ids=candidates.entry_ids + more.entry_ids,
        titled=np.concatenate((candidates.titled, more.titled)),
        bm25=np.concatenate((candidates.bm25, more.bm25)),
        held=np.concatenate((candidates.held, more.held), axis=1),
        cosine=np.concatenate((candidates.cosine, more.cosine)),
        spans=candidates.spans + more.spans,
        centroids=np.concatenate((candidates.centroids, more.centroids)),
    )


def best_of(candidates: Candidates, wanted: CandidateQuery) -> Candidates:
    """Just those that an index would have chosen among them."""
    full = candidates.held[: wanted.core].all(axis=0)
    by_keyword = [at for at in np.lexsort((-candidates.bm25, ~full)) if candidates.bm25[at] > 0]
    by_vector = [at for at in np.argsort(-candidates.cosine) if candidates.centroids[at].any()]
    kept = {*np.flatnonzero(candidates.titled)[: wanted.size], *by_keyword[: wanted.size], *by_vector[: wanted.size]}
    return without(candidates, {name for at, name in enumerate(candidates.entry_ids) if at not in kept})
