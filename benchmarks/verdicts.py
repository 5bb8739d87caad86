"""How often `search_first` is right, beside a plain similarity threshold, which is what semantic caches use."""

import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.brains import CALLER, CachedEmbedder, index_path, open_services
from benchmarks.questions import HELD_OUT, KNOWN, OWN_SETS, PASTED, Question, set_folders, store_set
from benchmarks.report import options, table
from fleetbrain import Brain
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import CandidateQuery
from fleetbrain.services import Services
from fleetbrain.wiring import open_services as open_plainly

FIGURES = ("near misses found", "precision", "known found", "pasted found", "shown", "off-topic missing")
CACHE_COSINE = 0.8


class Outcome(NamedTuple):
    question: Question
    found: bool
    results: list[str]

    @property
    def right(self) -> bool:
        return self.found and self.results[0] == self.question.answer


def main() -> None:
    parser = options(__doc__, data=None)
    parser.add_argument("data", type=Path, nargs="?", help="a set, or a folder of sets [default: our held-out ones]")
    parser.add_argument("--among", type=Path, help="a folder of notes to index beside each set")
    given = parser.parse_args()
    embedder, rows = CachedEmbedder(given.work), []
    with tempfile.TemporaryDirectory() as scratch:
        with closing(open_services(start := Path(scratch, "start"), embedder)) as services:
            if given.among:
                index_path(services, given.among)
        for number, folder in enumerate(set_folders(given.data) if given.data else [OWN_SETS / it for it in HELD_OUT]):
            path = shutil.copy(start, Path(scratch, f"{number}.db"))
            with closing(open_services(path, embedder)) as services:
                questions = store_set(services, folder)
            with closing(open_plainly(str(path))) as services:  # No vector is cached here, so the times are real.
                for name, ask in (("fleetbrain", by_verdict), (f"cosine of {CACHE_COSINE}", by_similarity)):
                    ask(services, questions[0])
                    started = time.process_time()
                    outcomes = [ask(services, question) for question in questions]
                    spent = (time.process_time() - started) / len(questions)
                    shown = ("" if share is None else f"{share:.0%}" for share in figures(outcomes).values())
                    rows.append([folder.name, name, *shown, f"{spent * 1_000:.0f}"])
    table(["set", "judged by", *FIGURES, "CPU ms"], rows)


def by_verdict(services: Services, question: Question) -> Outcome:
    verdict = Brain(services, CALLER).search_first(question.text, claim=False)
    return Outcome(question, verdict.verdict == "found", [hit.entry_id for hit in verdict.results])


def by_similarity(services: Services, question: Question) -> Outcome:
    """The nearest stored question or passage, if it is near enough. A cache shows nothing else."""
    embedder = services.indexer.embedder()
    wanted = CandidateQuery(Filters(), 1, vector=embedder.embed_query(question.text), model=embedder.name)
    nearest = services.index.candidates(wanted)
    found = bool(nearest.cosine.max() >= CACHE_COSINE)
    return Outcome(question, found, [nearest.entry_ids[nearest.cosine.argmax()]] if found else [])


def figures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """None where the set has no such question."""
    groups = (
        [each.found for each in outcomes if each.question.near_miss],
        [each.right for each in outcomes if each.found],
        [each.right for each in outcomes if each.question.kind in KNOWN],
        [each.right for each in outcomes if each.question.kind in PASTED],
        [each.question.answer in each.results for each in outcomes if each.question.answer],
        [not each.results for each in outcomes if each.question.kind == "off-topic"],
    )
    return {name: sum(group) / len(group) if group else None for name, group in zip(FIGURES, groups, strict=True)}


if __name__ == "__main__":
    main()
