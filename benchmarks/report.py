"""What every benchmark shares: its options, its clocks, and its output as Markdown."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from fleetbrain.core.ports import Floats

BIN = Path(sys.executable).parent


def options(description: str | None, data: str | None = "a folder of sets in BEIR layout") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help=data)
    parser.add_argument(
        "--work", type=_folder, default="build/benchmarks", help="where vectors and brains are kept between runs"
    )
    return parser


def _folder(name: str) -> Path:
    Path(name).mkdir(parents=True, exist_ok=True)
    return Path(name).resolve()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)


def print_machine() -> None:
    load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}{load}\n", flush=True)


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def percentiles(times: Sequence[float]) -> Floats:
    """p50 and p95, in milliseconds."""
    return np.percentile(times, [50, 95]) * 1_000


def run(command: Sequence[object], stdin: str = "") -> str:
    """One whole process, which must succeed."""
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed: {done.stderr}")
    return done.stdout


def in_turns(commands: Sequence[Sequence[object]], rounds: int, stdin: str = "") -> list[float]:
    """The median seconds of each command. They take turns, so that a busy moment hits them alike."""
    times = [[seconds(run, command, stdin) for command in commands] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def peak_megabytes(command: Sequence[object]) -> float:
    """Through a small parent, because on Linux a child's peak starts at its parent's size."""
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(run([sys.executable, "-c", parent, *command])) * (1 if sys.platform == "darwin" else 1024) / 1e6
