"""When the cloud's entries get indexed."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.queue import SqsQueue
from fleetbrain.core.documents import batched
from fleetbrain.core.errors import Unavailable
from fleetbrain.indexing.indexer import Indexer
from fleetbrain.indexing.schedule import USUAL_BACKLOG, Indexed, Schedule

if TYPE_CHECKING:
    from fleetbrain.backends.aws.backend import CloudBackend

_ENTRIES_IN_A_MESSAGE = 25
_STALLED_SECONDS = 90
_DRAIN_POLL_SECONDS = 0.5


class CloudSchedule(Schedule):
    """With a queue, a writer tells the feed and S3 tells the indexer. Without one, writers index for themselves."""

    poll_seconds = 60.0  # S3 charges for each look.

    def __init__(self, indexer: Indexer, cloud: CloudBackend) -> None:
        super().__init__(indexer)
        self._cloud = cloud

    def index_after_write(self, entry_ids: Sequence[str], *, slow: bool = False) -> Indexed:
        if not self._cloud.queue:
            return super().index_after_write(entry_ids, slow=slow)
        try:
            self._cloud.feed.append(entry_ids)
        except Unavailable as error:
            return Indexed(False, [f"stored, but searches will see it only once the indexer has: {error}"])
        return Indexed(False, [])

    def _between_writes(self) -> None:
        """Nothing: the indexer renews terms, or else writers and searches do."""

    def backlog(self) -> int:
        queue = self._cloud.queue
        return queue.backlog() if queue else 0

    def hand_over_rebuild(self, entry_ids: Sequence[str]) -> bool:
        """Few messages are out at a time, so the fleet's writes do not wait behind them."""
        if not (queue := self._cloud.queue):
            return False
        sent = 0
        for batch in batched(entry_ids, _ENTRIES_IN_A_MESSAGE):
            if not _drains(queue, USUAL_BACKLOG // 2):
                break
            queue.send([{"rebuild": batch}])
            sent += len(batch)
            self._indexer.progress("Queueing", sent, len(entry_ids))
        _drains(queue, 0)
        return True


def _drains(queue: SqsQueue, down_to: int) -> bool:
    """Wait for the backlog to fall that far. False once it has stopped falling."""
    lowest, since = queue.backlog(), time.monotonic()
    while lowest > down_to and time.monotonic() < since + _STALLED_SECONDS:
        time.sleep(_DRAIN_POLL_SECONDS)
        if (backlog := queue.backlog()) < lowest:
            lowest, since = backlog, time.monotonic()
    return lowest <= down_to
