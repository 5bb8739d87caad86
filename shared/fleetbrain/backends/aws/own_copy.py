"""This process's copy of a brain that is small enough: the snapshot, and the feed since."""

import logging
import threading
import time
from contextlib import ExitStack, closing

from fleetbrain.backends.aws.feed import S3Feed
from fleetbrain.backends.aws.snapshots import WHOLE, Snapshots, scratch_file
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.indexing.changes import Cursor, next_page
from fleetbrain.indexing.indexer import Indexer

log = logging.getLogger("fleetbrain")

_CATCH_UP_SECONDS = 12
_WORTH_A_DOWNLOAD = 1_000
_REST_SECONDS = 60


class OwnCopy:
    def __init__(self, feed: S3Feed, snapshots: Snapshots) -> None:
        self._feed = feed
        self._snapshots = snapshots
        self._lock = threading.Lock()
        self._copy: Copy | None = None
        self._files = ExitStack()
        self._resting_until = 0.0

    @property
    def loaded(self) -> bool:
        return self._copy is not None

    def caught_up(self, indexer: Indexer) -> Copy | None:
        """With every write that was acknowledged before this call. None if there can be no copy just now."""
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        copy = self._copy or self._load(None)
        replaced = False
        while copy:
            cursor = copy.cursor
            page = next_page(self._feed, indexer, cursor)
            if page.restart or (page.more and not replaced and self._is_far_behind(page.cursor)):
                # After a `reindex`, a restore or a long freeze. A snapshot that does not fit either is of no use.
                if replaced:
                    self.close()
                copy, replaced = None if replaced else self._load(copy), True
                continue
            try:
                if copy.apply(page, cursor) and not page.more:
                    return copy
            except BrainError as error:
                self._give_up(error)
                return None
            if time.monotonic() > deadline:
                raise Unavailable("many entries were written just now, and are still being read; try again shortly")
        return None

    def close(self) -> None:
        self._copy = None
        self._files.close()

    def _is_far_behind(self, cursor: Cursor) -> bool:
        snapshot = self._snapshots.describe()
        reached = cursor.position["total"] - len(cursor.todo)
        return snapshot is not None and snapshot.position["total"] > reached + _WORTH_A_DOWNLOAD

    def _load(self, outdated: Copy | None) -> Copy | None:
        with self._lock:
            if self._copy is not outdated:  # Another thread has done it.
                return self._copy
            self.close()
            if time.monotonic() < self._resting_until:
                return None
            try:
                path = self._files.enter_context(scratch_file())
                if self._snapshots.download(WHOLE, path):
                    copy = self._files.enter_context(closing(Copy(str(path))))
                    self._copy = copy if copy.cursor else None
            except (BrainError, OSError) as error:
                self._give_up(error)
            return self._copy

    def _give_up(self, error: Exception) -> None:
        """A full disk or a damaged snapshot must not cost every search a download."""
        log.warning("searching OpenSearch, since this process can keep no copy", extra={"cause": str(error)})
        self._resting_until = time.monotonic() + _REST_SECONDS
        self.close()
