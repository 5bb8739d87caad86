"""`search_first`: search, judge whether the best entry answers, and take the claim if it does not."""

import logging
from contextlib import suppress
from functools import partial

from fleetbrain import results
from fleetbrain.core.access import asked_of
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Invalid, Unavailable
from fleetbrain.core.filters import Filters, Given, stated
from fleetbrain.core.limits import dump_json
from fleetbrain.retrieval.judge.rewording import first_wording
from fleetbrain.retrieval.pasted import telling_part
from fleetbrain.search import claims, conflicts, open_claims
from fleetbrain.search.assess import assess
from fleetbrain.search.browse import parse_filters
from fleetbrain.search.claims import answer_to
from fleetbrain.search.empty_filters import empty_filter
from fleetbrain.search.gap_tools import note_gap
from fleetbrain.search.questions import kept_filters, storable
from fleetbrain.search.verdicts import verdict
from fleetbrain.services import Services

log = logging.getLogger("fleetbrain")


def search_first(
    services: Services,
    caller: Caller,
    query: str,
    given: Given,
    *,
    limit: int,
    claim: bool,
    literal: bool,
    record: bool = True,
) -> results.Verdict:
    """Without `record`, a miss is no gap."""
    if not query.strip():
        raise Invalid("the query is empty; give some words, or list entries with get_recent")
    store, filters, question = services.store, parse_filters(services, given), storable(query, services.settings)
    judged = partial(assess, services, question, filters, limit=limit, literal=literal)
    libraries = asked_of(caller.access, given.get("library"))
    own_id = claims.claim_id_of(question, fingerprint(given, libraries))
    known = claims.claims_on(store, own_id)
    answer = answer_to(services.ledger, known.values(), filters)
    assessment = judged(answer=answer)
    if assessment.reason == "conflict":
        with suppress(BrainError):  # For a person to settle. The search itself has its answer.
            conflicts.mark(store, *(each.match.entry for each in assessment.judgements[:2]))
    if assessment.answered or not assessment.found.weights:
        return verdict(caller, assessment, None, limit)
    empty = None if assessment.judgements else empty_filter(services, telling_part(question), given)
    if empty and empty.mistaken:  # There is nothing to research yet, so no claim and no gap.
        return results.Verdict(verdict="missing", results=[], next_step=empty.explanation, claim=None)

    takes = claim and caller.may("write")
    claim_id, wording = _first_wording(services, own_id, question, libraries, enter=takes)
    standing = (known if claim_id == own_id else claims.claims_on(store, claim_id)).get(claim_id)
    if takes and not (standing and standing.entry_id and claim_id != own_id):
        standing = claims.take(store, claim_id, wording, caller, kept_filters(given), seen=standing)
    # The answer to another wording, or one that came while we searched.
    if standing and (late := answer_to(services.ledger, [standing], filters)) and late != answer:
        assessment = judged(answer=late)
        if assessment.answered:
            return verdict(caller, assessment, None, limit)
    if takes and standing and standing.entry_id:  # That claim is settled, and this question is not.
        seen = standing if claim_id == own_id else known.get(own_id)
        standing = claims.take(store, own_id, question, caller, kept_filters(given), seen=seen)
    standing = standing if standing and standing.open else None
    if record and (claim or not standing):  # Looking in on someone's claim is not asking again.
        note_gap(services, caller, question, given, assessment.found)
    unembedded = 0
    with suppress(Unavailable):  # The search itself has its answer.
        unembedded = services.index.unembedded(filters)
    reply = verdict(caller, assessment, standing, limit, unembedded)
    return reply.model_copy(update={"next_step": f"{reply.next_step} {empty.explanation}"}) if empty else reply


def _first_wording(
    services: Services, claim_id: str, question: str, libraries: list[str] | None, *, enter: bool
) -> tuple[str, str]:
    try:
        pick = partial(first_wording, services.indexer.judge_embedder(), question)
        return open_claims.join(services.store, claim_id, question, pick, libraries, enter=enter)
    except Unavailable as error:
        log.info("rewordings were not looked for: %s", error)
        return claim_id, question


def fingerprint(given: Given, libraries: list[str] | None) -> str:
    # Keys that ask the same libraries share a claim, whether they name one in a filter or have no other.
    given = {**given, "library": None} if libraries else given
    filters = Filters.parse(given)
    # Times as they were given: `7d` is another moment on every call.
    parts = [*filters.facets, filters.path_prefix, given.get("since"), given.get("until"), filters.include_inactive]
    parts += [filters.writer.agent_id] if filters.writer else []
    return (dump_json(parts) if stated(given) else "") + (dump_json(libraries) if libraries else "")
