"""The feed: which entries have changed, in order. Every index and every copy follows it with a cursor.

It names entries and holds none of their text. A follower reads the feed first and each entry's present state
afterwards, so it does not matter how often or in what order an entry is named.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Body, Chunk, Embedder

Position = Body
"""A place in one brain's feed. Only that feed reads its fields."""


class Step(NamedTuple):
    entry_ids: list[str]
    position: Position
    more: bool


class Feed(Protocol):
    def generation(self) -> str:
        """It changes with every `reindex`. What was copied under another one is of no use."""

    def head(self) -> Position: ...

    def after(self, position: Position) -> Step | None:
        """None if this brain was never there: it has been restored from a backup, or is another brain."""

    def append(self, entry_ids: Sequence[str]) -> None:
        """Name entries again, for a change beside them, such as a vote."""

    def chunks(self, entries: Sequence[Entry], embedder: Callable[[], Embedder]) -> list[list[Chunk]]:
        """The stored vectors of each entry. None of one whose present text has not been embedded yet."""
