"""A replica of a large brain on `fleetbrain serve`: its first pull, and a search online and offline."""

import logging
import statistics
import tempfile
from pathlib import Path

from benchmarks.report import BIN, options, print_machine, run, seconds, table
from benchmarks.scale import brain_of, questions
from fleetbrain import Brain
from tests.helpers import serving

_ASKED = 100


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    given = parser.parse_args()
    path, asked = brain_of(given.chunks, given.data, given.work), questions(given.data)[:_ASKED]

    def search_ms(brain: Brain) -> str:
        for text in asked:
            brain.search_brain(text, threshold=0)
        times = [seconds(lambda it: brain.search_brain(it, threshold=0), text) for text in asked]
        return f"{statistics.median(times) * 1e3:.0f} ms"

    logging.getLogger("fleetbrain").setLevel(logging.ERROR)  # Each search that is offline says so.
    print_machine()
    with Brain.open(path) as brain:
        rows = [["a search in the brain's own file", search_ms(brain)]]
    with tempfile.TemporaryDirectory() as scratch:
        replica = Path(scratch, "replica.db")
        with serving(path) as server:
            pull = [BIN / "fleetbrain", "pull", "--brain", server.url, "--replica", replica]
            rows.append(["the first pull", f"{seconds(run, pull):.0f} s"])
            with Brain.open(server.url, replica=replica) as brain:
                rows.append(["a search in the replica, online", search_ms(brain)])
        with Brain.open(server.url, replica=replica) as brain:
            rows.append(["a search in the replica, offline", search_ms(brain)])
    table([f"{given.chunks:,} chunks", "median"], rows)


if __name__ == "__main__":
    main()
