"""One HTTP request while it is served: who made it, the time that it has left, and what became of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import anyio.to_thread

from fleetbrain.brain import Brain
from fleetbrain.core import deadline, limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unavailable
from fleetbrain.services import Services

T = TypeVar("T")

SCOPE_KEY = "fleetbrain.call"
"""Where in a request's ASGI scope its `Call` is."""
SECONDS_KEY = "fleetbrain.seconds"
"""Where a host says that less time than usual is left."""

_MARGIN_SECONDS = 0.5


@dataclass
class Call:
    services: Services
    caller: Caller | None = None
    """Known once the gate has admitted the request."""
    tool: str | None = None
    error: BrainError | None = None
    seconds_left: float = field(default_factory=lambda: limits.ANSWER_SECONDS - _MARGIN_SECONDS)

    @property
    def admitted(self) -> Caller:
        assert self.caller, "only a route behind the gate has a caller"
        return self.caller

    @property
    def brain(self) -> Brain:
        return Brain(self.services, self.admitted, on_callers_side=False)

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
