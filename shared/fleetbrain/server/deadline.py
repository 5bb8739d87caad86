"""Runs blocking work off the event loop, and answers in time whatever it does."""

from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

from fleetbrain.core import limits
from fleetbrain.core.errors import Unavailable

T = TypeVar("T")


async def in_time(work: Callable[[], T]) -> T:
    with anyio.move_on_after(limits.ANSWER_SECONDS - 0.5):
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    raise Unavailable(f"there was no answer within {limits.ANSWER_SECONDS} s, though the work goes on; try again")
