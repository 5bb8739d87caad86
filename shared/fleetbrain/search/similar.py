"""The entries that resemble one that was just stored, and those that seem to say otherwise."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fleetbrain import results
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import BrainError
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import CandidateQuery, Embedder
from fleetbrain.retrieval.calibration import calibrate
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.legibility import is_legible
from fleetbrain.retrieval.query import parse_query
from fleetbrain.search import conflicts
from fleetbrain.services import Services

_SIMILAR_COSINE = 0.8
_SIMILAR_CHARS = 1_000
_SIMILAR_ENTRIES = 3
_SIMILAR_SECONDS = 1.0
_COMPARED_COSINE = 0.55
_COMPARED_ENTRIES = 5


class Neighbours(NamedTuple):
    similar: list[results.Similar] | None
    """None if the index or the model did not answer in time: the write is safe, and must not wait."""
    conflicts: list[results.Similar] | None


def neighbours(
    services: Services, entry: Entry, content: str, *, vectorized: bool, earlier: Sequence[Entry] = ()
) -> Neighbours:
    """`earlier` are the answers that its question had already."""
    similar, conflicting, near = None, [], list(earlier)
    with suppress(BrainError):
        embedder = services.indexer.embedder()
        cosines = _nearest(services, embedder, entry, content, vectorized)
        loaded = [each for each in services.ledger.get_many(list(cosines)) if each.active]
        similar = [_named(each) for each in loaded if cosines[each.entry_id] >= _SIMILAR_COSINE][:_SIMILAR_ENTRIES]
        near += loaded
    with suppress(BrainError):
        if near and entry.active and len(entry.content) <= FACT_CHARS:
            others = list({each.entry_id: each for each in near}.values())
            conflicting = conflicts.among(services.store, services.indexer.judge_embedder(), entry, others)
    return Neighbours(similar, [_named(each) for each in conflicting] or None)


def nearest_entries(services: Services, content: str, filters: Filters, most: int, least_cosine: float) -> list[Entry]:
    """For a text that is not stored yet. There are none for one that the model cannot read."""
    embedder, text = services.indexer.embedder(), content[:_SIMILAR_CHARS]
    if not is_legible(embedder, text):
        return []
    vector = embedder.embed([text])[0]
    wanted = CandidateQuery(filters, most, vector=vector, model=embedder.name, timeout=_SIMILAR_SECONDS)
    found = services.index.candidates(wanted)
    cosines = calibrate(embedder)(found.cosine)
    near = [found.entry_ids[at] for at in np.argsort(-cosines)[:most] if cosines[at] >= least_cosine]
    return [entry for entry in services.ledger.get_many(near) if filters.admits(entry)]


def _nearest(services: Services, embedder: Embedder, entry: Entry, content: str, vectorized: bool) -> dict[str, float]:
    """The cosines of the other entries, the highest first. Text that the model cannot read is matched by its words."""
    is_fact, size = len(content) <= FACT_CHARS, _COMPARED_ENTRIES + 1
    if not is_legible(embedder, content[:_SIMILAR_CHARS]):
        if not is_fact:
            return {}
        terms = parse_query(content, literal=True).terms
        found = services.index.candidates(CandidateQuery(Filters(), size, terms, timeout=_SIMILAR_SECONDS))
        return {name: 0.0 for name in found.entry_ids if name != entry.entry_id}
    made = list(services.index.vectors([entry.entry_id]).values()) if vectorized else []
    vector = made[0] if made else embedder.embed([content[:_SIMILAR_CHARS]])[0]
    wanted = CandidateQuery(Filters(), size, vector=vector, model=embedder.name, timeout=_SIMILAR_SECONDS)
    found = services.index.candidates(wanted)
    cosines, least = calibrate(embedder)(found.cosine), _COMPARED_COSINE if is_fact else _SIMILAR_COSINE
    near = {found.entry_ids[at]: float(cosines[at]) for at in np.argsort(-cosines) if cosines[at] >= least}
    return {name: cosine for name, cosine in near.items() if name != entry.entry_id}


def _named(entry: Entry) -> results.Similar:
    return results.Similar(entry_id=entry.entry_id, title=entry.title)
