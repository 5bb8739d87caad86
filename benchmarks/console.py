"""How long the console's views wait for `fleetbrain serve`, with 100,000 entries, beside one search there."""

import random
import statistics
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.brains import CachedEmbedder, index_records, open_services
from benchmarks.report import options, print_machine, seconds, table
from fleetbrain.core.ports import Floats
from fleetbrain.retrieval.vectors import unit
from tests.helpers import serving

_ENTRIES = 100_000
_ROUNDS = 9
_QUESTION = "Which port does service 4711 listen on?"
_REQUESTS = {
    "`search_brain`": ("v1/search_brain", {"query": _QUESTION}),
    "a question": ("console/ask", {"query": _QUESTION}),
    "the newest entries": ("console/newest", {}),
    "their total, which is shown later": ("console/total", {}),
    "an audit of an agent": ("console/newest", {"touched_by": "benchmark"}),
    "deleted entries": ("console/deleted", {}),
    "review": ("console/review", {}),
    "overview": ("v1/get_stats", {}),
}


class Noise(CachedEmbedder):
    """Random vectors, since what is found does not matter here."""

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit(np.random.default_rng().standard_normal((len(texts), 384), np.float32))


def main() -> None:
    path = _brain(options(__doc__, data=None).parse_args().work)
    print_machine()
    with serving(path) as server, httpx2.Client(base_url=server.url, timeout=60, trust_env=False) as client:

        def post(route: str, body: dict[str, str]) -> None:
            client.post(route, json=body).raise_for_status()

        times = {name: statistics.median(seconds(post, *it) for _ in range(_ROUNDS)) for name, it in _REQUESTS.items()}
    rows = [[name, f"{each * 1000:.0f}", f"{each / times['`search_brain`']:.1f}"] for name, each in times.items()]
    table([f"{_ENTRIES:,} entries", "ms", "times a search"], rows)


def _brain(work: Path) -> Path:
    path, chance = work / "console.db", random.Random(0)
    if not path.exists():
        texts = (f"Service {number} listens on port {chance.randrange(65_536)}." for number in range(_ENTRIES))
        with closing(open_services(path, Noise(work))) as services:
            records = ({"id": number, "content": text} for number, text in enumerate(texts))
            index_records(services, records, path.with_suffix(".jsonl"))
    return path


if __name__ == "__main__":
    main()
