"""When the answer to the request under way is due.

Lambda freezes work that outlives its reply, and thaws it with some later request. A write that went on then could
land over a newer one, minutes after its caller was told that it had failed.
"""

import math
import time
from contextvars import ContextVar

from fleetbrain.core.errors import Unavailable

due: ContextVar[float] = ContextVar("due", default=math.inf)
"""In epoch seconds, since a monotonic clock may stand still in a freeze."""


def seconds_left() -> float:
    return due.get() - time.time()


def check() -> None:
    if seconds_left() <= 0:
        raise Unavailable("the time for this request is over, so nothing more is written; try again")
