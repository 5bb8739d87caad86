"""Indexing and whole-graph reports on generated vaults, each as a whole `fleetbrain` process."""

import random
import re
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.brains import index_path, open_services
from benchmarks.datasets import load_sets
from benchmarks.report import BIN, in_turns, options, peak_megabytes, print_machine, run, seconds, table
from benchmarks.scale import Replay
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Floats
from fleetbrain.graph.connections import MOST_NOTES, MOST_NOTES_FOR_BRIDGES

_NOTES = 10_000
_MOST_LINKS = 8
_NOTES_IN_A_FOLDER = 100


def main() -> None:
    given = options(__doc__).parse_args()
    print_machine()
    texts = [text for parts in load_sets(given.data).values() for part in parts for text in part.texts]
    sentences = [each for text in texts for each in re.split(r"(?<=[.?!]) ", text) if 40 < len(each) < 200]
    small, large, largest = (given.work / f"vault-{size}" for size in (_NOTES // 10, _NOTES, MOST_NOTES))
    few, many = _index(write_vault(small, _NOTES // 10, sentences)), _index(write_vault(large, _NOTES, sentences))
    header = [f"`index`, {_NOTES // 10:,} notes", f"{_NOTES:,} notes", "ratio"]
    table(header, [[f"{few:.1f} s", f"{many:.1f} s", f"**{many / few:.1f}**"]])
    _report(_NOTES, large.with_suffix(".db"))
    _report(MOST_NOTES, brain_at_the_cap(largest, sentences))


class _Unnamed(Replay):
    def embed(self, texts: Sequence[str]) -> Floats:
        return super().embed([re.sub(r"(\[\[)?\bn\d+(\]\])?", "", text).strip() for text in texts])


def brain_at_the_cap(vault: Path, sentences: list[str]) -> Path:
    """Its indexing is not timed, so five notes share each text and its vector. That makes for many semantic edges."""
    with closing(open_services(brain := vault.with_suffix(".db"), _Unnamed(vault.parent))) as services:
        if services.index.counts(Filters()).chunks < MOST_NOTES:
            index_path(services, write_vault(vault, MOST_NOTES, sentences[: MOST_NOTES // 5]))
    return brain


def write_vault(folder: Path, size: int, sentences: list[str]) -> Path:
    """Each note is two sentences and some links. Half of the links stay near, and half favour hubs."""
    shutil.rmtree(folder, ignore_errors=True)
    chance = random.Random(0)
    sentences = sentences[: 2 * MOST_NOTES]
    for number in range(size):
        near = [(number + chance.randint(-50, 50)) % size for _ in range(chance.randint(0, _MOST_LINKS // 2))]
        hubs = [int(size * chance.random() ** 3) for _ in range(chance.randint(0, _MOST_LINKS // 2))]
        at = number * len(sentences) // size
        text = " ".join(sentences[at : at + 2])
        path = folder / str(number // _NOTES_IN_A_FOLDER) / f"n{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n\n{' '.join(f'[[n{target}]]' for target in near + hubs)}\n", "utf-8")
    return folder


def _index(vault: Path) -> float:
    brain = vault.with_suffix(".db")
    for stale in brain.parent.glob(f"{brain.name}*"):
        stale.unlink()
    return seconds(run, [BIN / "fleetbrain", "index", vault, "--brain", brain])


def _report(size: int, brain: Path) -> None:
    names = ["search retrieval of documents", "connections n1", "connections --hubs"]
    if size <= MOST_NOTES_FOR_BRIDGES:
        names.append("connections --bridges")
    commands = [[BIN / "fleetbrain", *name.split(), "--brain", brain] for name in names]
    times = in_turns(commands, rounds=3 if size == _NOTES else 1)
    rows = [
        [f"`{name}`", f"{time:.1f}", f"{time / times[0]:.1f}", f"{peak_megabytes(command):.0f}"]
        for name, command, time in zip(names, commands, times, strict=True)
    ]
    table([f"{size:,} notes", "seconds", "times a search", "peak MB"], rows)


if __name__ == "__main__":
    main()
