"""Labelled sets in BEIR layout: `corpus.jsonl`, `queries.jsonl`, and `qrels.tsv` or `qrels/test.tsv`."""

import csv
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fleetbrain.core import limits


class Question(NamedTuple):
    text: str
    relevant: dict[str, int]
    """Grades by document id."""


@dataclass(frozen=True)
class Corpus:
    """Documents that are searched together, and the questions to ask of them."""

    name: str
    documents: list[dict[str, str]]
    """Each has `id`, `title` and `text`."""
    questions: list[Question]

    @property
    def texts(self) -> list[str]:
        return [f"{each['title']}\n{each['text']}".strip() for each in self.documents]


def load_sets(folder: Path) -> dict[str, list[Corpus]]:
    """Each set below `folder`, by its folder's name."""
    if not (found := sorted(path.parent for path in folder.rglob("corpus.jsonl"))):
        raise SystemExit(f"there is no corpus.jsonl below {folder}; name a folder of sets in BEIR layout")
    return {path.name: load_set(path) for path in found}


def load_set(folder: Path) -> list[Corpus]:
    """One corpus; or one for each `metadata.conversation`, where the set has that field."""
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    qrels = folder / "qrels.tsv" if (folder / "qrels.tsv").exists() else folder / "qrels" / "test.tsv"
    for row in csv.DictReader(qrels.read_text("utf-8").splitlines(), delimiter="\t"):
        if (grade := int(row["score"])) > 0:
            grades[row["query-id"]][row["corpus-id"]] = grade
    corpora: dict[str, Corpus] = {}
    for record in _records(folder / "corpus.jsonl"):
        part = _part(record)
        corpus = corpora.setdefault(part, Corpus(f"{folder.name}-{part}".rstrip("-"), [], []))
        corpus.documents.append({"id": record["_id"], "title": record.get("title") or "", "text": record["text"]})
    for record in _records(folder / "queries.jsonl"):
        if record["_id"] in grades:
            corpora[_part(record)].questions.append(Question(_plain(record["text"]), grades[record["_id"]]))
    return list(corpora.values())


def _records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _part(record: dict[str, Any]) -> str:
    return str(record.get("metadata", {}).get("conversation", ""))


def _plain(query: str) -> str:
    """Whoever wrote these questions did not mean quotation marks and hyphens as operators."""
    return re.sub(r'["“”„]|(?<=\s)-+', " ", query)[: limits.QUERY_CHARS]
