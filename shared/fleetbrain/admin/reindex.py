"""`reindex`: build a new index beside the live one, catch up with what was written meanwhile, then switch."""

from dataclasses import dataclass

from fleetbrain.admin.compare import compare
from fleetbrain.core.errors import Unavailable
from fleetbrain.services import Services

_CATCH_UP_ROUNDS = 5


@dataclass(frozen=True)
class ReindexReport:
    entries: int
    model: str


def reindex(services: Services, model: str | None = None) -> ReindexReport:
    indexer, entry_ids = services.indexer, list(services.ledger.ids())
    embedder = indexer.models(model or indexer.required_model or indexer.model_name)
    sample = embedder.embed_query("A model that cannot load must fail before anything is changed.")
    fresh = services.index.beside(embedder.name, len(sample))
    if services.schedule.hand_over_rebuild(entry_ids):
        report = compare(services, fresh)
        if embedder.name != indexer.model_name and len(report.missing) == report.entries > 0:
            raise Unavailable(
                f"the indexer embedded nothing with {embedder.name}, so the live index stays; deploy that model with it"
            )
        entry_ids = report.faults
    for _ in range(_CATCH_UP_ROUNDS):
        indexer.converge(entry_ids, fresh, embedder)
        report = compare(services, fresh)
        if not (entry_ids := report.faults):
            break
    fresh.activate()
    # What was written since that last look went to the old index.
    late = compare(services, services.index).faults + services.index.pending()
    indexer.converge(late, services.index, embedder)
    return ReindexReport(report.entries, embedder.name)
