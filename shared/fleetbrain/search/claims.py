"""Claims: the first agent to miss a question takes a short lease on researching it.

Claims live in a fixed number of documents, chosen by the question, and each write drops what is over a day old. So they
need no cleaning job, and one compare-and-swap decides a race.
"""

import re
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from fleetbrain import results
from fleetbrain.core.access import Access, asked_of
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Forbidden, Invalid, shown
from fleetbrain.core.filters import Filters, Given
from fleetbrain.core.formats import known_fields
from fleetbrain.core.identity import digest
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import from_epoch
from fleetbrain.search.questions import question_key

LEASE_SECONDS = 600
CLAIM_ID = re.compile(r"claim-[0-9a-f]{24}")

_KEPT_SECONDS = 86_400
_KEPT_IN_A_DOCUMENT = 64
_INHERITED_FILTERS = ("library", "category", "subcategory", "tags")


@dataclass(frozen=True)
class Claim:
    claim_id: str
    query: str
    agent_id: str
    ship: str
    """With the client on a second line. A field of its own would shut release 1.0.0 out of every claim."""
    expires: float
    entry_id: str | None = None
    """The answer. Cloud search trails a write, and this does not."""
    filters: Body | None = None
    """Those that the answer must pass to reach whoever asked."""
    libraries: list[str] | None = None
    """Those that a limited key has put the question to. Only keys that have them all see the claim."""

    @property
    def open(self) -> bool:
        return not self.entry_id and self.expires > time.time()

    def held_by(self, caller: Caller) -> bool:
        return (self.agent_id, self.ship) == (caller.agent_id, _place_of(caller))

    def taken_as(self, caller: Caller) -> bool:
        """By this agent, through whichever of its clients."""
        return (self.agent_id, self.ship.partition("\n")[0]) == (caller.agent_id, caller.ship)


def described(claim: Claim | None) -> results.Claim | None:
    if not claim:
        return None
    return results.Claim(claim_id=claim.claim_id, agent_id=claim.agent_id, expires_at=from_epoch(claim.expires))


def claim_id_of(query: str, filters: str = "") -> str:
    return f"claim-{question_key(query)}{digest(filters)[:8]}"


def claims_on(store: Store, claim_id: str) -> dict[str, Claim]:
    """Every claim on the same question, whatever its filters, by id."""
    body, _ = store.get(_key(claim_id)) or ({}, None)
    return {name: _claim(row) for name, row in body.items() if same_question(name, claim_id)}


def answer_to(ledger: Ledger, known: Iterable[Claim], filters: Filters) -> Entry | None:
    """The entry that was stored for one of these claims, or the correction that has replaced it."""
    for entry_id, query in {claim.entry_id: claim.query for claim in known if claim.entry_id}.items():
        entry = ledger.get(entry_id)
        if not entry or question_key(query) not in map(question_key, entry.questions):
            continue  # The question has been taken off again, as `undo` does.
        if (entry := ledger.latest_correction(entry)) and entry.active and filters.admits(entry):
            # Corrections of release 1.0.0 did not inherit the question.
            return entry if query in entry.questions else replace(entry, questions=(*entry.questions, query))
    return None


def take(store: Store, claim_id: str, query: str, caller: Caller, given: Given, *, seen: Claim | None) -> Claim:
    """Take or renew a claim, and return what stands. An answer other than the one `seen` is never overwritten."""
    filters = {name: given[name] for name in _INHERITED_FILTERS if given.get(name)}
    libraries = asked_of(caller.access, given.get("library"))
    if libraries and len(libraries) == 1:
        filters["library"] = libraries[0]
    expires = time.time() + LEASE_SECONDS
    mine = Claim(claim_id, query, caller.agent_id, _place_of(caller), expires, None, filters or None, libraries)

    def edit(body: Body) -> Body:
        standing = _claim(body[claim_id]) if claim_id in body else None
        if standing and (standing != seen if standing.entry_id else standing.open and not standing.held_by(caller)):
            return body
        return _with(body, [mine])

    return _claim(amend(store, _key(claim_id), edit)[claim_id])


def answer(store: Store, query: str, entry: Entry, caller: Caller) -> list[str]:
    """Close the claims on this question that the entry reaches. One is left in any case, for those who ask next.

    Returns the entries that had answered them before.
    """
    earlier: set[str] = set()
    libraries = asked_of(caller.access, entry.library)
    claim_id, now = claim_id_of(query, dump_json(libraries) if libraries else ""), time.time()
    answered = Claim(claim_id, query, caller.agent_id, caller.ship, now, libraries=libraries)

    def reaches(claim: Claim) -> bool:
        return not claim.libraries or Access(tuple(claim.libraries), read_shared=True).reads(entry.library)

    def edit(body: Body) -> Body:
        known = {claim_id: answered} | {name: _claim(body[name]) for name in body if same_question(name, claim_id)}
        earlier.update(each.entry_id for each in known.values() if each.entry_id)
        return _with(body, [replace(it, expires=now, entry_id=entry.entry_id) for it in known.values() if reaches(it)])

    amend(store, _key(claim_id), edit)
    return sorted(earlier - {entry.entry_id})


def release(store: Store, claim_id: str, caller: Caller) -> bool:
    """End a lease early. False if it was not open."""
    if not CLAIM_ID.fullmatch(claim_id):
        raise Invalid(f"{shown(claim_id)} is not a claim id; search_first gives one, as `claim-` and 24 hex digits")
    released = False

    def edit(body: Body) -> Body:
        nonlocal released
        claim = _claim(body[claim_id]) if claim_id in body else None
        released = bool(claim and claim.open)
        if not (claim and claim.open):
            return body
        if not (claim.taken_as(caller) or caller.may("admin")):
            raise Forbidden(f"{claim_id} is held by {claim.agent_id}; only that agent or an admin may release it")
        return _with(body, [replace(claim, expires=time.time())])

    amend(store, _key(claim_id), edit)
    return released


def filters_asked_with(store: Store, answers: str, question: str, caller: Caller) -> Body:
    """Those of the claim that `answers` names; or, where it is the question, of the caller's one claim on that."""
    known = claims_on(store, claim_id_of(question))
    if answers in known:
        return known[answers].filters or {}
    own = [claim.filters for claim in known.values() if claim.filters and claim.taken_as(caller)]
    return own[0] if len(own) == 1 else {}


def forget(store: Store, query: str) -> str:
    """Remove every claim on this question. Returns the key of the document that held them."""
    claim_id = claim_id_of(query)
    amend(store, _key(claim_id), lambda body: {name: body[name] for name in body if not same_question(name, claim_id)})
    return _key(claim_id)


def _claim(row: Body) -> Claim:
    return Claim(**known_fields(Claim, row))


def _with(body: Body, claims: list[Claim]) -> Body:
    rows = {name: row for name, row in body.items() if CLAIM_ID.fullmatch(name)}
    others = {name: value for name, value in body.items() if name not in rows}
    for claim in claims:
        row = rows[claim.claim_id] = rows.get(claim.claim_id, {}) | asdict(claim)
        for name in ("filters", "libraries"):
            if not row[name]:
                del row[name]  # Release 1.0.0 does not know the field.
    recent = [row for row in rows.values() if row["expires"] > time.time() - _KEPT_SECONDS]
    recent.sort(key=lambda row: -row["expires"])
    return others | {row["claim_id"]: row for row in recent[:_KEPT_IN_A_DOCUMENT]}


def same_question(one: str, other: str) -> bool:
    return one[:-8] == other[:-8]


def same_filters(one: str, other: str) -> bool:
    return one[-8:] == other[-8:]


def _place_of(caller: Caller) -> str:
    return f"{caller.ship}\n{caller.client}" if caller.client else caller.ship


def _key(claim_id: str) -> str:
    return f"claims/{claim_id.removeprefix('claim-')[:3]}"
