"""Searching as one of a fleet: a miss is counted as a gap, and `search_first` adds a verdict and a claim."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

from fleetbrain import results
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.limits import dump_json
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.times import from_epoch
from fleetbrain.fleet import claims, gaps
from fleetbrain.fleet.questions import question_key
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, parse_query
from fleetbrain.retrieval.ranking import FOUND_SCORE
from fleetbrain.service.home import Home, log
from fleetbrain.service.reading import parse_filters
from fleetbrain.service.replies import hit, within_reply_limit, within_tokens
from fleetbrain.service.searching import Search, search

_RECHECK_SECONDS = 10
_LONGEST_SUCCESSION = 20

Given = Mapping[str, Any]


def search_brain(
    home: Home,
    caller: Caller,
    query: str,
    given: Given,
    *,
    limit: int,
    threshold: float,
    mode: Mode,
    full: bool,
    max_tokens: int | None,
) -> list[results.Hit]:
    found = search(home, query, parse_filters(home, given), mode=mode, threshold=threshold)
    hits = found.hits(limit, full=full)
    # A stricter threshold says little about the brain; threshold 0 is for looking around, as the console does.
    if not hits and 0 < threshold <= DEFAULT_THRESHOLD:
        _note_gap(home, caller, query, given, found)
    if full:
        hits = within_reply_limit(hits)
    return within_tokens(hits, max_tokens) if max_tokens else hits


def search_first(home: Home, caller: Caller, query: str, given: Given, *, limit: int, claim: bool) -> results.Verdict:
    filters, question = parse_filters(home, given), _masked(home, query)
    claim_id = claims.claim_id_of(question, _fingerprint(given, filters))
    known = claims.claims_on(home.store, claim_id)
    answer = _answer(home, known.values(), filters)
    try:
        found = search(home, query, filters)
        hits = found.hits(limit)
    except Unavailable:
        if not answer:
            raise
        hits = []
    if answer or (hits and hits[0].score >= FOUND_SCORE):
        return _found(answer, hits, limit)
    standing = known.get(claim_id)
    if claim and caller.may("write") and found.weights:
        standing = claims.take(home.store, claim_id, question, caller, seen=standing)
        if answer := _answer(home, [standing], filters):  # It came while we searched.
            return _found(answer, hits, limit)
    standing = standing if standing and standing.open else None
    if not hits and (claim or not standing):  # Looking in on someone's claim is not asking again.
        _note_gap(home, caller, query, given, found)
    return _unanswered(caller, query, hits, standing)


def open_gaps(home: Home, limit: int) -> list[results.Gap]:
    calibration = Calibration()
    with suppress(Unavailable):
        calibration = calibrate(home.embedder())
    deadline = time.monotonic() + _RECHECK_SECONDS
    listed = gaps.gaps(home.store, home.model_name, calibration)
    return [
        results.Gap(
            query=gap.wordings[0].query,
            count=gap.count,
            agents=gap.agents,
            last_asked=from_epoch(gap.last_asked),
            filters=gap.wordings[0].filters or None,
        )
        for gap in islice((gap for gap in listed if not _close_if_answered(home, gap, deadline)), limit)
    ]


def _close_if_answered(home: Home, gap: gaps.Gap, deadline: float) -> bool:
    """Whether an agent has answered any wording, or the brain has learned the answer some other way."""
    lead = gap.wordings[0]
    filters = Filters.parse(lead.filters)
    on_any = (claims.claims_on(home.store, claims.claim_id_of(each.query)).values() for each in gap.wordings)
    answered = any(_answer(home, known, filters) for known in on_any)
    with suppress(BrainError):  # A sleeping index or a read-only file leaves the gap as it is.
        if not answered and time.monotonic() < deadline:
            answered = bool(search(home, lead.query, filters).hits(1))
        for each in gap.wordings if answered else ():
            gaps.forget(home.store, each.query)
    return answered


def _answer(home: Home, known: Iterable[claims.Claim], filters: Filters) -> Entry | None:
    """The entry that was stored for one of these claims, or the correction that has replaced it."""
    for entry_id, query in {claim.entry_id: claim.query for claim in known if claim.entry_id}.items():
        entry = home.ledger.get(entry_id)
        if not entry or question_key(query) not in map(question_key, entry.questions):
            continue  # The question has been taken off again, as `undo` does.
        for _ in range(_LONGEST_SUCCESSION):
            entry = home.ledger.get(entry.superseded_by) if entry and entry.superseded_by else entry
        if entry and entry.active and filters.admits(entry):
            return entry
    return None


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


def _note_gap(home: Home, caller: Caller, query: str, given: Given, found: Search) -> None:
    try:
        if found.weights and home.backend.settings.record_gaps:
            gaps.record(
                home.store, _masked(home, query), _stated(given), caller.agent_id, home.model_name, found.vector
            )
    except Exception as error:  # Whatever went wrong, the search itself has its answer.
        log.info("a gap was not recorded: %s", type(error).__name__)


def _masked(home: Home, query: str) -> str:
    """Questions are stored and shown to others, so they get the care that entries get."""
    masked, kinds = mask_secrets(query.strip())
    return masked if kinds and home.backend.settings.mask_secrets else query.strip()


def _stated(given: Given) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value}


def _fingerprint(given: Given, filters: Filters) -> str:
    # Times as they were given: `7d` is another moment on every call.
    parts = [*filters.facets, filters.path_prefix, given.get("since"), given.get("until"), filters.include_inactive]
    return dump_json(parts) if _stated(given) else ""
