"""One HTTP request while it is served: who made it, the time that it has left, and what became of it."""

import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import anyio.to_thread

from fleetbrain.auth.sign_in import SignIn
from fleetbrain.brain import Brain
from fleetbrain.core import deadline, limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.server.api import run_tool
from fleetbrain.server.lanes import Lane, Lanes, lane_of
from fleetbrain.services import Services
from fleetbrain.tools import tool_named

T = TypeVar("T")

SCOPE_KEY = "fleetbrain.call"
"""Where in a request's ASGI scope its `Call` is."""
SECONDS_KEY = "fleetbrain.seconds"
"""Where a host says that less time than usual is left."""

_MARGIN_SECONDS = 0.5
_TO_WORK_SECONDS = 5


async def _never() -> bool:
    return False


@dataclass
class Call:
    services: Services
    caller: Caller | None = None
    """Known once the gate has admitted the request."""
    tool: str | None = None
    error: BrainError | None = None
    sign_in: SignIn = field(default_factory=SignIn)
    lanes: Lanes | None = None
    """None on Lambda, where a process has one request at a time."""
    hung_up: Callable[[], Awaitable[bool]] = _never
    seconds_left: float = field(default_factory=lambda: limits.ANSWER_SECONDS - _MARGIN_SECONDS)

    @property
    def admitted(self) -> Caller:
        assert self.caller, "only a route behind the gate has a caller"
        return self.caller

    @property
    def brain(self) -> Brain:
        return Brain(self.services, self.admitted, on_callers_side=False)

    async def run_tool(self, name: str, arguments: object) -> str:
        tool = tool_named(name)
        self.tool = name
        return await self.in_lane(
            lane_of(name, writes=tool.scope != "read"), lambda: run_tool(self.brain, name, arguments)
        )

    async def in_lane(self, lane: Lane, work: Callable[[], T]) -> T:
        """As `in_time`, once it is this caller's turn. Work that outlasts its reply keeps its place."""
        if not self.lanes:
            return await self.in_time(work)
        started, key_id = time.monotonic(), self.caller.key_id or "" if self.caller else None
        leave = await self.lanes.enter(key_id, lane, self.seconds_left - _TO_WORK_SECONDS, self.hung_up)
        self.seconds_left -= time.monotonic() - started
        begun = threading.Lock()  # Whoever takes it gives the place back.

        def work_and_leave() -> T:
            if not begun.acquire(blocking=False):
                raise Unavailable("the time for this request is over")
            try:
                return work()
            finally:
                leave()

        try:
            return await self.in_time(work_and_leave)
        finally:
            if begun.acquire(blocking=False):
                leave()

    async def in_time(self, work: Callable[[], T]) -> T:
        """Run blocking work off the event loop, and answer in time whatever it does."""
        started = time.monotonic()
        deadline.due.set(time.time() + self.seconds_left)  # The worker thread gets a copy of this context.
        try:
            with anyio.move_on_after(self.seconds_left):
                return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        finally:
            self.seconds_left -= time.monotonic() - started
        raise Unavailable(
            f"there was no answer within {limits.ANSWER_SECONDS} s, though a write may have been made; try again"
        )
