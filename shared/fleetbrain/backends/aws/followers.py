"""What the bucket says about who answers searches, and about how far OpenSearch has followed the feed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from fleetbrain.backends.aws.recent import Recent
from fleetbrain.core.documents import amend
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.formats import known_fields
from fleetbrain.core.ports import Body, Store
from fleetbrain.retrieval.analysis import FIRST_VERSION

KEY = "followers"
LEASE_SECONDS = 330
"""Longer than the indexer may run, so that whoever had a lease before is dead."""

Search = Literal["auto", "opensearch"]


@dataclass(frozen=True)
class Followers:
    """A bucket of release 1.0.0 has no such document. Its OpenSearch holds all that came before the feed."""

    search: Search = "opensearch"
    outgrown_at: int | None = None
    """How many chunks the brain had when it became too large for a function."""
    cursor: Body | None = None
    """OpenSearch's."""
    reached: list[tuple[Body, float]] = field(default_factory=list)
    """Its latest positions and their times, oldest first. A search sees a write only some seconds later."""
    caught_up_at: float = 0
    terms: int = FIRST_VERSION
    """The version of analysis that all of OpenSearch's entries have."""
    terms_renewed_to: str = ""
    """Until that is today's, the last entry id whose terms have been looked at."""
    terms_renewed_at: float = 0
    leases: dict[str, tuple[str, float]] = field(default_factory=dict)

    @property
    def by_copy(self) -> bool:
        return self.search == "auto" and self.outgrown_at is None


class FollowersDocument(Recent[Followers]):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    def present(self) -> Followers:
        return self._remember(_of((self._store.get(KEY) or ({},))[0]))

    def change(self, holding: tuple[str, str] | None = None, **fields: object) -> bool:
        """With `holding`, a lease's name and token, only while that lease is still ours."""

        def ours(body: Body) -> bool:
            return not holding or body.get("leases", {}).get(holding[0], [None])[0] == holding[1]

        body = amend(self._store, KEY, lambda body: body | fields if ours(body) else body)
        self._remember(_of(body))
        return ours(body)

    @contextmanager
    def lease(self, name: str, *, force: bool = False) -> Iterator[tuple[str, str] | None]:
        """None while another has it. With `force`, that other loses it."""
        token = os.urandom(8).hex()

        def take(body: Body) -> Body:
            leases = body.get("leases", {})
            if name in leases and leases[name][1] > time.time() and not force:
                return body
            return body | {"leases": leases | {name: [token, time.time() + LEASE_SECONDS]}}

        def give_up(body: Body) -> Body:
            return body | {"leases": {other: held for other, held in body["leases"].items() if held[0] != token}}

        if self._remember(_of(amend(self._store, KEY, take))).leases[name][0] != token:
            yield None
            return
        try:
            yield name, token
        finally:
            with suppress(Unavailable):  # Then it lapses.
                amend(self._store, KEY, give_up)


def _of(body: Body) -> Followers:
    return Followers(**known_fields(Followers, body))
