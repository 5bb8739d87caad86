"""A key's `--rate`, counted by this process alone."""

import math
import threading
import time

from fleetbrain.auth.keys import Key
from fleetbrain.core.errors import RateLimited


class Rates:
    """A key starts with a minute's calls in hand, and earns them back evenly."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._in_hand: dict[str, tuple[float, float]] = {}

    def spend(self, key: Key) -> None:
        if not key.rate:
            return
        with self._lock:
            now = time.monotonic()
            calls, counted_at = self._in_hand.get(key.key_id, (key.rate, now))
            calls = min(key.rate, calls + (now - counted_at) * key.rate / 60)
            if calls < 1:
                seconds = math.ceil((1 - calls) * 60 / key.rate)
                error = RateLimited(f"this key may make {key.rate} calls a minute; try again in {seconds} s")
                error.retry_after = seconds
                raise error
            self._in_hand[key.key_id] = (calls - 1, now)
