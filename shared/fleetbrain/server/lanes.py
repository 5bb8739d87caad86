"""Shares a server between its keys. Each key has a few places of each kind, and its further calls wait for one.

Python runs one thread at a time, so a search is slowed by every call that runs beside it, and not by those that wait.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from fleetbrain.core.errors import Invalid, RateLimited

Lane = Literal["read", "write", "report"]

MOST_WAITING = 256
_REPORTS = ("analyze_graph", "get_connections", "get_gaps", "get_stats", "around", "way", "total", "deleted", "changes")
"""Tools, and steps of the console."""
_PLACES: dict[Lane, int] = {"read": 2, "write": 2, "report": 1}


def lane_of(tool: str, *, writes: bool) -> Lane:
    return "report" if tool in _REPORTS else "write" if writes else "read"


class Lanes:
    def __init__(self, width: int = 1) -> None:
        """`width` is for a store across a network, where a call mostly waits."""
        self._width = width
        self._places: dict[tuple[str | None, Lane], asyncio.Semaphore] = {}
        self._waiting: Counter[str | None] = Counter()

    async def enter(
        self, key_id: str | None, lane: Lane, seconds: float, hung_up: Callable[[], Awaitable[bool]]
    ) -> Callable[[], None]:
        """Returns what gives the place back, from any thread."""
        places = self._places.setdefault((key_id, lane), asyncio.Semaphore(_PLACES[lane] * self._width))
        if self._waiting[key_id] >= MOST_WAITING:
            raise _too_many()
        waits = places.locked()
        self._waiting[key_id] += 1
        try:
            async with asyncio.timeout(seconds):
                await places.acquire()
        except TimeoutError:
            raise _too_many() from None
        finally:
            self._waiting[key_id] -= 1
        if waits and await hung_up():
            places.release()
            raise Invalid("the client has hung up")
        loop = asyncio.get_running_loop()

        def leave() -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(places.release)

        return leave


def _too_many() -> RateLimited:
    return RateLimited("this key has too many calls under way; send fewer at once, and try again")
