"""Keeps a replica's file up to date with its target, and knows when the target is out of reach."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from fleetbrain import environment
from fleetbrain.backends.remote import Remote
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core import settings
from fleetbrain.core.documents import amend
from fleetbrain.core.errors import (
    BrainError,
    Conflict,
    Invalid,
    NotFound,
    RateLimited,
    Unauthorized,
    Unavailable,
    Unreachable,
)
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body, Progress, silent
from fleetbrain.core.times import from_epoch, to_epoch
from fleetbrain.indexing.changes import PAGE_ENTRIES, Cursor
from fleetbrain.replication.outbox import Outbox
from fleetbrain.replication.pages import page_of, served_page
from fleetbrain.replication.unreported import Unreported
from fleetbrain.results import Ingested
from fleetbrain.services import Services
from fleetbrain.sync.collections import collection_key

PATIENCE_SECONDS = 0.9
REST_SECONDS = 30

_NO_WAIT_SECONDS = 0.1
_FIRST_ENTRIES = 16
_AS_OF_SECONDS = 5

Send = Callable[[Body], Ingested]
"""Stores a fragment at the target."""


@dataclass
class PullReport:
    pulled: int = 0
    sent: int = 0
    entries: int = 0
    refused: list[dict[str, Any]] = field(default_factory=list)
    """Queued writes that the target did not take. They are kept, and `pull` tries them again."""
    warnings: list[str] = field(default_factory=list)


class Follower:
    def __init__(self, target: Services | Remote, address: str, copy: Copy) -> None:
        self.outbox = Outbox(copy)
        self.unreported = Unreported(copy)
        self.progress: Progress = silent
        self._target = target
        self._address = address
        self._copy = copy

    @property
    def as_of(self) -> str | None:
        """When the copy was last known to be whole and current."""
        return self._copy.state.get("as_of")

    @property
    def _has_moved(self) -> bool:
        return bool(self._copy.state.get("target", self._address) != self._address)

    def pull(self, send: Send) -> PullReport:
        """However long the target takes."""
        cursor = self._copy.cursor
        report = self._catch_up(cursor, self._fetch(cursor, PAGE_ENTRIES), send, again=True)
        report.entries = self._copy.index.counts(Filters()).entries
        report.refused = [{**each.arguments, "reason": each.refused} for each in self.outbox.all() if each.refused]
        return report

    def reaches_target(self, send: Send) -> PullReport | None:
        """Catch up before a call. None if the target is out of reach; a key that it refuses is an error."""
        state, cursor, started = self._copy.state, self._copy.cursor, time.monotonic()
        if not state.get("as_of") or self._has_moved:  # There is nothing to fall back on.
            return self._catch_up(cursor, self._fetch(cursor, PAGE_ENTRIES), send)
        if time.time() < state.get("offline_until", 0) < time.time() + REST_SECONDS:
            return None
        try:
            return self._catch_up(cursor, self._first_page_in_time(cursor), send)
        except (Unavailable, RateLimited, TimeoutError) as error:
            if isinstance(self._target, Services) and not isinstance(error, Unreachable | TimeoutError):
                raise  # AWS has answered, as when it refuses the credentials.
        if time.monotonic() - started > _NO_WAIT_SECONDS:  # A refused connection costs nothing to try again.
            self._copy.note(offline_until=time.time() + REST_SECONDS)
        return None

    def _first_page_in_time(self, cursor: Cursor | None) -> Body:
        """In a thread, since no timeout covers a name lookup. A late answer still shows that the target is there."""
        answer: Future[Body] = Future()
        given_up = threading.Event()

        def fetch() -> None:
            try:
                answer.set_result(self._fetch(cursor, _FIRST_ENTRIES, retry=False))
                if given_up.is_set():
                    self._copy.note(offline_until=0)
            except Exception as error:
                if not answer.done():
                    answer.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        try:
            return answer.result(PATIENCE_SECONDS)
        finally:
            given_up.set()

    def _fetch(self, cursor: Cursor | None, most: int, *, retry: bool = True) -> Any:
        request = {"cursor": cursor and cursor.to_json(), "most": most}
        with self.unreported.sending() as usage:
            return self._ask(request | ({"usage": usage} if usage else {}), retry)

    def _ask(self, request: Body, retry: bool) -> Any:
        if isinstance(self._target, Services):
            return served_page(self._target, request, environment.caller())
        try:
            return self._target.post("/feed", request, retry=retry)
        except Unauthorized:
            if self._copy.state.get("key_id", "") == self._target.key_id:  # Not for a key that was only mistyped.
                self._copy.empty()
            raise
        except NotFound:
            raise Invalid("the target has no feed; a replica needs a server of release 1.1 or later") from None

    def _catch_up(self, cursor: Cursor | None, body: Body, send: Send, *, again: bool = False) -> PullReport:
        report, started, pulled = PullReport(), time.time(), set[str]()
        more = self._apply(cursor, body, pulled)
        more |= self._send_queued(send, report, again)
        while more:
            self.progress("Pulling", len(pulled), None)
            cursor, started = self._copy.cursor, time.time()
            more = self._apply(cursor, self._fetch(cursor, PAGE_ENTRIES), pulled)
        state = self._copy.state
        if (
            pulled
            or state.get("offline_until")
            or started - to_epoch(state.get("as_of") or from_epoch(0)) > _AS_OF_SECONDS
        ):
            self._copy.note(as_of=from_epoch(started), offline_until=0)
        report.pulled = len(pulled)
        return report

    def _apply(self, cursor: Cursor | None, body: Body, pulled: set[str]) -> bool:
        """Returns whether there is more to fetch."""
        page = page_of(body)
        self._copy.store.create()
        if page.restart and self._has_moved:  # The same brain at a new address would know the cursor.
            known = self._copy.state["target"]
            raise Invalid(f"this replica is of {known}, and {self._address} is another brain; name another file for it")
        if page.restart:
            self._copy.note(as_of=None, model=page.model)
        key_id = self._target.key_id if isinstance(self._target, Remote) else None
        self._copy.note(target=self._address, key_id=key_id, libraries=body.get("libraries"))
        feedback = {row["entry"]["entry_id"]: row.get("feedback", {}) for row in body["entries"]}
        if not self._copy.apply(page, cursor, feedback):
            return True
        pulled.update(entry.entry_id for entry, _ in page.entries)
        # Gaps are the target's to count.
        amend(self._copy.store, settings.KEY, lambda _: body["settings"] | {"record_gaps": False})
        for collection in body["collections"]:
            amend(self._copy.store, collection_key(collection["name"]), lambda _, it=collection: it)  # type: ignore[misc]
        return page.more

    def _send_queued(self, send: Send, report: PullReport, again: bool) -> bool:
        """In the order in which they were made. Returns whether there were any."""
        due = [each for each in self.outbox.all() if again or not each.refused]
        for queued in due:
            try:
                stored = send(queued.arguments)
                if stored.active is False and stored.duplicate:
                    raise Conflict(" ".join(stored.warnings))
            except (Unavailable, RateLimited, Unauthorized):
                raise
            except BrainError as error:
                self.outbox.settle(queued, str(error))
                report.warnings.append(f"a queued write was refused, and is kept; `fleetbrain pull` shows it: {error}")
            else:
                self.outbox.settle(queued)
                report.sent += 1
                report.warnings += stored.warnings
        return bool(due)
