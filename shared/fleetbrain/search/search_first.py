"""`search_first`: search, judge whether the best entry answers, and take the claim if it does not."""

from typing import Literal

from fleetbrain import results
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.filters import Filters, Given, stated
from fleetbrain.core.limits import dump_json
from fleetbrain.core.times import from_epoch
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import parse_query
from fleetbrain.retrieval.ranking import FOUND_SCORE
from fleetbrain.search import claims
from fleetbrain.search.browse import parse_filters
from fleetbrain.search.claims import answer_to
from fleetbrain.search.gap_tools import note_gap
from fleetbrain.search.hits import hit
from fleetbrain.search.questions import storable
from fleetbrain.search.search import search
from fleetbrain.services import Services


def search_first(
    services: Services, caller: Caller, query: str, given: Given, *, limit: int, claim: bool
) -> results.Verdict:
    filters, question = parse_filters(services, given), storable(query, services.settings)
    claim_id = claims.claim_id_of(question, _fingerprint(given, filters))
    known = claims.claims_on(services.store, claim_id)
    answer = answer_to(services.ledger, known.values(), filters)
    try:
        found = search(services, query, filters, limit)
        hits = found.hits()
    except Unavailable:
        if not answer:
            raise
        hits = []
    if answer or (hits and hits[0].score >= FOUND_SCORE):
        return _found(answer, hits, limit)
    standing = known.get(claim_id)
    if claim and caller.may("write") and found.weights:
        standing = claims.take(services.store, claim_id, question, caller, seen=standing)
        if answer := answer_to(services.ledger, [standing], filters):  # It came while we searched.
            return _found(answer, hits, limit)
    standing = standing if standing and standing.open else None
    if not hits and (claim or not standing):  # Looking in on someone's claim is not asking again.
        note_gap(services, caller, query, given, found)
    return _unanswered(caller, query, hits, standing)


def _found(answer: Entry | None, hits: list[results.Hit], limit: int) -> results.Verdict:
    if answer:
        hits = [hit(answer, 1.0, excerpt(answer, {})), *(each for each in hits if each.entry_id != answer.entry_id)]
    step = f"Use these results; get_entry {hits[0].entry_id} has the full text. Search the web only if they fall short."
    return results.Verdict(verdict="found", results=hits[:limit], next_step=step, claim=None)


def _unanswered(caller: Caller, query: str, hits: list[results.Hit], claim: claims.Claim | None) -> results.Verdict:
    verdict: Literal["weak", "missing", "claimed"] = "weak" if hits else "missing"
    step = "Read these related entries, research what they lack" if hits else "Nothing is stored on this. Research it"
    if claim and not claim.held_by(caller):
        verdict = "claimed"
        lapse = from_epoch(int(claim.expires))
        step = f"{claim.agent_id} is researching this; ask again shortly. The claim lapses at {lapse}"
    elif caller.may("write"):
        step += f", then store the answer with ingest_fragment(answers={claim.claim_id if claim else 'the question'})"
    if parse_query(query).excluded:
        step += ". A -word leaves out the entries that hold it; if it is a flag, ask again with it in quotes"
    held = None
    if claim:
        held = results.Claim(claim_id=claim.claim_id, agent_id=claim.agent_id, expires_at=from_epoch(claim.expires))
    return results.Verdict(verdict=verdict, results=hits, next_step=step + ".", claim=held)


def _fingerprint(given: Given, filters: Filters) -> str:
    # Times as they were given: `7d` is another moment on every call.
    parts = [*filters.facets, filters.path_prefix, given.get("since"), given.get("until"), filters.include_inactive]
    return dump_json(parts) if stated(given) else ""
