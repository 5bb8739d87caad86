"""Writers and readers on one new file, killed at random moments. Every acknowledged write must be there, once.

python -m benchmarks.durability [--writes 5000] [--kills 200] [--seed 1]
"""

import argparse
import itertools
import multiprocessing
import os
import random
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fleetbrain import Brain, NotFound
from fleetbrain.admin.check import check
from fleetbrain.wiring import open_services


@dataclass
class Outcome:
    acknowledged: int = 0
    kills: int = 0
    searches: int = 0
    lost: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    crashes: int = 0
    clean: bool = False


def write(path: Path, log: Path, name: str) -> None:
    """Ingests, and every third time appends to an entry that all writers share. A token is logged once it is stored."""
    with Brain.open(path) as brain, log.open("ab", buffering=0) as acknowledged:
        for number in itertools.count():
            token = f"{name}n{number}"
            if number % 3:
                brain.ingest_fragment(f"Fact {token}")
            else:
                shared = brain.ingest_fragment(f"Ledger {number % 50}").entry_id
                brain.update_entry(shared, append=token)
            acknowledged.write(f"{token}\n".encode())


def read(path: Path, log: Path, name: str) -> None:
    with Brain.open(path) as brain, log.with_suffix(".searches").open("ab", buffering=0) as searches:
        while True:
            with suppress(NotFound):  # Until the first writer has made the file.
                for hit in brain.search_brain("fact", threshold=0, limit=3):
                    if brain.get_entry(hit.entry_id).title != hit.title:
                        raise AssertionError(f"{name} read a hit that is not its entry")
                searches.write(b".")
            time.sleep(0.02)


def torture(folder: Path, *, writes: int, kills: int, seed: int, writers: int = 8, readers: int = 4) -> Outcome:
    path, log, chance, outcome = folder / "brain.db", folder / "acknowledged", random.Random(seed), Outcome()
    log.touch()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fastembed", "fleetbrain.brain", "fleetbrain.search.search_first", __name__])
    names = (f"p{number}" for number in itertools.count())

    def start(slot: int) -> multiprocessing.Process:
        process = context.Process(target=write if slot < writers else read, args=(path, log, next(names)))
        process.start()
        return process

    fleet = [start(slot) for slot in range(writers + readers)]
    try:
        while ((done := log.read_bytes().count(b"\n")) < writes or outcome.kills < kills) and not outcome.crashes:
            time.sleep(chance.uniform(0, 0.05))
            outcome.crashes += sum(not process.is_alive() for process in fleet)
            if outcome.kills < min(kills, 1 + done * kills // writes):  # Spread over the run, from its first moment.
                slot = chance.randrange(len(fleet))
                fleet[slot].kill()
                fleet[slot].join()
                fleet[slot] = start(slot)
                outcome.kills += 1
    finally:
        for process in fleet:
            process.kill()
            process.join()
    return audit(path, log, outcome)


def audit(path: Path, log: Path, outcome: Outcome) -> Outcome:
    tokens = log.read_text().split()
    with closing(open_services(str(path))) as services, closing(sqlite3.connect(path)) as db:
        stored = Counter(word for entry in services.ledger for word in entry.content.split() if word.startswith("p"))
        whole = all(len(list(services.ledger.past(entry))) == entry.version - 1 for entry in services.ledger)
        outcome.clean = whole and check(services).ok and db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    outcome.acknowledged, outcome.searches = len(tokens), log.with_suffix(".searches").stat().st_size
    outcome.lost = [token for token in tokens if token not in stored]
    outcome.repeated = [token for token, count in stored.items() if count > 1]
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"writes": 5_000, "kills": 200, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        outcome = torture(Path(folder), **vars(parser.parse_args()))
    print(f"{outcome} in {time.monotonic() - started:.0f} s on {os.cpu_count()} cores")
    raise SystemExit(bool(outcome.lost or outcome.repeated or outcome.crashes or not outcome.clean))


if __name__ == "__main__":
    main()
