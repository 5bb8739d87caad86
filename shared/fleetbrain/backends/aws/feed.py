"""The cloud's feed: numbered segments in the bucket, each of which names some entries.

Segment n+1 is created only if it is absent, and only just after n was seen. So there are no holes, and the first
missing number means "caught up". No segment is ever deleted, since a frozen writer could create its number again.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from fleetbrain.backends.aws.deployment import Registry
from fleetbrain.core.documents import attempts, batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.feed import Position, Step
from fleetbrain.core.parallel import THREADS, in_parallel
from fleetbrain.core.ports import Body, Chunk, Embedder, Store

PREFIX = "feed/"
WAITING = "waiting/"
START: Position = {"number": 0, "name": "", "total": 0, "purges": 0}
"""A position is a segment's number and random name, and how many entries and purges the feed has named up to it.

A bucket that is put back from a backup hands out the same numbers again, but not the same names.
"""

_IDS_IN_A_SEGMENT = 1_000
_HANDED_ON = 4
_PATIENCE_SECONDS = 5


class S3Feed:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._seen = 0

    def generation(self) -> str:
        return self._registry.last().live.name

    def head(self) -> Position:
        """One round trip if nobody has written since this process last looked, and a few more otherwise."""
        there, absent = START, None
        numbers = [number for number in range(self._seen, self._seen + 3) if number]
        while True:
            for number, segment in zip(numbers, self._segments(numbers), strict=True):
                if not segment:
                    absent = number
                    break
                there = _position(number, segment)
            if absent == there["number"] + 1:
                self._seen = there["number"]
                return there
            numbers = _probes(there["number"], absent)

    def after(self, position: Position) -> Step | None:
        if not isinstance(number := position.get("number"), int) or number < 0:
            return None
        own, following = self._segments([number, number + 1])
        if position != (_position(number, own) if own else START):
            return None
        entry_ids, segments, caught_up = [], [following] if following else [], not following
        while segments:
            for segment in segments:
                entry_ids += segment["entries"]
                position = _position(position["number"] + 1, segment)
            if caught_up or len(entry_ids) >= _IDS_IN_A_SEGMENT:
                break
            count = min(2 * len(segments), THREADS)
            read = self._segments(range(position["number"] + 1, position["number"] + 1 + count))
            segments, caught_up = [each for each in takewhile(bool, read) if each], not all(read)
        self._seen = max(self._seen, position["number"])
        return Step(entry_ids, position, not caught_up)

    def has(self, position: Position) -> bool:
        [segment] = self._segments([position["number"]])
        return position == (_position(position["number"], segment) if segment else START)

    def chunks(self, entries: Sequence[Entry], embedder: Callable[[], Embedder]) -> list[list[Chunk]]:
        if not entries:
            return []
        from fleetbrain.indexing import vector_cache

        return vector_cache.chunks(self._store, self._registry.last().live.model, entries, embedder)

    def append(self, entry_ids: Sequence[str], *, purged: bool = False) -> None:
        """Call it after the entries are stored. Raises `Unavailable` if it gets no turn within a few seconds."""
        for batch in batched(dict.fromkeys(entry_ids), _IDS_IN_A_SEGMENT):
            self._append(batch, purged)

    def _append(self, entry_ids: list[str], purged: bool) -> None:
        """A log takes one append at a time, about eight a second. So who loses a turn asks the others to name its
        entries too, and the next winner takes along all that are waiting."""
        head, waiting = self.head(), list[str]()
        for turn, _ in enumerate(attempts("the feed", _PATIENCE_SECONDS)):
            named = list(dict.fromkeys([*entry_ids, *(key.removeprefix(WAITING) for key in waiting)]))
            counts = {"total": head["total"] + len(named), "purges": head["purges"] + purged}
            if self._store.put(
                _key(head["number"] + 1), {"entries": named, "name": os.urandom(8).hex(), **counts}, None
            ):
                self._seen = head["number"] + 1
                with suppress(Unavailable):  # One that is left over is only named once more.
                    in_parallel(self._store.delete, waiting)
                return
            if turn == 0 and len(entry_ids) <= _HANDED_ON and not purged:
                in_parallel(lambda entry_id: self._store.put(WAITING + entry_id, {}, None), entry_ids)
            waiting = list(islice(self._store.keys(WAITING), _IDS_IN_A_SEGMENT))
            step = self.after(head)
            # These segments were made after our entries were stored, so whoever reads one sees our write.
            if step and not purged and set(entry_ids) <= set(step.entry_ids):
                return
            head = step.position if step and not step.more else self.head()

    def _segments(self, numbers: Sequence[int]) -> list[Body | None]:
        return in_parallel(lambda number: (self._store.get(_key(number)) or (None,))[0] if number else None, numbers)


def _probes(there: int, absent: int | None) -> list[int]:
    """Where to look next for the last segment: ever further ahead, or evenly between the two."""
    if absent is None:
        return [there + 2**power for power in range(THREADS)]
    return list(range(there + 1, absent, -(-(absent - there - 1) // THREADS)))


def _position(number: int, segment: Body) -> Position:
    return {"number": number, **{name: segment[name] for name in ("name", "total", "purges")}}


def _key(number: int) -> str:
    return f"{PREFIX}{number:012d}"
