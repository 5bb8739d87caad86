"""One writer of `benchmarks.cloud`, in a module of its own so that each of many processes imports little."""

import time
from threading import Barrier
from unittest import mock

from fleetbrain import Brain
from fleetbrain.search.similar import Neighbours


def timed_write(bucket: str, number: int, together: Barrier) -> tuple[float, str, bool]:
    """Its seconds, the entry's id, and whether it warned. The look for similar entries is left out: it only reads."""
    unlooked = mock.patch("fleetbrain.entries.ingest.neighbours", return_value=Neighbours(None, None))
    with Brain.open(f"s3://{bucket}") as brain, unlooked:
        brain._services.feed.head()
        together.wait()
        started = time.perf_counter()
        stored = brain.ingest_fragment(f"Writer {number}.")
        return time.perf_counter() - started, stored.entry_id, bool(stored.warnings)
