"""Pools of candidates, cut and put together."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fleetbrain.core.ports import Pool


def without(pool: Pool, entry_ids: Collection[str]) -> Pool:
    kept = [at for at, entry_id in enumerate(pool.entry_ids) if entry_id not in entry_ids]
    return replace(
        pool,
        entry_ids=[pool.entry_ids[at] for at in kept],
        titled=pool.titled[kept],
        bm25=pool.bm25[kept],
        held=pool.held[:, kept],
        cosine=pool.cosine[kept],
        spans=[pool.spans[at] for at in kept],
        centroids=pool.centroids[kept],
    )


def joined(pool: Pool, other: Pool) -> Pool:
    """Both must have been fetched for the same terms and vector."""
    more = without(other, set(pool.entry_ids))
    return replace(
        pool,
        entry_ids=pool.entry_ids + more.entry_ids,
        titled=np.concatenate((pool.titled, more.titled)),
        bm25=np.concatenate((pool.bm25, more.bm25)),
        held=np.concatenate((pool.held, more.held), axis=1),
        cosine=np.concatenate((pool.cosine, more.cosine)),
        spans=pool.spans + more.spans,
        centroids=np.concatenate((pool.centroids, more.centroids)),
    )
