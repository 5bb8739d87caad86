"""Reading and changing Store documents safely beside other writers."""

import itertools
import json
import random
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.formats import kind_of_key
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Body, Store

T = TypeVar("T")

_PATIENCE_SECONDS = 15


def encode(key: str, body: Body) -> str:
    return dump_json({"format": kind_of_key(key).format_of(body), **body})


def decode(key: str, text: str | bytes) -> Body:
    """A stored document without its format number, which must be one that this release reads."""
    try:
        body: Body = json.loads(text)
        stored = int(body.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Invalid(f"the stored document {key} is damaged; restore it from a backup") from None
    if stored > (newest := kind_of_key(key).newest):
        raise Invalid(f"{key} has format {stored}, and this release reads up to {newest}; upgrade fleetbrain")
    return body


def attempts(what: str, patience: float | None = None) -> Iterator[None]:
    """Turns of a compare-and-swap loop, with jittered pauses between them."""
    deadline = time.monotonic() + (patience or _PATIENCE_SECONDS)
    for attempt in itertools.count():
        yield
        if time.monotonic() > deadline:
            raise Unavailable(f"too many writers are changing {what} at once; try again")
        time.sleep(random.uniform(0, min(0.002 * 2**attempt, 0.25)))


def amend(store: Store, key: str, edit: Callable[[Body], Body], patience: float | None = None) -> Body:
    """Apply `edit` to the document (empty if absent) until no other writer gets in between."""
    turns = attempts(key, patience)
    while True:
        next(turns)
        before, etag = store.get(key) or ({}, None)
        after = edit(before)
        if after == before or store.put(key, after, etag):
            return after


def scan(store: Store, prefix: str) -> Iterator[Body]:
    for keys in batched(store.keys(prefix), 32):
        yield from (document.body for document in store.get_many(keys) if document)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch
