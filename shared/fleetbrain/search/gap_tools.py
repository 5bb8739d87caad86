"""Counting an unanswered question as a gap, and `get_gaps`, which closes those that have been answered."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from fleetbrain import results
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.core.filters import Filters, Given
from fleetbrain.core.times import from_epoch, to_epoch
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.judge.rewording import first_wording
from fleetbrain.search import claims, gaps
from fleetbrain.search.assess import assess
from fleetbrain.search.claims import answer_to
from fleetbrain.search.questions import kept_filters, storable
from fleetbrain.search.search import Found
from fleetbrain.services import Services

log = logging.getLogger("fleetbrain")

_RECHECK_SECONDS = 10
_SHOWN_WORDINGS = 10


def note_gap(services: Services, caller: Caller, query: str, given: Given, found: Found) -> None:
    try:
        if found.weights and (settings := services.settings).record_gaps:
            gaps.record(
                services.store,
                storable(query, settings),
                kept_filters(given),
                caller.agent_id,
                services.indexer.model_name,
                found.vector,
                weak=bool(found.matches),
                access=caller.access,
                library=given.get("library"),
            )
    except Exception as error:  # Whatever went wrong, the search itself has its answer.
        log.info("a gap was not recorded: %s", type(error).__name__)


def open_gaps(services: Services, limit: int) -> list[results.Gap]:
    calibration = Calibration()
    with suppress(Unavailable):
        calibration = calibrate(services.indexer.embedder())
    deadline = time.monotonic() + _RECHECK_SECONDS

    def same_as(question: str, others: Sequence[str]) -> str | None:
        with suppress(Unavailable):
            if time.monotonic() < deadline:
                return first_wording(services.indexer.judge_embedder(), question, others)
        return None

    listed = gaps.gaps(services.store, services.indexer.model_name, calibration, same_as)
    deadline = time.monotonic() + _RECHECK_SECONDS
    return [
        results.Gap(
            query=gap.wordings[0].query,
            count=gap.count,
            agents=gap.agents,
            last_asked=from_epoch(gap.latest.last_asked),
            filters=kept_filters(gap.wordings[0].filters) or None,  # Release 1.0.0 stored them as they came.
            verdict=gap.latest.verdict,
            libraries=gap.latest.libraries,
            wordings=[each.query for each in gap.wordings[:_SHOWN_WORDINGS]],
        )
        for gap in islice((gap for gap in listed if not _close_if_answered(services, gap, deadline)), limit)
    ]


def _close_if_answered(services: Services, gap: gaps.Gap, deadline: float) -> bool:
    answered = False
    with suppress(BrainError):  # A sleeping index or a read-only file leaves the gap as it is.
        answered = _is_answered(services, gap, search=time.monotonic() < deadline)
        for each in gap.wordings if answered else ():
            gaps.close(services.store, each)
    return answered


def _is_answered(services: Services, gap: gaps.Gap, *, search: bool) -> bool:
    """Whether an agent has answered any wording, or the brain has learned the answer some other way."""
    lead = gap.wordings[0]
    # An answer that came after the question counts even outside its filters: nobody can store one into a collection.
    as_asked = replace(Filters.parse(kept_filters(lead.filters)), access=gap.latest.access)
    widely = replace(Filters.parse({"library": lead.filters.get("library")}), access=gap.latest.access)
    for each in gap.wordings:
        known = claims.claims_on(services.store, claims.claim_id_of(each.query)).values()
        if answer_to(services.ledger, [claim for claim in known if claim.expires >= gap.latest.last_asked], widely):
            return True
    if not search:
        return False
    if assess(services, lead.query, as_asked).answered:
        return True
    if as_asked == widely or not (assessment := assess(services, lead.query, widely)).answered:
        return False
    return to_epoch(assessment.judgements[0].match.entry.written_at) >= gap.latest.last_asked
