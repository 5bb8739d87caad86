"""The entries that resemble one that was just stored."""

from contextlib import suppress

import numpy as np

from fleetbrain import results
from fleetbrain.core.errors import BrainError
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import CandidateQuery
from fleetbrain.retrieval.calibration import calibrate
from fleetbrain.retrieval.legibility import is_legible
from fleetbrain.services import Services

_SIMILAR_COSINE = 0.8
_SIMILAR_CHARS = 1_000
_SIMILAR_ENTRIES = 3
_SIMILAR_SECONDS = 1.0


def similar(services: Services, entry_id: str, content: str, *, vectorized: bool) -> list[results.Similar] | None:
    """None if the index or the model did not answer in time: the write is safe, and must not wait."""
    with suppress(BrainError):
        embedder = services.indexer.embedder()
        if not is_legible(embedder, content[:_SIMILAR_CHARS]):
            return []
        made = list(services.index.vectors([entry_id]).values()) if vectorized else []
        vector = made[0] if made else embedder.embed([content[:_SIMILAR_CHARS]])[0]
        wanted = CandidateQuery(
            Filters(), _SIMILAR_ENTRIES + 1, vector=vector, model=embedder.name, timeout=_SIMILAR_SECONDS
        )
        candidates = services.index.candidates(wanted)
        cosines = calibrate(embedder)(candidates.cosine)
        near = [candidates.entry_ids[at] for at in np.argsort(-cosines) if cosines[at] >= _SIMILAR_COSINE]
        others = services.ledger.get_many([each for each in near if each != entry_id][:_SIMILAR_ENTRIES])
        return [results.Similar(entry_id=each.entry_id, title=each.title) for each in others if each.active]
    return None
