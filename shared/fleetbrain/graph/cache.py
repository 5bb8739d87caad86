"""Keeps the last few graphs, so that many callers share one's cost. Any write makes them all out of date."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from fleetbrain.services import Backend, Services

T = TypeVar("T")

_KEPT = 4
_KEPT_SECONDS = 60  # An entry expires without any write.

_lock = threading.Lock()
_graphs: WeakKeyDictionary[Backend, dict[Hashable, tuple[object, float, Any]]] = WeakKeyDictionary()


def cached(services: Services, name: Hashable, make: Callable[[], T]) -> T:
    """`name` holds all else that the graph depends on, such as who may see it."""
    state = (services.feed.generation(), services.feed.head())
    with _lock:
        known = _graphs.setdefault(services.backend, {})
        made_at, until, graph = known.get(name, (None, 0, None))
    if made_at != state or time.time() > until:
        graph = make()
        with _lock:
            known.pop(name, None)
            known[name] = (state, time.time() + _KEPT_SECONDS, graph)
            for oldest in list(known)[:-_KEPT]:
                del known[oldest]
    result: T = graph
    return result
