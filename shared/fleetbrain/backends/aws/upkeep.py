"""Keeps the followers in the bucket's care up to date: OpenSearch, and the snapshot. It also decides which one answers.

The indexer does this after each message and on a schedule. Without a queue, each writer does.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from fleetbrain.backends.aws import tail
from fleetbrain.backends.aws.feed import START
from fleetbrain.backends.aws.snapshots import PARTIAL, WHOLE, Described, scratch_file
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.feed import Position
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body
from fleetbrain.indexing.changes import PAGE_ENTRIES, Cursor, next_page
from fleetbrain.indexing.fields import terms_of
from fleetbrain.retrieval import analysis

if TYPE_CHECKING:
    from fleetbrain.backends.aws.backend import CloudBackend

MOST_CHUNKS = 120_000
MOST_BYTES = 400_000_000
"""What fits a function. With SnapStart, its `/tmp` has 512 MB."""
SHOWN_AFTER_SECONDS = 30
"""Serverless takes about 10 to show a write."""

_SHRUNK = 2 / 3
_DAY_SECONDS = 86_400
_AWAKE_SECONDS = 600
_ENTRIES_TO_REPLAY = 100
_SNAPSHOT_SECONDS = 60

MustStop = Callable[[], bool]


def _never() -> bool:
    return False


class Upkeep:
    def __init__(self, cloud: CloudBackend) -> None:
        self._cloud = cloud
        self._followers = cloud.followers

    def after_write(self, must_stop: MustStop = _never, *, patient: bool = True) -> bool:
        """Returns False if there was no time to finish."""
        if self._followers.present().by_copy:
            return self._renew_snapshot(must_stop, patient)
        if not self._cloud.queue:  # Then nothing runs on a schedule.
            self.renew_some_terms(patient=patient)
        return self.follow(must_stop, patient=patient)

    def on_schedule(self, must_stop: MustStop = _never) -> bool:
        if not self.after_write(must_stop):
            return False
        while self.renew_some_terms():
            # Writes have waited for the lease meanwhile.
            if not self.follow(must_stop) or must_stop():
                return False
        state = self._followers.last()
        if state.by_copy:
            return not self._batch_is_due() or self.follow(must_stop)
        # Asking would wake OpenSearch, unless it has just been written to.
        awake = state.caught_up_at > time.time() - _AWAKE_SECONDS
        may_have_shrunk = state.search == "auto" and awake
        if (
            may_have_shrunk
            and state.outgrown_at
            and self._cloud.opensearch.counts(Filters(), []).chunks < _SHRUNK * state.outgrown_at
        ):
            self._followers.change(outgrown_at=None)
            return self._renew_snapshot(must_stop, patient=True)
        return True

    def shown_by_opensearch(self) -> Position:
        """Its searches see every write up to here."""
        old_enough = (
            at for at, when in reversed(self._followers.recent().reached) if when <= time.time() - SHOWN_AFTER_SECONDS
        )
        return next(old_enough, START)

    def follow(self, must_stop: MustStop = _never, *, patient: bool = True, force: bool = False) -> bool:
        """Bring OpenSearch up to the feed. If another is doing so, that one also takes what has come since."""
        while self._opensearch_is_behind():
            with self._followers.lease("opensearch", force=force) as lease:
                if not lease:
                    break
                while self._follow_a_page(lease, patient):
                    if must_stop():
                        return False
        return True

    def renew_some_terms(self, *, patient: bool = True) -> bool:
        """Look at a page of entries, and write those again whose terms have changed since release 1.0.0.

        False if there was nothing to do, or another is writing to OpenSearch.
        """
        if self._followers.last().terms >= analysis.VERSION:
            return False
        cloud = self._cloud
        with self._followers.lease("opensearch") as lease:
            if not lease or (state := self._followers.last()).terms >= analysis.VERSION:
                return False
            entry_ids = list(islice(cloud.indexer.ledger.ids(after=state.terms_renewed_to), PAGE_ENTRIES))
            stored = (entry for entry in cloud.indexer.ledger.get_many(entry_ids) if not entry.deleted)
            changed = [entry for entry in stored if terms_of(entry) != terms_of(entry, state.terms)]
            generation = cloud.store.registry.recent().live.name
            chunks = cloud.feed.chunks(changed, cloud.indexer.embedder)
            cloud.opensearch.write(generation, list(zip(changed, chunks, strict=True)), patient=patient)
            reached: Body = {"terms": analysis.VERSION, "terms_renewed_to": "", "terms_renewed_at": time.time()}
            if len(entry_ids) == PAGE_ENTRIES:
                reached = {"terms_renewed_to": entry_ids[-1]}
            if not self._followers.change(lease, **reached):  # We may have written over what its new holder wrote.
                cloud.feed.append([entry.entry_id for entry in changed])
        return True

    def opensearch_shows_new_terms(self) -> bool:
        state = self._followers.last()
        return state.terms >= analysis.VERSION and state.terms_renewed_at <= time.time() - SHOWN_AFTER_SECONDS

    def _batch_is_due(self) -> bool:
        """While copies answer, OpenSearch is woken once a day. A purge does not wait that long, and neither does more
        than a function could lay over its results, should it have to do without its copy."""
        state = self._followers.last()
        cursor, head = Cursor.of(state.cursor) if state.cursor else None, self._cloud.feed.head()
        position = cursor.position if cursor else START
        return (
            state.caught_up_at < time.time() - _DAY_SECONDS
            or (state.reached[-1][1] if state.reached else 0) > state.caught_up_at  # The last batch was cut short.
            or bool(cursor and (cursor.todo or cursor.scanned is not None))
            or head["purges"] != position["purges"]
            or head["total"] - position["total"] >= tail.LONGEST
        )

    def _opensearch_is_behind(self) -> bool:
        cursor = self._opensearch_cursor()
        step = self._cloud.feed.after(cursor.position)
        unfinished = cursor.todo or cursor.scanned is not None or cursor.generation != self._cloud.feed.generation()
        return bool(unfinished or not step or step.position != cursor.position)

    def _opensearch_cursor(self) -> Cursor:
        live, stored = self._cloud.store.registry.present().live, self._followers.present().cursor
        return Cursor.of(stored) if stored else Cursor(live.name, START)

    def _follow_a_page(self, lease: tuple[str, str], patient: bool) -> bool:
        """Returns whether there is more to do under this lease."""
        page = next_page(self._cloud.feed, self._cloud.indexer, self._opensearch_cursor())
        self._cloud.opensearch.write(page.cursor.generation, page.entries, patient=patient)
        reached = [] if page.restart else self._followers.last().reached
        if not (page.cursor.todo or page.cursor.scanned is not None):
            old = [each for each in reached if each[1] <= time.time() - SHOWN_AFTER_SECONDS]
            reached = [*old[-1:], *reached[len(old) :], (page.cursor.position, time.time())]
        finished = {} if page.more else {"caught_up_at": time.time()}
        if self._followers.change(lease, cursor=page.cursor.to_json(), reached=reached, **finished):
            return page.more
        # Another has taken over, and we may have written over what it wrote.
        self._cloud.feed.append([entry.entry_id for entry, _ in page.entries])
        return False

    def _renew_snapshot(self, must_stop: MustStop, patient: bool) -> bool:
        if not self._snapshot_is_due(self._cloud.snapshots.describe()):
            return True
        with self._followers.lease("snapshot") as lease, scratch_file() as path:
            if not lease:
                return True
            cursor, chunks, whole = self._fill(path, must_stop)
            if chunks > MOST_CHUNKS or path.stat().st_size > MOST_BYTES:
                return self._change_over(chunks, must_stop, patient)
            self._cloud.snapshots.upload(WHOLE if whole else PARTIAL, path, cursor)
            # A purge destroys the snapshots that it finds. This one may have come too late to be found.
            if self._cloud.feed.head()["purges"] != cursor.position["purges"]:
                self._cloud.snapshots.destroy()
                return False
            return whole

    def _snapshot_is_due(self, snapshot: Described | None) -> bool:
        cloud = self._cloud
        if not snapshot or snapshot.generation != cloud.store.registry.present().live.name:
            return True
        if snapshot.terms < analysis.VERSION:
            return True
        head = cloud.feed.head()
        if head["purges"] != snapshot.position["purges"] or not cloud.feed.has(snapshot.position):
            return True
        behind = head["total"] - snapshot.position["total"]
        return behind >= _ENTRIES_TO_REPLAY and snapshot.written < time.time() - _SNAPSHOT_SECONDS

    def _fill(self, path: Path, must_stop: MustStop) -> tuple[Cursor, int, bool]:
        """From the last snapshot, if that is sound. Returns the cursor, the chunks, and whether the copy is whole."""
        if self._cloud.snapshots.download(PARTIAL, path) or self._cloud.snapshots.download(WHOLE, path):
            with closing(Copy(str(path))) as copy:
                sound = copy.is_sound()
            if not sound:
                path.unlink()
        with closing(Copy(str(path))) as copy:
            while True:
                cursor = copy.cursor
                page = next_page(self._cloud.feed, self._cloud.indexer, cursor)
                copy.apply(page, cursor)
                whole = not page.more and copy.index.renew_terms()
                if whole or must_stop() or path.stat().st_size > MOST_BYTES:
                    return page.cursor, copy.chunks(), whole

    def _change_over(self, chunks: int, must_stop: MustStop, patient: bool) -> bool:
        """Copies go on answering until OpenSearch has caught up, and shows it."""
        if not self.follow(must_stop, patient=patient, force=True):
            return False
        time.sleep(SHOWN_AFTER_SECONDS)
        self._followers.change(outgrown_at=chunks)
        self._cloud.snapshots.destroy()
        return True
