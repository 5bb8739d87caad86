"""`give_feedback` and `accept_both`."""

import time
from contextlib import suppress
from dataclasses import replace

from fleetbrain import results
from fleetbrain.core import votes
from fleetbrain.core.access import asked_of
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.ports import Body
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.times import parse_deadline
from fleetbrain.core.votes import Outcome, Standing, Vote
from fleetbrain.entries.duplicates import one_span_on
from fleetbrain.entries.read import find_entry
from fleetbrain.search import claims, conflicts, gaps
from fleetbrain.search.questions import question_key, storable
from fleetbrain.search.search_first import fingerprint
from fleetbrain.services import Services

_USUAL_SPAN = "30d"
"""For an entry whose `review_after` had passed when it was set."""


def give_feedback(
    services: Services, caller: Caller, entry_id: str, outcome: Outcome, query: str | None, note: str | None
) -> results.Feedback:
    settings = services.settings
    question = storable(query, settings) if query and query.strip() else None
    if outcome == "not_an_answer" and not question:
        raise Invalid("not_an_answer needs query: the question that this entry does not answer")
    entry = find_entry(services, entry_id, None, None, None)
    note = " ".join((mask_secrets(note or "")[0] if settings.mask_secrets else note or "").split()) or None
    vote = replace(_vote(caller, entry), outcome=outcome, query=question, note=note)
    vote = replace(vote, question=question and question_key(question))
    if outcome == "helped" and entry.review_after:
        ahead = one_span_on(services.ledger, entry, "review_after") or parse_deadline(_USUAL_SPAN, "review_after")
        vote = replace(vote, renews=[entry.review_after, ahead])
    standing = Standing(entry, votes.change(services.store, entry_id, lambda body: _with(body, vote)))
    services.feed.append([entry_id])
    services.meter.count(caller, "helped" if outcome == "helped" else "misled", entry.library)
    claim = None
    if question and outcome == "helped":
        claims.answer(services.store, question, entry, caller)
    elif question:
        claim = _reopen(services, caller, question, entry.library, outcome)
    return results.Feedback(
        entry_id=entry_id,
        confirmations=len(standing.confirmations),
        reports=len(standing.reports),
        claim=claims.described(claim),
        next_step=_next_step(caller, standing, outcome, claim),
    )


def accept_both(services: Services, caller: Caller, entry_id: str, other_id: str) -> results.Accepted:
    pair = [find_entry(services, each, None, None, None) for each in (entry_id, other_id)]
    if not conflicts.comparable(*pair):
        raise Invalid("name two entries of one library, or one of them a shared one; others never conflict")
    # The vote names the other entry, so it goes where only those who see both can read it.
    entry, other = sorted(pair, key=lambda each: not each.library)
    vote = replace(_vote(caller, entry), other=[other.entry_id, votes.text_digest(other)])
    votes.change(services.store, entry.entry_id, lambda body: body | {vote.name: vote.to_json()})
    services.feed.append([entry.entry_id])
    return results.Accepted(entry_id=entry_id, other_id=other_id)


def _vote(caller: Caller, entry: Entry) -> Vote:
    libraries = None if entry.library else asked_of(caller.access, None)
    return Vote(caller.agent_id, "both_true", time.time(), entry.version, votes.text_digest(entry), libraries=libraries)


def _with(body: Body, vote: Vote) -> Body:
    """The new vote also takes back what the agent said before about the same question."""
    rows = dict(body)
    for_question, for_entry = replace(vote, outcome="answers", note=None, renews=None), replace(vote, outcome="helped")
    if vote.question and vote.outcome != "helped":
        for earlier in (for_question, for_entry):
            row = rows.get(earlier.name, {})
            if row.get("outcome") == earlier.outcome and row.get("question") == vote.question:
                del rows[earlier.name]
    elif vote.question:
        rows[for_question.name] = for_question.to_json()
    return rows | {vote.name: vote.to_json()}


def _reopen(services: Services, caller: Caller, question: str, library: str | None, outcome: Outcome) -> claims.Claim:
    """Take the claim, or return the one that another agent holds."""
    # A key with several libraries asks again where the entry is, so that its answer goes there too.
    given = {"library": library} if caller.access and library else {}
    claim_id = claims.claim_id_of(question, fingerprint(given, asked_of(caller.access, library)))
    seen = claims.claims_on(services.store, claim_id).get(claim_id)
    if outcome == "not_an_answer" and services.settings.record_gaps:
        vector, model = None, services.indexer.model_name
        with suppress(Unavailable):
            vector = services.indexer.embedder().embed_query(question)
        gaps.record(
            services.store,
            question,
            {},
            caller.agent_id,
            model,
            vector,
            weak=True,
            access=caller.access,
            library=library,
        )
    return claims.take(services.store, claim_id, question, caller, given, seen=seen)


def _next_step(caller: Caller, standing: Standing, outcome: Outcome, claim: claims.Claim | None) -> str | None:
    entry = standing.entry
    if outcome == "helped":
        return "It stays disputed, since you are its author; correct it, or ask another." if standing.reports else None
    if claim and not claim.taken_as(caller):
        return f"{claim.agent_id} is researching this; ask search_first again shortly."
    fixed = entry.collection or entry.superseded_by or (caller.access and not caller.access.writes(entry.library))
    arguments = [f"answers={claim.claim_id}"] if claim else []
    arguments += [] if fixed or outcome == "not_an_answer" else [f"supersedes={entry.entry_id}"]
    return f"Research it, then store the right answer with ingest_fragment({', '.join(arguments)})."
