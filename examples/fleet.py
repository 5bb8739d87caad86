"""Agents ask a stream of repeated, reworded and near-miss questions while facts change, and give feedback.

`python examples/fleet.py` counts web searches and wrong answers without a brain, with a plain similarity cache, and
with fleetbrain. The "web" is a labelled set in this repository, so it needs no network and no API key.
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fleetbrain import Brain, brain_first, environment
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder  # Internal: the cache gets the same model.

SETS = Path(__file__).parent.parent / "benchmarks" / "verdict_sets"
AGENTS = ["planner", "coder", "reviewer", "tester"]
NOTICED = 0.8
"""How often an agent finds out whether an answer that it has acted on was right."""
CHANGE_EVERY = 50
CACHE_COSINE = 0.8


class Web:
    """It knows the present answer to every question. A near miss has one of its own."""

    def __init__(self, folder: Path) -> None:
        fragments, questions = (
            [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]
            for name in ("fragments.jsonl", "questions.jsonl")
        )
        self.facts = {each["id"]: each["content"] for each in fragments}
        self.fact_of = {each["question"]: each["id"] for each in fragments if "question" in each}
        for number, each in enumerate(questions):
            if each["answer"] or each["kind"].startswith("near-"):
                self.fact_of[each["q"]] = each["answer"] or each["q"]
                self.facts.setdefault(self.fact_of[each["q"]], f"It is {1_000 + number}.")
        self.searches = 0

    def search(self, question: str) -> str:
        self.searches += 1
        return self.facts[self.fact_of[question]]

    def change_a_fact(self, chance: random.Random) -> None:
        """The last number of one goes up."""
        name = chance.choice([name for name, text in self.facts.items() if re.search(r"\d", text)])
        self.facts[name] = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), self.facts[name])


class Reply(NamedTuple):
    text: str
    tell: Callable[[str], object] | None
    """Takes the outcome. None for an answer that is fresh from the web."""


Ask = Callable[[int, str], Reply]


def without_a_brain(web: Web, _: ExitStack) -> Ask:
    return lambda agent, question: Reply(web.search(question), None)


def with_a_cache(web: Web, _: ExitStack, *, forgets: bool = False) -> Ask:
    """The answer to the nearest earlier question, if that is near enough. It may drop one that was reported."""
    model, answers = load_embedder(DEFAULT_MODEL, environment.model_cache()), {}
    vectors = {question: model.embed_query(question) for question in web.fact_of}

    def ask(agent: int, question: str) -> Reply:
        nearest = max(answers, key=lambda other: np.dot(vectors[other], vectors[question]), default=None)
        if nearest is None or np.dot(vectors[nearest], vectors[question]) < CACHE_COSINE:
            answers[question] = web.search(question)
            return Reply(answers[question], None)
        return Reply(answers[nearest], lambda outcome: forgets and outcome != "helped" and answers.pop(nearest))

    return ask


def with_fleetbrain(web: Web, stack: ExitStack) -> Ask:
    path, brains = Path(stack.enter_context(tempfile.TemporaryDirectory()), "brain.db"), []
    for name in AGENTS:
        os.environ["FLEETBRAIN_AGENT"] = name  # Real agents are processes of their own, or have a key each.
        brains.append(stack.enter_context(Brain.open(path)))
    searches = [brain_first(brain, web.search, wait=0) for brain in brains]  # This is all that an agent needs.

    def ask(agent: int, question: str) -> Reply:
        answer = searches[agent](question)

        def tell(outcome: str) -> None:
            brains[agent].give_feedback(answer.entry_id, outcome, query=question)

        return Reply(answer.text, tell if answer.source == "brain" else None)

    return ask


def run(folder: Path, questions: int, seed: int, memory: Callable[[Web, ExitStack], Ask]) -> Counter[str]:
    """Every memory meets the same questions, changes and luck."""
    web, chance, counts = Web(folder), random.Random(seed), Counter[str]()
    wordings, once_true = chance.sample(list(web.fact_of), len(web.fact_of)), set()
    with ExitStack() as stack:
        ask = memory(web, stack)
        # Some questions come much more often than others.
        stream = chance.choices(wordings, [1 / (rank + 20) for rank in range(len(wordings))], k=questions)
        for turn, question in enumerate(stream, 1):
            if turn % CHANGE_EVERY == 0:
                web.change_a_fact(chance)
            fact, noticed = web.fact_of[question], chance.random() < NOTICED
            once_true.add((fact, web.facts[fact]))
            text, tell = ask(turn % len(AGENTS), question)
            outcome = (
                "helped" if text == web.facts[fact] else "outdated" if (fact, text) in once_true else "not_an_answer"
            )
            if tell:
                counts[outcome] += 1
                if noticed:
                    tell(outcome)
    return counts + Counter(searches=web.searches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path, default=SETS / "campus", help="a folder of labelled questions")
    parser.add_argument("--questions", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    memories = {
        "no brain": without_a_brain,
        "a similarity cache": with_a_cache,
        "the same, dropping what is reported": lambda web, stack: with_a_cache(web, stack, forgets=True),
        "fleetbrain": with_fleetbrain,
    }
    print(f"{given.questions:,} questions{'web searches':>37}{'saved, and right':>19}   wrong   of which outdated")
    for name, memory in memories.items():
        counts = run(given.set, given.questions, given.seed, memory)
        wrong = counts["outdated"] + counts["not_an_answer"]
        print(f"{name:<40}{counts['searches']:>12}{counts['helped']:>19}{wrong:>8}{counts['outdated']:>20}", flush=True)


if __name__ == "__main__":
    main()
