"""Many clients reading and writing through one `fleetbrain serve` on loopback: statuses, latency and memory.

python -m benchmarks.soak [--clients 64] [--seconds 600]
"""

import argparse
import http.client
import itertools
import json
import random
import re
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.helpers import serving

TOPICS = ["cache", "queue", "schema", "deploy", "invoice", "backup", "token", "replica", "shard", "router", "sensor"]
VERBS = ["expires", "retries", "fails", "restarts", "scales", "rotates", "drains", "blocks"]
# Edits go to a bounded set of entries, so that a leak cannot hide behind a growing brain.
MIX = {
    "search_brain": 50,
    "get_entry": 20,
    "search_first": 5,
    "get_recent": 5,
    "ingest_fragment": 12,
    "update_entry": 8,
}
DISTINCT_ENTRIES = 1_500


@dataclass
class Outcome:
    statuses: Counter[int] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    memory_mb: list[float] = field(default_factory=list)


def sentence(number: int) -> str:
    chance = random.Random(number)
    return f"The {chance.choice(TOPICS)} {chance.choice(VERBS)} when the {chance.choice(TOPICS)} is at {number}."


class Client:
    def __init__(self, url: str, outcome: Outcome) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self._outcome = outcome

    def call(self, tool: str, label: str | None = None, **arguments: Any) -> Any:
        started = time.perf_counter()
        self._connection.request("POST", f"/v1/{tool}", json.dumps(arguments))
        response = self._connection.getresponse()
        result = json.load(response)
        self._outcome.seconds[label or tool].append(time.perf_counter() - started)
        self._outcome.statuses.update([response.status])
        return result

    def work(self, seed: int, until: float) -> None:
        chance = random.Random(seed)
        entry_id = self.call("ingest_fragment", content=sentence(seed))["entry_id"]
        while time.monotonic() < until:
            [tool] = chance.choices(list(MIX), list(MIX.values()))
            text = sentence(chance.randrange(DISTINCT_ENTRIES))
            arguments = {
                "get_entry": {"entry_id": entry_id},
                "get_recent": {},
                "ingest_fragment": {"content": text},
                "update_entry": {"entry_id": entry_id, "content": text},
            }.get(tool, {"query": text if chance.random() < 0.9 else f"sourdough recipe {chance.randrange(10**6)}x"})
            self.call(tool, **arguments)


def soak(folder: Path, clients: int, seconds: float) -> Outcome:
    outcome = Outcome()
    with serving(folder / "brain.db") as server, ThreadPoolExecutor(clients) as pool:
        Client(server.url, Outcome()).call("ingest_fragment", content="The model is loaded.")
        until = time.monotonic() + seconds
        running = [pool.submit(Client(server.url, outcome).work, seed, until) for seed in range(clients)]
        while time.monotonic() < until:
            time.sleep(seconds / 10)
            status = Path(f"/proc/{server.pid}/status").read_text()
            outcome.memory_mb.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024)
        for client in running:
            client.result()
    return outcome


def long_ingest(folder: Path) -> Outcome:
    """One client's searches: alone, while a 2 MiB entry is being stored, and while it is being embedded."""
    outcome = Outcome()
    with serving(folder / "long.db") as server, ThreadPoolExecutor() as pool:
        client = Client(server.url, outcome)
        for number in range(200):
            client.call("ingest_fragment", content=sentence(number))
        for number in range(200):
            client.call("search_brain", "search, alone", query=sentence(number))
        text = "\n\n".join(map(sentence, range(50_000)))[: 2 * 2**20]
        storing = pool.submit(Client(server.url, outcome).call, "ingest_fragment", "the 2 MiB ingest", content=text)
        while not storing.done():
            client.call("search_brain", "search, while it is stored", query=sentence(7))
        for number in range(200):
            client.call("search_brain", "search, while it is embedded", query=sentence(number))
    return outcome


def report(outcome: Outcome) -> None:
    print(f"statuses {dict(outcome.statuses)}; memory by tenths, MB: {[round(each) for each in outcome.memory_mb]}")
    for name, times in sorted({**outcome.seconds, "all": list(itertools.chain(*outcome.seconds.values()))}.items()):
        p99 = sorted(times)[len(times) * 99 // 100]
        print(f"  {name:30} {len(times):7}  p50 {statistics.median(times) * 1000:6.0f} ms  p99 {p99 * 1000:6.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=600)
    with tempfile.TemporaryDirectory() as folder:
        report(soak(Path(folder), **vars(parser.parse_args())))
        report(long_ingest(Path(folder)))


if __name__ == "__main__":
    main()
