"""Ranking and saying "nothing" on labelled sets, all through the public tools."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock

from benchmarks.brains import CALLER, CachedEmbedder, labelled_brain
from benchmarks.datasets import Corpus, Question, load_sets
from benchmarks.metrics import auroc, mean, ndcg
from benchmarks.peers import Baselines
from benchmarks.plot import draw
from benchmarks.report import options, table
from fleetbrain import Brain
from fleetbrain.core.ports import CandidateQuery, Candidates, Embedder
from fleetbrain.retrieval.candidates import without
from fleetbrain.retrieval.embedding import DEFAULT_MODEL
from fleetbrain.services import Services

MODES = ("hybrid", "keyword", "semantic")


@dataclass
class Tally:
    """One set's measurements, one for each question."""

    ranking: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    silence: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    top_scores: list[float] = field(default_factory=list)
    foreign_scores: list[float] = field(default_factory=list)
    near_miss_scores: list[float] = field(default_factory=list)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--only", nargs="+", metavar="SET", help="index only these; the rest still lend questions")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    given = parser.parse_args()
    embedder, sets = CachedEmbedder(given.work, given.model), load_sets(given.data)
    folder = given.work if given.model == DEFAULT_MODEL else given.work / given.model.replace("/", "-")
    folder.mkdir(exist_ok=True)
    tallies = {name: Tally() for name in given.only or sets}
    for name, tally in tallies.items():
        foreign = [each.text for other in sets if other != name for part in sets[other] for each in part.questions]
        for at, corpus in enumerate(sets[name]):
            measure_peers(corpus, embedder, tally)
            measure(corpus, foreign[at :: len(sets[name])], embedder, folder, tally)
    show(tallies)
    if given.plot:
        plot(tallies, given.plot)


def measure_peers(corpus: Corpus, embedder: Embedder, tally: Tally) -> None:
    peers = Baselines(corpus, embedder)
    for name, search in (("BM25", peers.keyword), ("vectors", peers.vectors), ("rank fusion", peers.fused)):
        tally.ranking[name] += [ndcg(search(text), relevant) for text, relevant in corpus.questions]


def measure(corpus: Corpus, foreign: Sequence[str], embedder: Embedder, folder: Path, tally: Tally) -> None:
    with closing(labelled_brain(corpus, embedder, folder)) as services:
        brain = Brain(services, CALLER)
        for question in corpus.questions:
            _ask(brain, question, tally)
            entries = [brain.get_entry(collection=corpus.name, id=name).entry_id for name in question.relevant]
            with _without(services, entries):
                tally.near_miss_scores.append(_top_score(brain, question.text))
        for text in foreign:
            for mode in MODES:
                empty = not brain.search_brain(text, mode=mode, limit=1)
                tally.silence[f"`{mode}`: other sets' questions with `[]`"].append(empty)
            tally.foreign_scores.append(_top_score(brain, text))


def _ask(brain: Brain, question: Question, tally: Tally) -> None:
    text, relevant = question
    for mode in MODES:
        every, passing = brain.search_brain(text, mode=mode, threshold=0), brain.search_brain(text, mode=mode)
        tally.ranking[f"`{mode}`, threshold 0"].append(ndcg([hit.id for hit in every], relevant))
        tally.ranking[f"`{mode}`, default threshold"].append(ndcg([hit.id for hit in passing], relevant))
        tally.silence[f"`{mode}`: own questions with a hit"].append(bool(passing))
    tally.top_scores.append(_top_score(brain, text))


def _top_score(brain: Brain, text: str) -> float:
    return max((hit.score for hit in brain.search_brain(text, threshold=0, limit=1)), default=0)


@contextmanager
def _without(services: Services, entry_ids: Sequence[str]) -> Iterator[None]:
    """The index as if these entries had never been stored."""
    fetch = services.index.candidates

    def candidates(wanted: CandidateQuery) -> Candidates:
        fetched = fetch(wanted)
        rest = without(fetched, entry_ids)
        return replace(
            rest, frequencies=(fetched.frequencies - fetched.held.sum(axis=1) + rest.held.sum(axis=1)).tolist()
        )

    with mock.patch.object(services.index, "candidates", candidates):
        yield


def show(tallies: dict[str, Tally]) -> None:
    first = next(iter(tallies.values()))

    def row(name: str, figure: Callable[[Tally, str], float], form: str) -> list[str]:
        figures = [figure(tally, name) for tally in tallies.values()]
        return [name, *(format(each, form) for each in (*figures, mean(figures)))]

    ranking = [row(name, lambda tally, name: mean(tally.ranking[name]), ".3f") for name in first.ranking]
    table(["nDCG@10", *tallies, "mean"], ranking)
    silence = [row(name, lambda tally, name: mean(tally.silence[name]), ".1%") for name in sorted(first.silence)]
    near = row("near-miss AUROC of the top score", lambda it, _: auroc(it.top_scores, it.near_miss_scores), ".3f")
    table(["at the default threshold", *tallies, "mean"], [*silence, near])


def plot(tallies: dict[str, Tally], path: Path) -> None:
    engines = {name: name for name in ("BM25", "vectors", "rank fusion")} | {"fleetbrain": "`hybrid`, threshold 0"}
    figures = {engine: {name: mean(it.ranking[row]) for name, it in tallies.items()} for engine, row in engines.items()}
    own = [score for tally in tallies.values() for score in tally.top_scores]
    foreign = [score for tally in tallies.values() for score in tally.foreign_scores]
    draw(path, {engine: each | {"mean": mean(each.values())} for engine, each in figures.items()}, own, foreign)


if __name__ == "__main__":
    main()
