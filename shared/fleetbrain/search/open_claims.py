"""The questions that are being researched, in one document, so that a rewording can find the first wording's claim.

It only points at claims. Whoever cannot read or write it takes a claim of their own, and at worst researches twice.
"""

import time
from collections.abc import Callable, Sequence

from fleetbrain.core.documents import amend
from fleetbrain.core.ports import Body, Store
from fleetbrain.search import claims

_KEY = "claims/open"
_KEPT = 100
_PATIENCE_SECONDS = 3

FirstWording = Callable[[Sequence[str]], str | None]
"""Picks, among other questions, one that asks the same."""


def join(
    store: Store, claim_id: str, question: str, first_wording: FirstWording, libraries: list[str] | None, *, enter: bool
) -> tuple[str, str]:
    """The id and the question of the claim that stands for this one. With `enter`, a new question is listed."""
    joined = (claim_id, question)

    def edit(body: Body) -> Body:
        nonlocal joined
        rows = {
            name: row for name, row in body.items() if claims.CLAIM_ID.fullmatch(name) and row["expires"] > time.time()
        }
        others = {row["query"]: name for name, row in rows.items() if claims.same_filters(name, claim_id)}
        first = None if claim_id in rows else first_wording(list(others))
        joined = (others[first], first) if first else (claim_id, question)
        name, query = joined
        # A row outlasts its lease, so that renewing a claim seldom has to write here too.
        if not enter or (name in rows and rows[name]["expires"] > time.time() + claims.LEASE_SECONDS):
            return body
        rows[name] = rows.get(name, {}) | {"query": query, "expires": time.time() + 2 * claims.LEASE_SECONDS}
        if libraries:
            rows[name]["libraries"] = libraries
        unknown = {name: value for name, value in body.items() if not claims.CLAIM_ID.fullmatch(name)}
        return unknown | dict(sorted(rows.items(), key=lambda item: item[1]["expires"])[-_KEPT:])

    amend(store, _KEY, edit, patience=_PATIENCE_SECONDS)
    return joined


def forget(store: Store, query: str) -> str:
    """Returns the key of the document that held the question."""
    claim_id = claims.claim_id_of(query)
    amend(store, _KEY, lambda body: {name: body[name] for name in body if not claims.same_question(name, claim_id)})
    return _KEY
