"""Counts verdicts and outcomes by day and by agent, never questions. A search only adds to a number in memory."""

import atexit
import logging
import threading
from collections import Counter
from weakref import WeakSet

from fleetbrain.core.access import asked_of
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Caller
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import now

log = logging.getLogger("fleetbrain")

PREFIX = "usage/"
VERDICTS = ("found", "weak", "missing", "claimed")

_CLOSING_SECONDS = 2
_Counted = tuple[str, str, tuple[str, ...], str]
"""A day, an agent, its libraries, and what is counted."""


class Meter:
    def __init__(self, store: Store) -> None:
        self.enabled = True
        self._store = store
        self._seconds = 1 if store.concurrency == 1 else 30  # Across a network, each write is paid for.
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._counts: Counter[_Counted] = Counter()
        self._timer: threading.Timer | None = None
        OPEN.add(self)

    def count(self, caller: Caller, name: str, library: str | None = None, times: int = 1) -> None:
        if not self.enabled:
            return
        with self._lock:
            self._counts[now()[:10], caller.agent_id, tuple(asked_of(caller.access, library) or ()), name] += times
            if not self._timer:
                self._timer = threading.Timer(self._seconds, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        """What cannot be written now is kept for the next time."""
        with self._writing:
            counts = self.take()
            try:
                for day in {each[0] for each in counts}:
                    of_day = Counter({each: times for each, times in counts.items() if each[0] == day})
                    amend(self._store, PREFIX + day, lambda body, added=of_day: _with(body, added))  # type: ignore[misc]
                    counts -= of_day
            except Exception as error:  # Whatever it is, counting must harm nothing.
                log.info("usage was not recorded: %s", type(error).__name__)
                with self._lock:
                    self._counts += counts

    def take(self) -> Counter[_Counted]:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            counts, self._counts, self._timer = self._counts, Counter(), None
        return counts

    def close(self) -> None:
        """A busy or absent store must not hold up the end of a program."""
        if self._counts or self._writing.locked():
            last = threading.Thread(target=self.flush, daemon=True)
            try:
                last.start()
            except RuntimeError:  # Python 3.12 starts no thread while it exits.
                self.flush()
            else:
                last.join(_CLOSING_SECONDS)


def _with(body: Body, counts: Counter[_Counted]) -> Body:
    rows = dict(body)
    for (_, agent_id, libraries, name), times in counts.items():
        key = digest(agent_id, *libraries)[:16]
        row: Body = rows.get(key) or {"agent_id": agent_id} | ({"libraries": list(libraries)} if libraries else {})
        rows[key] = row | {name: row.get(name, 0) + times}
    return rows


OPEN: WeakSet[Meter] = WeakSet()


@atexit.register
def _close_all() -> None:
    for meter in list(OPEN):
        meter.close()
