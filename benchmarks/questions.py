"""Sets of labelled questions: a folder with `fragments.jsonl` and `questions.jsonl`. See verdict_sets/README.md."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.brains import CALLER
from fleetbrain import Brain
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.services import Services

OWN_SETS = Path(__file__).with_name("verdict_sets")
HELD_OUT = ("campus", "utility", "almanac2", "histories2")
"""Nothing is fitted to these."""

PASTED = ("pasted-error", "command")
KNOWN = ("same", "reworded", *PASTED)


class Question(NamedTuple):
    text: str
    kind: str
    answer: str | None
    """An entry id."""

    @property
    def near_miss(self) -> bool:
        return self.kind.startswith("near-")


def set_folders(folder: Path) -> list[Path]:
    if not (found := sorted(path.parent for path in folder.rglob("questions.jsonl"))):
        raise SystemExit(f"there is no questions.jsonl in or below {folder}")
    return found


def store_set(services: Services, folder: Path) -> list[Question]:
    """Store the set's fragments, and return its questions."""
    brain, entry_ids = Brain(services, CALLER), {}
    for each in records(folder / "fragments.jsonl"):
        stored = brain.ingest_fragment(each["content"], title=each.get("title"), answers=each.get("question"))
        entry_ids[each["id"]] = stored.entry_id
    return [
        Question(each["q"], each["kind"], entry_ids.get(each["answer"])) for each in records(folder / "questions.jsonl")
    ]


def store_without_questions(services: Services, folder: Path) -> list[Question]:
    """Store only the fragments' texts, and return the questions that they came with, which are the plainest ones."""
    brain, questions = Brain(services, CALLER), []
    for each in records(folder / "fragments.jsonl"):
        entry_id = brain.ingest_fragment(each["content"], title=each.get("title")).entry_id
        if "question" in each and not is_terse(each["content"], each["question"]):
            questions.append(Question(each["question"], "same", entry_id))
    return questions


def records(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
