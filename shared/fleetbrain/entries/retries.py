"""Applies an edit once, however often it is sent under one idempotency key.

An entry remembers only its last few requests. So each key also leaves a receipt for a day, which says what was asked
for and at which version to start looking.
"""

import time
from collections.abc import Callable
from dataclasses import replace

from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Conflict
from fleetbrain.core.identity import digest
from fleetbrain.core.ledger import REMEMBERED_REQUESTS, Ledger
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Body
from fleetbrain.services import Services

_KEPT_SECONDS = 86_400

IsApplied = Callable[[Entry], bool]
"""Whether the entry, in this state, has had the edit."""


def with_key(caller: Caller, idempotency_key: str | None) -> Caller:
    if not idempotency_key:
        return caller
    return replace(caller, request=digest(caller.key_id, caller.agent_id, idempotency_key)[:16])


def once(services: Services, caller: Caller, entry_id: str, *edit: object) -> tuple[Caller, IsApplied]:
    """Returns the caller to write as. `edit` is all that tells this edit from another."""
    if not (request := caller.request):
        return caller, lambda _: False
    asked = digest(request, entry_id, dump_json(edit))[:16]
    receipt = {"asked": asked, "version": services.ledger.require(entry_id).version, "at": time.time()}

    def with_receipt(body: Body) -> Body:
        recent = {name: row for name, row in body.items() if row["at"] > time.time() - _KEPT_SECONDS}
        return body if request in recent else recent | {request: receipt}

    first = amend(services.store, f"requests/{digest(request)[:3]}", with_receipt)[request]
    if first["asked"] != asked:
        raise Conflict("this idempotency key was used for another edit, so nothing was written; send a new key")
    return replace(caller, request=asked), lambda present: _has_had(services.ledger, present, asked, first["version"])


def _has_had(ledger: Ledger, present: Entry, request: str, since: int) -> bool:
    earlier = range(present.version - REMEMBERED_REQUESTS, since, -REMEMBERED_REQUESTS)
    versions = [present, *(ledger.version(present, number) for number in earlier)]
    return any(request in each.requests for each in versions if each)
