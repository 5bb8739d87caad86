"""The benchmarks read their data and measure as they say. Running them takes labelled sets, and the peers."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.datasets import Question, load_sets
from benchmarks.metrics import auroc, ndcg
from tests.helpers import ROOT, write_files

WITHOUT_PEERS = """
import contextlib, runpy, sys
from unittest.mock import MagicMock
for peer in "bm25s lancedb lancedb.index matplotlib.axes matplotlib.figure pyarrow scipy".split():
    sys.modules[peer] = MagicMock()
names, sys.argv[1:] = sys.argv[1:], ["--help"]
for name in names:
    with contextlib.suppress(SystemExit):
        runpy.run_module(f"benchmarks.{name}", run_name="__main__")
"""


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_the_measures_agree_with_worked_examples():
    assert ndcg(["x", "b", "a"], {"a": 2, "b": 1}) == pytest.approx((1 / np.log2(3) + 2 / 2) / (2 + 1 / np.log2(3)))
    assert ndcg([*"0123456789", "a"], {"a": 1}) == 0
    assert auroc([0.9, 0.5], [0.5, 0.1]) == 0.875


def test_a_set_is_split_by_conversation_and_loses_its_operators(tmp_path):
    first, second = ({"metadata": {"conversation": name}} for name in "ab")
    files = {
        "corpus.jsonl": lines({"_id": "d1", "text": "one", **first}, {"_id": "d2", "text": "two", **second}),
        "queries.jsonl": lines({"_id": "q1", "text": 'a"b -c', **second}, {"_id": "q2", "text": "unjudged", **first}),
        "qrels/test.tsv": "query-id\tcorpus-id\tscore\nq1\td2\t2\nq1\td1\t0\n",
    }
    write_files(tmp_path / "talks", files)
    assert [(corpus.name, corpus.texts, corpus.questions) for corpus in load_sets(tmp_path)["talks"]] == [
        ("talks-a", ["one"], []),
        ("talks-b", ["two"], [Question("a b  c", {"d2": 2})]),
    ]


@pytest.mark.slow
def test_each_command_that_the_page_names_starts():
    named = set(re.findall(r"python -m benchmarks\.(\w+)", (ROOT / "docs" / "benchmarks.md").read_text()))
    assert named
    done = subprocess.run([sys.executable, "-c", WITHOUT_PEERS, *named], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("usage:")) == (0, len(named)), done.stderr
