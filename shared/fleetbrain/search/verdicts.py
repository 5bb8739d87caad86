"""The reply of `search_first`: the verdict, the hits, and a sentence on what to check and what to call next."""

from typing import Literal

from fleetbrain import results
from fleetbrain.core.entry import Caller
from fleetbrain.core.limits import dump_json
from fleetbrain.core.times import from_epoch
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.search.assess import Assessment
from fleetbrain.search.claims import Claim, described
from fleetbrain.search.hits import hit


def verdict(
    caller: Caller, assessment: Assessment, claim: Claim | None, limit: int, unembedded: int = 0
) -> results.Verdict:
    hits = _hits(assessment, max(limit, 2) if assessment.reason == "conflict" else limit)
    if assessment.answered:
        best = hits[0].entry_id
        step = f"The first result answers this; get_entry {best} has its full text. No web search is needed."
        if caller.may("write"):
            step += f" After using it, call give_feedback(entry_id={best}, query=your question, outcome=helped, "
            step += "wrong, outdated or not_an_answer)."
        return results.Verdict(verdict="found", results=hits, next_step=step, claim=None)
    name: Literal["weak", "missing", "claimed"] = "weak" if hits else "missing"
    steps = [_what_to_check(assessment, hits)]
    if claim and not claim.held_by(caller):
        name = "claimed"
        steps = [_who_is_on_it(caller, claim), *(steps if hits else ())]
    else:
        steps.append(_what_to_do(caller, assessment.reason, hits, claim))
    if unembedded:
        entries = "1 new entry is" if unembedded == 1 else f"{unembedded:,} new entries are"
        steps.append(f"{entries} still being embedded, so only keywords were compared there.")
    held = described(claim)
    return results.Verdict(verdict=name, reason=assessment.reason, results=hits, next_step=" ".join(steps), claim=held)


def _hits(assessment: Assessment, limit: int) -> list[results.Hit]:
    hits, weights = [], assessment.found.weights
    for judgement in assessment.judgements[:limit]:
        entry, score, span = judgement.match
        passage = excerpt(entry, weights, span, at=judgement.start if judgement.margin > 0 else None)
        added: dict[str, object] = {"differs": judgement.differs or None, "agent_id": entry.agent_id}
        added["confirmations"] = len(assessment.standings[entry.entry_id].confirmations) or None
        hits.append(hit(entry, score, passage, weights).model_copy(update=added))
    return hits


def _what_to_check(assessment: Assessment, hits: list[results.Hit]) -> str:
    if not hits:
        return "Nothing is stored on this."
    best, reason = hits[0], assessment.reason
    words = ", ".join(map(dump_json, best.differs or ()))
    if reason == "conflict":
        return f"{best.entry_id} and {hits[1].entry_id} answer this differently."
    if reason == "disputed":
        report = assessment.standings[best.entry_id].reports[0]
        note = f", noting {dump_json(report.note[:200])}" if report.note else ""
        return f"{best.entry_id} would answer this, but {report.agent_id} reported it {report.outcome}{note}."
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
    elif reason in ("stale", "disputed") and caller.may("write"):
        best = hits[0]
        # A synced entry is changed at its source, and a shared one by a key without libraries.
        fixed = best.collection or (caller.access and not caller.access.writes(best.library))
        correct = f"ingest_fragment({answers})" if fixed else f"ingest_fragment({answers}, supersedes={best.entry_id})"
        return (
            f"Check that it still holds. If it does, call give_feedback(entry_id={best.entry_id}, outcome=helped, "
            f"query=your question); if not, store the right answer with {correct}."
        )
    elif reason in ("stale", "disputed"):
        return "Check that it still holds."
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
