"""Cold and warm times and memory of each function: `python -m benchmarks.lambdas`.

The real bundle runs under `awslambdaric`, with MiniStack's S3 and a real OpenSearch on loopback. A cold start is the
process's start plus its first request. The peer is a bare `import fastembed` from the same bundle, on the same Python,
started between the functions so that a busy machine slows both. Exits with 1 if a target is missed.
"""

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import click

from tests.stack import install
from tests.stack.ministack import ministack
from tests.stack.opensearch import opensearch
from tests.stack.sandbox import Sandbox, sandbox

EVENTS = (
    "search_brain/question",
    "get_entry/by_id",
    "search_by_category/browse",
    "search_by_category/with_query",
    "ingest_fragment/text",
    "tools/search_first",
    "tools/mcp_call",
    "indexer/entry_written",
)
# A search may take half as long again to start as in release 1.0.0, where it took 2.36 times the import.
COLD_RATIOS = {"search_brain/question": 3.5, "get_entry/by_id": 1.2}
MEMORY_MB = 512
WARM_CALLS = 10


@click.command()
@click.option("--rounds", default=7, show_default=True, help="Cold starts of each function.")
def main(rounds: int) -> None:
    peer: list[float] = []
    runs: dict[str, list[tuple[float, float, float, float]]] = defaultdict(list)
    with opensearch() as search_url, ministack() as endpoint, sandbox(endpoint, search_url) as box:
        for event in EVENTS:  # Unmeasured: it warms the page cache and OpenSearch's JVM.
            measure(box, event)
        for _ in range(rounds):
            for event in EVENTS:
                peer.append(bare_import(box.task))
                cold, warm, memory = measure(box, event)
                runs[event].append((cold, cold / peer[-1], warm, memory))
    print(f"import fastembed: {statistics.median(peer):.2f} s\n")
    print("| function and event | cold, s | times the import | warm, ms | peak MB |\n|---|---|---|---|---|")
    missed = []
    for event, rows in runs.items():
        colds, ratios, warms, memories = zip(*rows, strict=True)
        cold, ratio, warm = map(statistics.median, (colds, ratios, warms))
        print(f"| `{event}` | {cold:.2f} | {ratio:.2f} | {warm * 1000:.0f} | {max(memories):.0f} |")
        if event in COLD_RATIOS and ratio >= COLD_RATIOS[event]:
            missed.append(f"{event}: a cold start is {ratio:.2f} times the import, not under {COLD_RATIOS[event]}")
        if max(memories) >= MEMORY_MB:
            missed.append(f"{event}: {max(memories):.0f} MB, not under {MEMORY_MB}")
    sys.exit("\n".join(missed) or None)


def measure(box: Sandbox, name: str) -> tuple[float, float, float]:
    event = box.event(name)
    with box.start(name.partition("/")[0]) as function:
        replies = [function.invoke(event) for _ in range(1 + WARM_CALLS)]
        for reply in replies:
            if reply.payload.get("statusCode") != 200 and reply.payload != {"batchItemFailures": []}:
                sys.exit(f"{name} failed: {reply.payload}\n{function.log}")
        warm = statistics.median(reply.seconds for reply in replies[1:])
        return function.cold_start_seconds, warm, function.peak_memory_mb


def bare_import(task: Path) -> float:
    """From the process's start to the import's end. Like a function, it is not charged for shutting down."""
    command = [install.lambda_runtime() / "bin/python", "-c", "import fastembed, os; os._exit(0)"]
    started = time.monotonic()
    subprocess.run(command, cwd=task, env={}, check=True)
    return time.monotonic() - started


if __name__ == "__main__":
    main()
