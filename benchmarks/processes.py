"""Whole processes: how long a command takes from start to exit, and how much memory a server holds. Linux only."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.datasets import load_sets
from benchmarks.report import BIN, in_turns, options, percentiles, print_machine, run, seconds, table
from benchmarks.scale import brain_of, questions
from fleetbrain import Brain
from tests.helpers import serving

_RECORDS = 269
_QUERY = "automatic retrieval of documents"
_NEAR_MISS = "automatic retrieval of documents in 2031"
"""After a `found`, the hook lets the same search through without asking, which would flatter it."""
_SERVED = 1_000


def main() -> None:
    given = options(__doc__).parse_args()
    small, large = (brain_of(size, given.data, given.work) for size in (10_000, 100_000))
    records = _record_index(given.data, given.work)
    print_machine()
    search_tool = [BIN / "search-tool", "search", records, _QUERY, "--json"]
    search = [BIN / "fleetbrain", "search", _QUERY, "--json", "--brain"]
    rows = [
        _against(f"`search-tool search`, {_RECORDS} records", search_tool, "pass", rounds=51),
        _against("`fleetbrain search`, 10,000 chunks", [*search, small], "import fastembed", rounds=11),
        _against("`fleetbrain search`, 100,000 chunks", [*search, large], "import fastembed", rounds=5),
    ]
    with serving(small) as server:
        event = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch", "tool_input": {"query": _NEAR_MISS}}
        hook = [BIN / "fleetbrain", "hook", "--brain", server.url]
        rows.append(_against("`fleetbrain hook`, a server with 10,000 chunks", hook, "pass", 51, json.dumps(event)))
    table(["command", "ms", "peer", "ms", "ratio"], rows)
    asked = questions(given.data)[:_SERVED]
    loads = [["10,000", *_load(small, asked)], ["100,000", *_load(large, asked)]]
    table(["`fleetbrain serve`, chunks", "p50 ms over HTTP, with the query's embedding", "p95 ms", "peak MB"], loads)


def _record_index(data: Path, work: Path) -> Path:
    documents = next(iter(load_sets(data).values()))[0].documents[:_RECORDS]
    source, index = work / "records.jsonl", work / "records.db"
    source.write_text("".join(json.dumps(each) + "\n" for each in documents), "utf-8")
    run([BIN / "search-tool", "index-jsonl", source, index])
    return index


def _against(name: str, command: Sequence[object], peer: str, rounds: int, stdin: str = "") -> list[str]:
    ours, theirs = in_turns([command, [sys.executable, "-c", peer]], rounds, stdin)
    return [name, f"{ours * 1000:.0f}", f'`python -c "{peer}"`', f"{theirs * 1000:.0f}", f"**{ours / theirs:.2f}**"]


def _load(path: Path, asked: Sequence[str]) -> list[str]:
    with serving(path) as server, Brain.open(server.url) as brain:
        times = [seconds(brain.search_brain, text) for text in asked]
        kibibytes = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])
    return [*(f"{each:.1f}" for each in percentiles(times)), f"**{kibibytes * 1024 / 1e6:.0f}**"]


if __name__ == "__main__":
    main()
