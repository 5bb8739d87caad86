"""`get_stats`."""

from fleetbrain import results
from fleetbrain.core.filters import Filters
from fleetbrain.services import Services
from fleetbrain.sync.collections import all_collections

_DAYS = 366


def stats(services: Services) -> results.Stats:
    counts = services.index.counts(Filters())
    return results.Stats(
        entries=counts.entries,
        chunks=counts.chunks,
        categories=counts.categories,
        collections=counts.collections,
        agents=counts.agents,
        days=dict(sorted(counts.days.items())[-_DAYS:]),
        last_synced={each.name: each.last_synced for each in all_collections(services.store) if each.last_synced},
        model=services.indexer.model_name,
    )
