"""`brain_first`, and the example that uses it."""

import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import pytest

from fleetbrain import Brain, Unavailable, brain_first
from fleetbrain.backends import remote
from fleetbrain.core import entry
from tests.helpers import ROOT, agent, later, web_server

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


@pytest.mark.slow
def test_the_example_reports_the_searches_saved_and_the_wrong_answers():
    shown = subprocess.check_output([sys.executable, ROOT / "examples" / "fleet.py", "--questions", "80"], text=True)
    alone, cache, _, brain = ([int(each) for each in line.split()[-4:-1]] for line in shown.splitlines()[1:])
    assert alone == [80, 0, 0]
    assert (sum(cache), sum(brain)) == (80, 80)
    assert brain[1] >= 0.8 * cache[1] > 0


def test_a_near_miss_goes_to_the_web(brain):
    brain.ingest_fragment("Node 18 reaches end of life in April 2025.")
    search = brain_first(brain, lambda _: "Node 22 reaches end of life in April 2027.")
    assert [search(f"When is Node {version} end of life?").source for version in (18, 22, 22)] == [
        "brain",
        "web",
        "brain",
    ]


@pytest.mark.parametrize("frames", [90, 900])
def test_a_long_stack_trace_is_researched_once(brain, frames):
    def trace(home):
        calls = "".join(f'  File "{home}/step{at}.py", line {at}, in run\n    step({at})\n' for at in range(frames))
        return f"Traceback (most recent call last):\n{calls}RecursionError: maximum recursion depth exceeded"

    search = brain_first(brain, lambda _: "Raise the limit with sys.setrecursionlimit, or add a base case.")
    assert [search(trace(home)).source for home in ("/home/ci", "/srv/app")] == ["web", "brain"]


def test_an_answer_keeps_its_address_library_and_review_date(local, monkeypatch):
    brain, heights = agent(local, "ada"), iter(["3,776", "3,776", "3,777"])
    search = brain_first(
        brain,
        lambda _: {"results": [{"url": "https://example.org/fuji", "text": next(heights)}]},
        library="geo",
        review_after="1h",
    )
    first, second = search(QUESTION), search(QUESTION.lower())
    assert (second.source, second.question, second.source_url) == ("brain", QUESTION, "https://example.org/fuji")
    assert brain.get_entry(first.entry_id).library == "geo"
    later(monkeypatch, entry, 4_000)
    assert [(each.source, each.entry_id == first.entry_id) for each in (search(QUESTION), search(QUESTION))] == [
        ("web", True),
        ("web", False),
    ]
    assert len(brain.get_recent()) == 1


@pytest.mark.parametrize(
    ("found", "keep"),
    [
        ({"query": QUESTION, "results": [], "response_time": 0.3}, None),
        ("Please enable JavaScript and cookies to continue", None),
        ([{"title": "403 Forbidden"}], None),
        ("A rumour.", lambda found: "rumour" not in found),
        (TimeoutError(), None),
    ],
    ids=["empty", "a wall", "an error page", "not kept", "failed"],
)
def test_a_search_that_brings_nothing_stores_nothing_and_gives_up_its_claim(local, found, keep):
    with suppress(TimeoutError):
        brain_first(agent(local, "ada"), Mock(side_effect=[found]), keep=keep)(QUESTION)
    bo = agent(local, "bo")
    assert (bo.get_recent(), bo.search_first(QUESTION).claim.agent_id) == ([], "bo")


def test_a_brain_that_is_down_is_left_alone_for_a_while(monkeypatch):
    monkeypatch.setattr(remote, "_TRIES", 1)
    with web_server(lambda _: (502, {}, "")) as server, Brain.open(server.url) as brain:
        search = brain_first(brain, lambda _: "3,776 metres.")
        assert [search(QUESTION).text for _ in range(3)] == ["3,776 metres."] * 3
        assert len(server.requests) == 1
