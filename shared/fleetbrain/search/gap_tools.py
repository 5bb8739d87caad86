"""Counting a search that found nothing as a gap, and `get_gaps`, which closes those that have been answered."""

import logging
import time
from contextlib import suppress
from itertools import islice

from fleetbrain import results
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.core.filters import Filters, Given, stated
from fleetbrain.core.times import from_epoch
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.search import claims, gaps
from fleetbrain.search.claims import answer_to
from fleetbrain.search.questions import storable
from fleetbrain.search.search import Found, search
from fleetbrain.services import Services

log = logging.getLogger("fleetbrain")

_RECHECK_SECONDS = 10


def note_gap(services: Services, caller: Caller, query: str, given: Given, found: Found) -> None:
    try:
        if found.weights and services.settings.record_gaps:
            gaps.record(
                services.store,
                storable(query, services.settings),
                stated(given),
                caller.agent_id,
                services.indexer.model_name,
                found.vector,
            )
    except Exception as error:  # Whatever went wrong, the search itself has its answer.
        log.info("a gap was not recorded: %s", type(error).__name__)


def open_gaps(services: Services, limit: int) -> list[results.Gap]:
    calibration = Calibration()
    with suppress(Unavailable):
        calibration = calibrate(services.indexer.embedder())
    deadline = time.monotonic() + _RECHECK_SECONDS
    listed = gaps.gaps(services.store, services.indexer.model_name, calibration)
    return [
        results.Gap(
            query=gap.wordings[0].query,
            count=gap.count,
            agents=gap.agents,
            last_asked=from_epoch(gap.last_asked),
            filters=gap.wordings[0].filters or None,
        )
        for gap in islice((gap for gap in listed if not _close_if_answered(services, gap, deadline)), limit)
    ]


def _close_if_answered(services: Services, gap: gaps.Gap, deadline: float) -> bool:
    """Whether an agent has answered any wording, or the brain has learned the answer some other way."""
    lead = gap.wordings[0]
    filters = Filters.parse(lead.filters)
    on_any = (claims.claims_on(services.store, claims.claim_id_of(each.query)).values() for each in gap.wordings)
    answered = any(answer_to(services.ledger, known, filters) for known in on_any)
    with suppress(BrainError):  # A sleeping index or a read-only file leaves the gap as it is.
        if not answered and time.monotonic() < deadline:
            answered = bool(search(services, lead.query, filters, 1).matches)
        for each in gap.wordings if answered else ():
            gaps.forget(services.store, each.query)
    return answered
