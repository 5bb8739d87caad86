"""The verdicts that a replica has given by itself. Their counts go to the target with its next request."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleetbrain.backends.sqlite.copy import KEY, Copy
from fleetbrain.core.documents import amend
from fleetbrain.core.errors import BrainError
from fleetbrain.core.ports import Body


class Unreported:
    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()

    def count(self, verdict: str) -> None:
        with self._lock:
            self._counts[verdict] += 1

    @contextmanager
    def sending(self) -> Iterator[dict[str, int]]:
        with self._lock:
            counts, self._counts = self._counts, Counter()
        counts += self._take_from_file()
        try:
            yield dict(counts)
        except BaseException:
            with self._lock:
                self._counts += counts
            raise

    def close(self) -> None:
        """The next process that uses the file sends them."""
        with suppress(BrainError):
            if counts := self._counts:
                amend(self._copy.store, KEY, lambda state: state | {"usage": Counter(state.get("usage")) + counts})
        self._counts = Counter()

    def _take_from_file(self) -> Counter[str]:
        left: Body = {}

        def take(state: Body) -> Body:
            nonlocal left
            left = state.get("usage", {})
            return {name: value for name, value in state.items() if name != "usage"}

        with suppress(BrainError):
            amend(self._copy.store, KEY, take)
            return Counter(left)
        return Counter()
