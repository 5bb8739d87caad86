"""What each weight of the fusion is worth, and whether weights chosen on some questions hold on others."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.brains import CALLER, CachedEmbedder, labelled_brain
from benchmarks.datasets import Corpus, load_sets
from benchmarks.metrics import DEPTH, mean, ndcg
from benchmarks.report import options, table
from fleetbrain import Brain
from fleetbrain.core.ports import Floats
from fleetbrain.retrieval import fusion
from fleetbrain.retrieval.ranking import rank
from fleetbrain.search import retrieve

WEIGHTS = {name: value for name, value in vars(fusion).items() if name.endswith("_WEIGHT")}
FACTORS = (0, 0.5, 1, 1.5)

Case = tuple[tuple[object, ...], dict[str, int]]
"""The arguments that `rank` got for a question, and the grades by entry id."""
Results = dict[str, Floats]
"""By set, the nDCG of each question."""


def main() -> None:
    given = options(__doc__).parse_args()
    sets = {
        name: [case for corpus in corpora for case in _cases(corpus, given.work)]
        for name, corpora in load_sets(given.data).items()
    }

    def results(weights: Mapping[str, float]) -> Results:
        with mock.patch.multiple(fusion, **weights):
            return {name: np.array([_ndcg(case) for case in cases]) for name, cases in sets.items()}

    swept = {(name, factor): results({name: WEIGHTS[name] * factor}) for name in WEIGHTS for factor in FACTORS}
    rows = [[f"`{name}`", f"{WEIGHTS[name]:.2f}", *(_mean(swept[name, by]) for by in FACTORS)] for name in WEIGHTS]
    table(["mean nDCG@10", "default", *(f"× {factor}" for factor in FACTORS)], rows)

    def chosen(merit: Callable[[Results], float]) -> Results:
        best = {name: max(FACTORS, key=lambda factor: merit(swept[name, factor])) for name in WEIGHTS}
        return results({name: WEIGHTS[name] * factor for name, factor in best.items()})

    def without(held_out: str) -> Callable[[Results], float]:
        return lambda found: _mean({name: each for name, each in found.items() if name != held_out})

    def half(first: int) -> Callable[[Results], float]:
        return lambda found: _mean({name: each[first::2] for name, each in found.items()})

    by_set = mean(chosen(without(name))[name].mean() for name in sets)
    by_half = mean(half(1 - first)(chosen(half(first))) for first in (0, 1))
    table(
        ["factors chosen on", "mean nDCG@10 on the rest"],
        [["all sets but one", by_set], ["half of the questions", by_half]],
    )


def _cases(corpus: Corpus, work: Path) -> list[Case]:
    with closing(labelled_brain(corpus, CachedEmbedder(work), work)) as services:
        brain, grades = Brain(services, CALLER), []
        with mock.patch.object(retrieve, "rank", wraps=rank) as ranking:
            for text, relevant in corpus.questions:
                brain.search_brain(text, threshold=0, limit=1)
                entries = (brain.get_entry(collection=corpus.name, id=name) for name in relevant)
                grades.append({entry.entry_id: relevant[entry.id] for entry in entries})
    return [(call.args, relevant) for call, relevant in zip(ranking.call_args_list, grades, strict=True)]


def _ndcg(case: Case) -> float:
    arguments, relevant = case
    return ndcg([each.entry_id for each in rank(*arguments)[:DEPTH]], relevant)


def _mean(results: Results) -> float:
    return mean(each.mean() for each in results.values())


if __name__ == "__main__":
    main()
