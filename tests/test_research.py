"""`brain_first`, and the example that uses it."""

import asyncio
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from fleetbrain import Brain, Unavailable, brain_first
from tests.helpers import ROOT, agent

QUESTION = "How tall is Mount Fuji?"


def test_a_fleet_searches_the_web_once(local):
    searched = []

    def web_search(question):
        searched.append(question)
        time.sleep(0.3)
        return [{"title": "Fuji", "snippet": "3,776 metres.", "image": None}]

    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda name: brain_first(agent(local, name), web_search)(QUESTION), "abcde"))
    assert searched == [QUESTION]
    assert sorted(answer.source for answer in answers) == ["brain"] * 4 + ["web"]
    assert {answer.text for answer in answers} == {"title: Fuji\nsnippet: 3,776 metres."}


def test_an_async_search_works_on_a_brain_that_does_not_exist_yet(path):
    async def web_search(_):
        return "3,776 metres."

    with Brain.open(path) as brain:
        assert [asyncio.run(brain_first(brain, web_search)(QUESTION)).source for _ in range(2)] == ["web", "brain"]


def test_waiting_for_a_claim_has_an_end_and_an_empty_result_is_not_stored(local):
    agent(local, "stalled").search_first(QUESTION)
    answer = brain_first(agent(local, "ada"), lambda _: [], wait=0.2)(QUESTION)
    assert (answer.text, answer.entry_id, agent(local, "ada").get_recent()) == ("", None, [])


def test_a_brain_that_is_down_does_not_cost_the_answer(local, monkeypatch, caplog):
    def fail(*_):
        raise Unavailable("the store is down")

    monkeypatch.setattr(local.store, "get_many", fail)
    answer = brain_first(agent(local, "ada"), lambda _: "3,776 metres.")(QUESTION)
    assert (answer.text, answer.source, answer.entry_id) == ("3,776 metres.", "web", None)
    assert "the store is down" in caplog.text


def test_the_example_reports_the_searches_that_the_brain_saved():
    shown = subprocess.run(
        [sys.executable, ROOT / "examples" / "fleet.py"], capture_output=True, text=True, check=True
    ).stdout
    without, shared, wrong = (
        int(re.search(rf"{name}: +(\d+)", shown)[1]) for name in ("without a brain", "with the brain", "wrong answers")
    )
    assert shared < without / 2
    assert wrong == 0
