"""A small document that every call needs and that seldom changes."""

import time
from typing import Generic, TypeVar

T = TypeVar("T")

_TRUSTED_SECONDS = 5


class Recent(Generic[T]):
    def __init__(self) -> None:
        self._known: tuple[T, float] | None = None

    def present(self) -> T:
        raise NotImplementedError

    def recent(self) -> T:
        """As it was at most a few seconds ago, which spares a search a call to S3."""
        known = self._known
        return known[0] if known and time.monotonic() < known[1] else self.present()

    def last(self) -> T:
        """As this process last saw it, however long ago."""
        known = self._known
        return known[0] if known else self.present()

    def _remember(self, value: T) -> T:
        self._known = (value, time.monotonic() + _TRUSTED_SECONDS)
        return value
