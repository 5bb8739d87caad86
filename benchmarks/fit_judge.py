"""Fits the judge's weights to our labelled sets, and writes them to `retrieval/judge/weights.json`."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from benchmarks.brains import CachedEmbedder, open_services
from benchmarks.questions import HELD_OUT, OWN_SETS, Question, set_folders, store_set, store_without_questions
from benchmarks.report import options, table
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Floats
from fleetbrain.retrieval.judge import rules
from fleetbrain.retrieval.judge.cases import cases
from fleetbrain.retrieval.judge.rewording import rewording_evidence
from fleetbrain.retrieval.judge.rules import Evidence, Rule, Signals
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.pasted import is_pasted, telling_part
from fleetbrain.search.assess import THRESHOLD, loaded_for
from fleetbrain.search.questions import kept_part, question_key
from fleetbrain.search.search import search
from fleetbrain.services import Services

WEIGHTS = Path(rules.__file__).with_name("weights.json")
NEAR_MISSES_LET_THROUGH = {"fact": 0.045, "paste": 0.12, "lookup": 0.2, "prose": 0.28, "rewording": 0.05}
"""Each rule's line is drawn where this share of near misses passes it, on sets that the weights have not seen."""

OF_LONG_TEXT = {"lookup", "prose"}
"""These share their weights, for which neither has enough examples alone."""

PENALTY = 1.5
"""On the square of each weight. It keeps a rare signal from getting a large weight by chance."""


class Example(NamedTuple):
    """A question and one entry, with the evidence for each statement that might answer."""

    question: Question
    answers: bool
    evidence: list[Evidence]

    @property
    def rule(self) -> str:
        return self.evidence[0].rule


def main() -> None:
    embedder = CachedEmbedder(options(__doc__, data=None).parse_args().work)
    by_set: dict[str, list[Example]] = defaultdict(list)
    folders = [folder for folder in set_folders(OWN_SETS) if folder.name not in HELD_OUT]
    for folder, store in product(folders, (store_set, store_without_questions)):
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(open_services(Path(scratch, "db"), embedder)) as services,
        ):
            by_set[folder.name] += examples(services, store(services, folder))
    fitted = {name: with_line(name, by_set) for name in NEAR_MISSES_LET_THROUGH}
    WEIGHTS.write_text(json.dumps({name: rule._asdict() for name, rule in fitted.items()}, indent=1) + "\n")
    table(["rule", "line"], [[name, rule.line] for name, rule in fitted.items()])


def examples(services: Services, questions: Sequence[Question]) -> Iterator[Example]:
    embedder = services.indexer.judge_embedder()
    wordings = defaultdict(list)
    for question in questions:
        if question.kind in ("same", "reworded"):
            wordings[question.answer].append(question.text)
    for question in questions:
        kept = kept_part(question.text)
        text = telling_part(kept)
        matches = search(services, text, Filters(), loaded_for(kept), threshold=THRESHOLD, literal=True).matches
        evidence = defaultdict(list)
        for case in cases(embedder, text, matches, pasted=is_pasted(kept)):
            evidence[case.rank, case.evidence.rule].append(case.evidence)
        for (rank, _), each in evidence.items():
            yield Example(question, matches[rank].entry.entry_id == question.answer, each)
        # Two questions that one short fact answers are taken to ask the same.
        if matches and len((entry := matches[0].entry).content) <= FACT_CHARS and not is_pasted(kept):
            for other in dict.fromkeys([*entry.questions, *wordings[entry.entry_id]]):
                if question_key(other) != question_key(kept) and question.kind != "no-shared-word":
                    yield Example(
                        question, entry.entry_id == question.answer, [rewording_evidence(embedder, kept, other)]
                    )


def with_line(name: str, by_set: Mapping[str, list[Example]]) -> Rule:
    def fitted_without(unseen: str | None) -> Rule:
        pooled = OF_LONG_TEXT if name in OF_LONG_TEXT else {name}
        return fit([each for other in by_set if other != unseen for each in by_set[other] if each.rule in pooled])

    margins: dict[Question, float] = defaultdict(lambda: -np.inf)
    for unseen, its_examples in by_set.items():
        if near_misses := [each for each in its_examples if each.rule == name and each.question.near_miss]:
            rule = fitted_without(unseen)
            for question, _, evidence in near_misses:
                # What passes or fails whatever the weights say is no guide to the line.
                weighed = (rule.margin(each._replace(complete=False)) for each in evidence if not each.ruled_out)
                margins[question] = max([margins[question], -50.0, *weighed])
    line = np.quantile(list(margins.values()), 1 - NEAR_MISSES_LET_THROUGH[name])
    return fitted_without(None)._replace(line=round(float(line), 2))


def fit(examples: Sequence[Example]) -> Rule:
    """Logistic regression on `Rule.margin`. An example is as good as its best statement, taken softly."""
    open_to_doubt = (it._replace(evidence=[each for each in it.evidence if not each.ruled_out]) for it in examples)
    examples = [example for example in open_to_doubt if example.evidence]
    evidence = [each for example in examples for each in example.evidence]
    names, signals = _matrix([each.signals for each in evidence])
    doubt_names, doubt_signals = _matrix([lack.signals for each in evidence for lack in each.lacks])
    example_of = np.repeat(np.arange(len(examples)), [len(example.evidence) for example in examples])
    statement_of = np.repeat(np.arange(len(evidence)), [len(each.lacks) for each in evidence])
    answers = np.array([example.answers for example in examples])
    penalised = np.array([name != "bias" for name in (*names, *doubt_names)])

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        raw_doubts = doubt_signals @ weights[len(names) :]
        doubts = np.logaddexp(0, raw_doubts)
        doubt = np.sqrt(np.bincount(statement_of, doubts**2, len(evidence)) + 1e-6)
        strength = np.exp(2 * np.clip(signals @ weights[: len(names)] - doubt, -40, 40))
        total = np.bincount(example_of, strength)
        log_odds = np.log(total) / 2
        loss = (np.logaddexp(0, log_odds) - answers * log_odds).sum() + PENALTY / 2 * (weights[penalised] ** 2).sum()
        by_statement = (special.expit(log_odds) - answers)[example_of] * strength / total[example_of]
        by_lack = -(by_statement / doubt)[statement_of] * doubts * special.expit(raw_doubts)
        return loss, np.concatenate([by_statement @ signals, by_lack @ doubt_signals]) + PENALTY * weights * penalised

    found = (
        optimize.minimize(loss_and_gradient, np.zeros(len(penalised)), jac=True, method="L-BFGS-B").x.round(2).tolist()
    )
    return Rule(dict(zip(names, found, strict=False)), dict(zip(doubt_names, found[len(names) :], strict=True)), 0.0)


def _matrix(rows: Sequence[Signals]) -> tuple[list[str], Floats]:
    names = sorted({name for row in rows for name, value in row.items() if value})
    return ["bias", *names], np.array([[1, *(row.get(name, 0) for name in names)] for row in rows], float)


if __name__ == "__main__":
    main()
