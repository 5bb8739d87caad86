"""On a real vault: first indexing against the bare model, what one edit costs, and the size of a reply."""

import os
import random
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest import mock

from fastembed import TextEmbedding

from benchmarks.brains import CALLER, index_path, open_services
from benchmarks.report import options, print_machine, seconds, table
from fleetbrain import Brain, environment
from fleetbrain.core.entry import Entry
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Embedder
from fleetbrain.indexing.chunking import passages
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services

_TRIAL_TEXTS = 128
_BATCHES = (1, 4, 16, 64)
_EDITS = 20


def main() -> None:
    given = options(__doc__, data="a folder of Markdown notes").parse_args()
    embedder = load_embedder(DEFAULT_MODEL, environment.model_cache())
    embedder.embed_query("Loading the model is timed on neither side.")
    print_machine()
    with tempfile.TemporaryDirectory(dir=given.work) as scratch:
        vault = Path(shutil.copytree(given.data, Path(scratch) / "notes", copy_function=shutil.copyfile))
        with closing(open_services(Path(scratch) / "brain.db", embedder)) as services:
            ours = seconds(index_path, services, vault)
            entries = sorted(
                services.ledger.get_many(list(services.index.versions())), key=lambda each: -len(each.content)
            )
            texts = [passage.text for entry in entries for passage in passages(entry, embedder)]
            setting, bare = _bare_model(texts)
            rows = [["fleetbrain", f"{ours:.1f}"], [f"the bare model, {setting}", f"{bare:.1f}"]]
            table(
                [f"{len(entries)} notes, {len(texts)} chunks", "seconds"], [*rows, ["ratio", f"**{ours / bare:.2f}**"]]
            )
            _replies(Brain(services, CALLER), entries)
            _edits(services, embedder, vault, entries[:_EDITS])


def _bare_model(texts: Sequence[str]) -> tuple[str, float]:
    """fastembed alone, with the texts sorted by length so that it pads little. A trial picks the batch sizes."""
    cache, cores = str(environment.model_cache()), os.cpu_count() or 1
    models = {threads: TextEmbedding(DEFAULT_MODEL, cache, threads) for threads in {1, cores}}

    def time(some: Sequence[str], threads: int, batch: int) -> float:
        model, ordered = models[threads], sorted(some, key=len)
        batches = [ordered[at : at + batch] for at in range(0, len(ordered), batch)]
        with ThreadPoolExecutor(cores // threads) as workers:
            return seconds(lambda: list(workers.map(lambda each: list(model.embed(each)), batches)))

    trial = random.Random(0).sample(list(texts), min(_TRIAL_TEXTS, len(texts)))
    finalists = [(threads, min(_BATCHES, key=partial(time, trial, threads))) for threads in models]
    best, threads, batch = min((time(texts, *setting), *setting) for setting in finalists)
    return f"{cores // threads} × {threads} threads, batches of {batch}", best


def _replies(brain: Brain, entries: Sequence[Entry]) -> None:
    replies = (brain.search_brain(f"what is {entry.title}", threshold=0) for entry in entries)
    sizes = [len(dump_json([hit.model_dump() for hit in hits]).encode()) / 1_000 for hits in replies if len(hits) == 10]
    table(
        ["JSON for ten hits", "median", "largest"], [["KB", f"**{statistics.median(sizes):.1f}**", f"{max(sizes):.1f}"]]
    )


def _edits(services: Services, embedder: Embedder, vault: Path, longest: Sequence[Entry]) -> None:
    """A sentence is added to the middle paragraph of each note."""
    for entry in longest:
        path = vault / str(entry.id)
        paragraphs = path.read_text("utf-8").split("\n\n")
        paragraphs[len(paragraphs) // 2] += " This sentence was added later, and says nothing new."
        path.write_text("\n\n".join(paragraphs), "utf-8")
    with mock.patch.object(embedder, "embed", wraps=embedder.embed) as embed:
        index_path(services, vault)
    embedded = sum(len(call.args[0]) for call in embed.call_args_list)
    chunks = sum(len(passages(entry, embedder)) for entry in longest)
    table(["notes with one paragraph edited", "their chunks", "chunks embedded"], [[len(longest), chunks, embedded]])


if __name__ == "__main__":
    main()
