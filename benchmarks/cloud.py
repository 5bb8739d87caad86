"""The cloud with `search=auto`: times, requests and the monthly bill. The real bundle runs against a slowed S3."""

import json
import multiprocessing
import os
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

from benchmarks.report import options, percentiles, print_machine, seconds, table
from benchmarks.scale import brain_of, questions
from benchmarks.slow_s3 import GET_SECONDS, SlowS3, slow_s3
from benchmarks.writer import timed_write
from fleetbrain import Brain
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.snapshots import WHOLE
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.indexing.changes import Cursor
from fleetbrain.server.lambdas.runtime import SCHEDULED
from tests.stack.ministack import ministack
from tests.stack.opensearch import opensearch
from tests.stack.runtime_api import Function, Reply
from tests.stack.sandbox import Sandbox, sandbox

_ASKED = 60
_WRITERS = 32
_COLD_STARTS = 5
_DAYS = 30.4
# Dollars, for one request and for one second of a function with 1,769 MB.
_PRICES = {"GET": 0.4e-6, "PUT": 5e-6, "seconds": 1.73 * 0.0000166667}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000])
    given = parser.parse_args()
    asked, paths = questions(given.data)[:_ASKED], [brain_of(size, given.data, given.work) for size in given.chunks]
    with Brain.open(paths[0]) as brain:  # A search without hits also records a gap, which is counted apart.
        asked = [text for text in asked if brain.search_brain(text)]
    embedded = [_embedded_seconds(path, asked) for path in paths]
    print_machine()
    with opensearch() as search, ministack() as aws, slow_s3(aws) as s3, sandbox(aws, search) as box:
        by_opensearch = _cold_seconds(box, s3, asked[0])
        box.search.sleep()
        rows = [
            [f"{size:,}", *_times(box, s3, path, asked, own, by_opensearch)]
            for size, path, own in zip(given.chunks, paths, embedded, strict=True)
        ]
        table(
            [
                "chunks",
                "embedded ms",
                "warm ms",
                "more, in S3 round trips",
                "cold s",
                "times OpenSearch's, awake",
                "peak MB",
            ],
            rows,
        )
        _as_snapshot(box, paths[0])
        table(["call", "a day", "GET", "PUT and LIST", "seconds", "$ a month"], list(_bill(box, s3, asked)))
        table([f"{_WRITERS} writers at once", "p50 ms", "p95 ms", "failed, warned or unseen"], [_writers(box, s3)])


def _embedded_seconds(path: Path, asked: Sequence[str]) -> float:
    with Brain.open(path) as brain:
        brain.search_brain("warm up")
        return statistics.median(seconds(brain.search_brain, text) for text in asked)


def _as_snapshot(box: Sandbox, path: Path) -> None:
    """Copies answer from the snapshot alone, so its entries need not be in the bucket."""
    cloud = box.services.backend
    assert isinstance(cloud, CloudBackend)
    with tempfile.TemporaryDirectory() as scratch:
        cursor, file = Cursor(cloud.feed.generation(), cloud.feed.head()), Path(shutil.copy(path, scratch))
        with closing(Copy(str(file))) as copy:
            copy.note(cursor=cursor.to_json())
        cloud.snapshots.upload(WHOLE, file, cursor)
    cloud.followers.change(search="auto")


def _call(box: Sandbox, function: Function, tool: str, **arguments: object) -> Reply:
    event = box.event("search_brain/question") | {"rawPath": f"/v1/{tool}", "body": json.dumps(arguments)}
    event["requestContext"]["http"]["path"] = event["rawPath"]
    reply = function.invoke(event)
    if reply.payload.get("statusCode") != 200:
        raise SystemExit(f"{tool} failed: {reply.payload}\n{function.log}")
    return reply


def _cold_seconds(box: Sandbox, s3: SlowS3, text: str) -> float:
    times = []
    for _ in range(_COLD_STARTS):
        with box.start("search_brain", AWS_ENDPOINT_URL_S3=s3.url) as function:
            _call(box, function, "search_brain", query=text, threshold=0)
            times.append(function.cold_start_seconds)
    return statistics.median(times)


def _times(box: Sandbox, s3: SlowS3, path: Path, asked: Sequence[str], embedded: float, peer: float) -> list[str]:
    _as_snapshot(box, path)
    cold = _cold_seconds(box, s3, asked[0])
    with box.start("search_brain", AWS_ENDPOINT_URL_S3=s3.url) as function:
        function.invoke(SCHEDULED)
        warm = statistics.median(_call(box, function, "search_brain", query=text).seconds for text in asked)
        figures = (
            embedded * 1e3,
            warm * 1e3,
            (warm - embedded) / GET_SECONDS,
            cold,
            cold / peer,
            function.peak_memory_mb,
        )
    return [format(each, form) for each, form in zip(figures, (".0f", ".0f", ".1f", ".2f", ".2f", ".0f"), strict=True)]


def _bill(box: Sandbox, s3: SlowS3, asked: Sequence[str]) -> Iterator[list[object]]:
    """For 1,000 searches and 100 writes a day. Each search is a `search_first` that misses, which costs most."""
    with ExitStack() as stack:
        tools, search, ingest, indexer = (
            stack.enter_context(box.start(name, AWS_ENDPOINT_URL_S3=s3.url))
            for name in ("tools", "search_brain", "ingest_fragment", "indexer")
        )

        def write(turn: int) -> list[Reply]:
            stored = _call(box, ingest, "ingest_fragment", content=f"Someone asked: {asked[turn]}")
            event = box.event("indexer/entry_written")
            event["Records"][0]["body"] = json.dumps({"entries": [json.loads(stored.payload["body"])["entry_id"]]})
            return [stored, indexer.invoke(event), tools.invoke(SCHEDULED), search.invoke(SCHEDULED)]

        calls: dict[str, tuple[int, Callable[[int], list[Reply]]]] = {
            "a write, indexed and followed": (100, write),
            "a search that takes a claim": (
                1_000,
                lambda turn: [_call(box, tools, "search_first", query=f"{asked[turn]} on Mars")],
            ),
            "the schedule": (288, lambda _: [each.invoke(SCHEDULED) for each in (tools, search, indexer)]),
        }
        box.search.wake()  # For its daily batch.
        for name, (a_day, call) in calls.items():
            call(0)
            before, turns = Counter(s3.requests), range(1, 11)
            spent = sum(reply.seconds for turn in turns for reply in call(turn))
            used = {
                kind: count / len(turns)
                for kind, count in {"GET": 0, "PUT": 0, **(s3.requests - before), "seconds": spent}.items()
            }
            dollars = sum(_PRICES[kind] * used[kind] for kind in _PRICES) * a_day * _DAYS
            yield [
                name,
                a_day,
                *(f"{used[kind]:.1f}" for kind in ("GET", "PUT")),
                f"{used['seconds']:.2f}",
                f"{dollars:.2f}",
            ]


def _writers(box: Sandbox, s3: SlowS3) -> list[object]:
    """Each is a process of its own, as a function is."""
    start, context = box.services.feed.head(), multiprocessing.get_context("spawn")
    with (
        mock.patch.dict(os.environ, AWS_ENDPOINT_URL_S3=s3.url),
        context.Manager() as shared,
        context.Pool(_WRITERS) as pool,
    ):
        together = shared.Barrier(_WRITERS)
        written = pool.starmap(timed_write, [(box.bucket, number, together) for number in range(_WRITERS)], 1)
    step = box.services.feed.after(start)
    faults = sum(warned or not step or entry_id not in step.entry_ids for _, entry_id, warned in written)
    return ["ingest_fragment", *(f"{each:.0f}" for each in percentiles([each[0] for each in written])), faults]


if __name__ == "__main__":
    main()
