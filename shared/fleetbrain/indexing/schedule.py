"""When entries get indexed: what follows a write, and whether the index is current. Each backend has one."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.core.errors import BrainError
from fleetbrain.core.ports import IndexUnavailable
from fleetbrain.indexing.indexer import BATCH, Indexer
from fleetbrain.indexing.turns import embedding_turn

log = logging.getLogger("fleetbrain")

USUAL_BACKLOG = 50
"""A busy fleet always has a few writes on their way. More than this is a bulk load, or an indexer that has stopped."""

_FEW_PENDING = 64
_PATIENCE_SECONDS = 60


class Indexed(NamedTuple):
    vectorized: bool
    warnings: list[str]


class Schedule:
    """Whoever writes an entry indexes it. What a writer could not index stays pending, for whoever comes next."""

    poll_seconds = 1.0

    def __init__(self, indexer: Indexer, path: str | None = None) -> None:
        """Processes that name the same `path` take turns at long work, so that only one does it."""
        self._path = path
        self._indexer = indexer
        self._index = indexer.index
        self._in_background = False
        self._wake = threading.Event()

    def index_after_write(self, entry_ids: Sequence[str], *, slow: bool = False) -> Indexed:
        """A server leaves `slow` work to its background thread. The record is safe, so a failure only warns."""
        try:
            behind = self._index.behind(entry_ids)
            if slow and self._in_background and set(behind) <= set(self._index.pending()):
                self._indexer.converge_keywords(behind)
                self._wake.set()
                return Indexed(not behind, [])
            if slow and behind:
                with embedding_turn(self._path, _PATIENCE_SECONDS):  # In the end it goes ahead without one.
                    self._indexer.converge(self._index.behind(behind))
            else:
                self._indexer.converge(behind)
        except BrainError as error:
            if not isinstance(error, IndexUnavailable):  # Then it may be only the model that is missing.
                with suppress(BrainError):
                    self._indexer.converge_keywords(entry_ids)
            return Indexed(False, [f"stored, but not yet searchable by meaning: {error}"])
        return Indexed(True, [])

    def catch_up(self) -> bool:
        """Give vectors to the entries that lack them. False if some are left to another thread or process."""
        if not self._index.pending(1):
            return True
        if self._in_background:
            self._wake.set()
            return False
        with embedding_turn(self._path) as ours:
            if ours:
                self._indexer.converge(self._index.pending())
            return ours

    def catch_up_if_quick(self) -> bool:
        """Do the background thread's work at once, if that is only a few short entries. False if it is more."""
        pending = self._index.pending(_FEW_PENDING + 1)
        if len(pending) > _FEW_PENDING:
            return False
        if any(len(entry.content) > limits.SLOW_CHARS for entry in self._indexer.ledger.get_many(pending)):
            return False
        self._indexer.converge(pending)
        return True

    def backlog(self) -> int:
        """About how many writes are on their way to an indexer elsewhere."""
        return 0

    def hand_over_rebuild(self, entry_ids: Sequence[str]) -> bool:
        """Have an indexer elsewhere put these entries into the index that is being built. False if there is none."""
        return False

    def start_background(self) -> None:
        """For a server: no request waits while long texts, or what other processes left, are embedded."""
        self._in_background = True
        threading.Thread(target=self._embed_pending, name="fleetbrain-vectors", daemon=True).start()

    def close(self) -> None:
        self._in_background = False
        self._wake.set()

    def _between_writes(self) -> None:
        """A step at a time, so that writers get their turns."""
        self._index.renew_terms()

    def _embed_pending(self) -> None:
        reported = None
        while self._in_background:
            try:
                if self._index.pending(1):
                    with embedding_turn(self._path) as ours:
                        if ours:
                            self._indexer.converge(self._index.pending(BATCH))
                            continue
                self._between_writes()
            except Exception as error:  # Whatever it is, the entries stay pending and the server must go on.
                if self._in_background and str(error) != reported:
                    reported = str(error)
                    log.warning("cannot embed the pending entries: %s", reported)
            self._wake.wait(self.poll_seconds)
            self._wake.clear()
