"""How much one key's flood slows another key's search, on `fleetbrain serve` with no setting."""

import asyncio
import itertools
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable
from contextlib import closing

from benchmarks.report import options, percentiles, print_machine, seconds, table
from benchmarks.scale import brain_of, questions
from fleetbrain import Brain
from fleetbrain.auth.keys import create_key
from fleetbrain.wiring import open_services
from tests.helpers import serving

_CONNECTIONS = 64
_SECONDS = 12

FLOODS: dict[str, Callable[[int, str], tuple[str, dict]]] = {
    "`search_brain`": lambda _, text: ("search_brain", {"query": text}),
    "`search_first`": lambda _, text: ("search_first", {"query": text}),
    "`bridges`": lambda turn, _: ("analyze_graph", {"report": "bridges", "limit": 1 + turn % 100}),
    "`bridges` and writes": lambda turn, text: (
        ("analyze_graph", {"report": "bridges"}) if turn % 4 else ("ingest_fragment", {"content": f"{turn} {text}"})
    ),
    "`get_entry`": lambda *_: ("get_entry", {"entry_id": "ub-000000000000"}),
}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--chunks", type=int, default=10_000)
    given = parser.parse_args()
    asked, path = questions(given.data)[:50], given.work / "fairness.db"
    path.write_bytes(brain_of(given.chunks, given.data, given.work).read_bytes())
    with closing(open_services(str(path))) as services:
        flooder, other = (create_key(services.store, name, "ship", "write")[1] for name in ("flooder", "other"))
    print_machine()
    with serving(path) as server, Brain.open(server.url, key=other) as brain:

        def times() -> list[float]:
            until = time.monotonic() + _SECONDS
            turns = itertools.takewhile(lambda _: time.monotonic() < until, itertools.cycle(asked))
            return [seconds(brain.search_brain, text) for text in turns]

        times()
        alone = times()
        rows = [["none", *(f"{each:.0f}" for each in percentiles(alone)), "", ""]]
        for name in FLOODS:
            port = int(server.url.rpartition(":")[2])
            flood = multiprocessing.Process(target=_flood, args=(port, flooder, name, asked))
            flood.start()
            time.sleep(0.5)
            beside = times()
            flood.terminate()
            ratios = (f"{measure(beside) / measure(alone):.1f}" for measure in (statistics.median, statistics.mean))
            rows.append([name, *(f"{each:.0f}" for each in percentiles(beside)), *ratios])
    table([f"flood, on {_CONNECTIONS} connections", "p50 ms", "p95 ms", "times the median", "times the mean"], rows)


def _flood(port: int, key: str, name: str, asked: list[str]) -> None:
    """On bare sockets, so that the flood itself takes little of the processor."""
    turns = itertools.count()

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for turn in turns:
            tool, arguments = FLOODS[name](turn, asked[turn % len(asked)])
            body = json.dumps(arguments)
            head = f"POST /v1/{tool} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}"
            writer.write(f"{head}\r\n\r\n{body}".encode())
            reply = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            await reader.readexactly(int(reply.partition("content-length: ")[2].split()[0]))

    async def all_at_once() -> None:
        await asyncio.gather(*(connection() for _ in range(_CONNECTIONS)))

    asyncio.run(all_at_once())


if __name__ == "__main__":
    main()
