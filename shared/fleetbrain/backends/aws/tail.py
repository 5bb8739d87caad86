"""The end of the feed that OpenSearch does not show yet. It is kept in memory, and laid over OpenSearch's results."""

from __future__ import annotations

import threading

from fleetbrain.backends.aws.feed import START, S3Feed
from fleetbrain.backends.aws.overlay import Unseen
from fleetbrain.core.entry import Entry
from fleetbrain.core.feed import Position
from fleetbrain.indexing.indexer import Indexer

LONGEST = 1_000
"""In entries. What a bulk load adds beyond that is seen once OpenSearch has it."""

_LONGEST_READ = 20 * LONGEST


class Tail:
    def __init__(self, feed: S3Feed) -> None:
        self._feed = feed
        self._lock = threading.Lock()
        self._entries: dict[str, Unseen] = {}
        self._position: Position | None = None
        self._generation = ""
        self._cut_at = 0

    def caught_up(self, indexer: Indexer, shown: Position) -> tuple[list[Unseen], bool]:
        """The entries that were named after `shown`, and whether that is all of them."""
        with self._lock:
            start = self._position
            if not start or start["number"] < shown["number"] or self._generation != self._feed.generation():
                start, self._entries, self._cut_at = shown, {}, 0
            if not (read := self._read(start)):  # The bucket has been restored, and OpenSearch is being filled again.
                self._entries, head = {}, self._feed.head()
                read = self._read(shown) or self._read(START) or ([], head)
            entry_ids, position = read
            self._add(indexer, entry_ids[-LONGEST:], position["number"])
            self._position, self._generation = position, self._feed.generation()
            unseen = [each for each in self._entries.values() if each.named_in > shown["number"]]
            if max(len(unseen), len(entry_ids)) > LONGEST:
                self._cut_at = position["number"]
            self._entries = {each.entry.entry_id: each for each in unseen[-LONGEST:]}
            return list(self._entries.values()), self._cut_at <= shown["number"]

    def _read(self, position: Position) -> tuple[list[str], Position] | None:
        """The entries that were named since, the latest last."""
        entry_ids: list[str] = []
        while step := self._feed.after(position):
            entry_ids, position = entry_ids + step.entry_ids, step.position
            if not step.more or len(entry_ids) > _LONGEST_READ:
                return list(dict.fromkeys(reversed(entry_ids)))[::-1], position
        return None

    def _add(self, indexer: Indexer, entry_ids: list[str], number: int) -> None:
        stored = {entry.entry_id: entry for entry in indexer.ledger.get_many(entry_ids)}
        entries = [stored.get(name) or Entry(entry_id=name, identity="", deleted=True) for name in entry_ids]
        for entry, chunks in zip(entries, self._feed.chunks(entries, indexer.embedder), strict=True):
            self._entries.pop(entry.entry_id, None)
            self._entries[entry.entry_id] = Unseen(entry, chunks, number)
