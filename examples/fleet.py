"""Four agents work through a stream of repeated and reworded questions, first alone and then with one brain.

Run it with `python examples/fleet.py`. The "web" is a table in this file, so it needs no network and no API key.
"""

import os
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from fleetbrain import Brain, brain_first

AGENTS = ["planner", "coder", "reviewer", "tester"]
FACTS = {
    "PostgreSQL listens on TCP port 5432 unless it is configured otherwise.": [
        "What is the default port of PostgreSQL?",
        "Which port does PostgreSQL listen on by default?",
        "default postgresql port number",
    ],
    "Redis listens on TCP port 6379 unless it is configured otherwise.": [
        "What is the default port of Redis?",
        "Which port does Redis use by default?",
        "redis default port",
    ],
    "An AWS Lambda function can run for at most 15 minutes.": [
        "How long can an AWS Lambda function run?",
        "What is the maximum timeout of an AWS Lambda function?",
        "aws lambda maximum run time",
    ],
    "`git reset --soft HEAD~1` takes back the last commit and keeps its changes staged.": [
        "How do I undo the last git commit?",
        "How can I take back my most recent commit in git?",
        "undo last commit git",
    ],
    "HTTP status 429 means Too Many Requests: the client is being rate limited.": [
        "What does HTTP status 429 mean?",
        "What is the meaning of an HTTP 429 response?",
        "http 429 status code",
    ],
    "`python -m venv .venv` creates a virtual environment in the folder .venv.": [
        "How do I create a virtual environment in Python?",
        "How to make a Python virtual environment?",
        "create python virtual environment",
    ],
}
ANSWERS = {question: answer for answer, questions in FACTS.items() for question in questions}


class Web:
    """A slow search engine that counts its calls."""

    def __init__(self) -> None:
        self.searches: list[str] = []

    def search(self, question: str) -> str:
        self.searches.append(question)
        time.sleep(0.05)
        return ANSWERS[question]


def work(agents: list[Callable[[str], str]], stream: list[str]) -> int:
    """Deal the questions out to the agents, who run at the same time. Returns how many answers were wrong."""

    def run(number: int) -> int:
        return sum(agents[number](question) != ANSWERS[question] for question in stream[number :: len(agents)])

    with ThreadPoolExecutor(len(agents)) as pool:
        return sum(pool.map(run, range(len(agents))))


def agent_with(brain: Brain, web: Web) -> Callable[[str], str]:
    search = brain_first(brain, web.search)  # This line is all that an agent needs.
    return lambda question: search(question).text


def main() -> None:
    stream = random.Random(1).choices(list(ANSWERS), k=80)
    alone, shared = Web(), Web()
    work([alone.search] * len(AGENTS), stream)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        agents = []
        for name in AGENTS:
            os.environ["FLEETBRAIN_AGENT"] = name  # Real agents are processes of their own, or have a key each.
            agents.append(agent_with(stack.enter_context(Brain.open(Path(folder) / "brain.db")), shared))
        wrong = work(agents, stream)
    print(f"{len(AGENTS)} agents, {len(stream)} questions in {len(set(stream))} wordings, on {len(FACTS)} facts")
    print(f"web searches without a brain: {len(alone.searches):3}")
    print(f"web searches with the brain:  {len(shared.searches):3}")
    print(f"wrong answers:                {wrong:3}")


if __name__ == "__main__":
    main()
