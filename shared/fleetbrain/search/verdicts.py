"""The reply of `search_first`: the verdict, the hits, and a sentence on what to check and what to call next."""

from typing import Literal

from fleetbrain import results
from fleetbrain.core.entry import Caller
from fleetbrain.core.limits import dump_json
from fleetbrain.core.times import from_epoch
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.search.assess import Assessment
from fleetbrain.search.claims import Claim
from fleetbrain.search.hits import hit


def verdict(
    caller: Caller, assessment: Assessment, claim: Claim | None, limit: int, unembedded: int = 0
) -> results.Verdict:
    hits = _hits(assessment, max(limit, 2) if assessment.reason == "conflict" else limit)
    if assessment.answered:
        step = (
            f"The first result answers this; get_entry {hits[0].entry_id} has its full text. No web search is needed."
        )
        return results.Verdict(verdict="found", results=hits, next_step=step, claim=None)
    name: Literal["weak", "missing", "claimed"] = "weak" if hits else "missing"
    steps = [_what_to_check(assessment.reason, hits)]
    if claim and not claim.held_by(caller):
        name = "claimed"
        steps = [_who_is_on_it(caller, claim), *(steps if hits else ())]
    else:
        steps.append(_what_to_do(caller, assessment.reason, hits, claim))
    if unembedded:
        entries = "1 new entry is" if unembedded == 1 else f"{unembedded:,} new entries are"
        steps.append(f"{entries} still being embedded, so only keywords were compared there.")
    held = None
    if claim:
        held = results.Claim(claim_id=claim.claim_id, agent_id=claim.agent_id, expires_at=from_epoch(claim.expires))
    return results.Verdict(verdict=name, reason=assessment.reason, results=hits, next_step=" ".join(steps), claim=held)


def _hits(assessment: Assessment, limit: int) -> list[results.Hit]:
    hits, weights = [], assessment.found.weights
    for judgement in assessment.judgements[:limit]:
        entry, score, span = judgement.match
        passage = excerpt(entry, weights, span, at=judgement.start if judgement.margin > 0 else None)
        added = {"differs": judgement.differs or None, "agent_id": entry.agent_id}
        hits.append(hit(entry, score, passage, weights).model_copy(update=added))
    return hits


def _what_to_check(reason: results.Reason | None, hits: list[results.Hit]) -> str:
    if not hits:
        return "Nothing is stored on this."
    best = hits[0]
    words = ", ".join(map(dump_json, best.differs or ()))
    if reason == "conflict":
        return f"{best.entry_id} and {hits[1].entry_id} answer this differently."
    if reason == "stale":
        return f"{best.entry_id} answers this, but was due for review on {best.review_after}."
    if reason == "differs":
        return f"The closest entry, {best.entry_id}, is about something else: it does not match {words}."
    lacks = f", and lacks {words}" if words else ""
    return f"The closest entry, {best.entry_id}, is on this topic{lacks}; get_entry has its full text."


def _what_to_do(caller: Caller, reason: results.Reason | None, hits: list[results.Hit], claim: Claim | None) -> str:
    answers = f"answers={claim.claim_id if claim else 'the question'}"
    if reason == "conflict":
        research, store = "Find out which is right", f"ingest_fragment({answers}, supersedes=the wrong one's id)"
    elif reason == "stale":
        research = "Check that it still holds"
        store = f"ingest_fragment({answers}): the same text if it does, else with supersedes={hits[0].entry_id}"
    else:
        research = (
            "Use a result only if it answers your very question. Otherwise research it" if hits else "Research it"
        )
        store = f"ingest_fragment({answers})"
    return f"{research}, then store the answer with {store}." if caller.may("write") else f"{research}."


def _who_is_on_it(caller: Caller, claim: Claim) -> str:
    lapse = from_epoch(int(claim.expires))
    step = f"{claim.agent_id} is researching this; ask again shortly. The claim lapses at {lapse}."
    if claim.taken_as(caller):
        step += f" It is another client with your name; if you took {claim.claim_id} yourself, carry on."
    return step
