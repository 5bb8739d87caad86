"""Overlaps calls that wait on the network."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS = 16


def in_parallel(work: Callable[[T], R], items: Sequence[T], threads: int = THREADS) -> list[R]:
    """Results in the order of `items`. Each call has its own threads, so calls may nest."""
    if len(items) < 2 or threads == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        context = copy_context()  # It holds the request's deadline.
        return list(pool.map(lambda item: context.copy().run(work, item), items))


def together(*calls: Callable[[], Any]) -> list[Any]:
    return in_parallel(lambda call: call(), calls)
