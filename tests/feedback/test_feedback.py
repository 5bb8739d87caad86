"""Votes, and what they do to verdicts, the review list and the counts."""

import json
from contextlib import closing

import pytest

from fleetbrain import Invalid, NotFound, Unavailable, brain_first
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.import_ import import_brain
from fleetbrain.admin.operations import operator_of
from fleetbrain.admin.undo import undo_writes
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core import entry as entry_module
from fleetbrain.core.times import to_epoch
from fleetbrain.services import Services
from tests.auth.site import Site
from tests.helpers import OPERATOR, agent, both_homes, ids, index, later, run, run_json, write_files

QUESTION = "What is the gateway timeout?"
TEXT = "The gateway timeout is 30 seconds."


@pytest.fixture
def fact(brain):
    return brain.ingest_fragment(TEXT, answers=QUESTION).entry_id


@pytest.fixture
def bo(services):
    return agent(services, "bo")


@pytest.fixture
def cy(services):
    return agent(services, "cy")


def outcome(brain, question=QUESTION):
    verdict = brain.search_first(question, claim=False)
    return verdict.reason or verdict.verdict


@both_homes
def test_each_other_agent_confirms_once_and_no_version_is_made(brain, bo, cy, fact):
    counts = [each.give_feedback(fact, "helped").confirmations for each in (brain, bo, bo, cy)]
    assert counts == [0, 1, 1, 2]
    assert brain.search_first(QUESTION).results[0].confirmations == 2
    assert (
        bo.give_feedback(fact, "wrong").model_dump().items()
        >= {"confirmations": 1, "reports": 1, "claim": None}.items()
    )
    assert brain.get_entry(fact).version == 1


@both_homes
@pytest.mark.parametrize("end", ["edit", "correction", "confirmation"])
def test_a_report_disputes_an_entry_until_it_is_settled(brain, bo, cy, fact, end):
    claim = bo.give_feedback(fact, "outdated", query=QUESTION, note="It is 90 now.").claim
    asked = cy.search_first(QUESTION)
    assert (asked.verdict, asked.reason, asked.claim.claim_id) == ("claimed", "disputed", claim.claim_id)
    assert [(it.entry_id, it.reason, it.notes) for it in brain.get_review()] == [(fact, "disputed", ["It is 90 now."])]
    brain.give_feedback(fact, "helped")
    brain.update_entry(fact, tags="ops")
    assert (outcome(cy), ids(cy.search_brain("gateway timeout"))) == ("disputed", [fact])
    if end == "edit":
        brain.update_entry(fact, find="30", replace="90")
    elif end == "correction":
        bo.ingest_fragment("The gateway timeout is 90 seconds.", supersedes=fact, answers=claim.claim_id)
    else:
        cy.give_feedback(fact, "helped")
    assert (outcome(cy), brain.get_review()) == ("found", [])


@both_homes
def test_a_wording_that_helped_is_found_and_one_that_did_not_never_is(brain, bo, cy, fact):
    wording = "how patient is our front door"
    assert bo.search_first(wording).verdict != "found"
    bo.give_feedback(fact, "helped", query=wording)
    assert (outcome(cy, wording.upper()), brain.get_gaps()) == ("found", [])
    with pytest.raises(Invalid, match="needs query"):
        bo.give_feedback(fact, "not_an_answer")
    result = bo.give_feedback(fact, "not_an_answer", query=QUESTION)
    assert (result.claim.agent_id, result.confirmations, result.reports) == ("bo", 1, 0)
    assert ([gap.query for gap in brain.get_gaps()], outcome(cy), outcome(cy, wording)) == (
        [QUESTION],
        "related",
        "found",
    )
    other = bo.ingest_fragment("It is set for each route.", answers=result.claim.claim_id).entry_id
    assert (cy.search_first(QUESTION).verdict, cy.search_first(QUESTION).results[0].entry_id) == ("found", other)
    assert bo.give_feedback(fact, "not_an_answer", query=wording).confirmations == 0
    cy.give_feedback(other, "helped", query="who sets it")
    assert cy.search_first("who sets it", category="media").verdict == "missing"


@both_homes
def test_a_confirmation_renews_a_stale_entry_by_its_first_span(brain, bo, monkeypatch):
    first = brain.get_entry(brain.ingest_fragment(TEXT, review_after="1s").entry_id)
    brain.ingest_fragment("Otters hold hands.", review_after="9d")
    later(monkeypatch, entry_module, 2)
    assert (outcome(bo), [(it.entry_id, it.reason) for it in brain.get_review()]) == (
        "stale",
        [(first.entry_id, "stale")],
    )
    bo.give_feedback(first.entry_id, "helped")
    renewed = brain.get_entry(first.entry_id)
    assert (to_epoch(renewed.review_after) > to_epoch(first.review_after), renewed.version) == (True, 1)
    assert bo.search_brain("gateway timeout")[0].review_after == renewed.review_after
    overdue = brain.ingest_fragment("The office is in Lisbon.", review_after="2001-01-01").entry_id
    bo.give_feedback(overdue, "helped")
    assert (outcome(bo, "Where is the office?"), overdue in ids(brain.get_review())) == ("found", False)


def test_feedback_works_on_synced_entries_and_is_masked(services, brain, tmp_path):
    index(services, write_files(tmp_path / "vault", {"a.md": TEXT}))
    [hit] = brain.get_recent()
    result = brain.give_feedback(hit.entry_id, "wrong", query=f"{QUESTION} ghp_{'a' * 36}", note=f"See ghp_{'b' * 36}")
    assert "supersedes" not in result.next_step
    assert "ghp_" not in json.dumps(services.store.get(f"feedback/{hit.entry_id}").body)
    with pytest.raises(NotFound):
        brain.give_feedback("ub-000000000000", "helped")


@both_homes
def test_votes_are_exported_undone_and_purged(services, brain, bo, cy, fact, model, tmp_path):
    cy.give_feedback(fact, "helped", query="how patient is our front door")
    bo.give_feedback(fact, "wrong", note="Quagga.")
    export_brain(services, tmp_path / "all.jsonl")
    with closing(Services(SqliteBackend(str(tmp_path / "other.db")), lambda _: model)) as other:
        import_brain(other, tmp_path / "all.jsonl")
        assert agent(other, "di").get_review() == brain.get_review()
        assert outcome(agent(other, "di"), "how patient is our front door") == "disputed"
    assert undo_writes(operator_of(services, OPERATOR), "bo", 0, dry_run=True).votes == [fact]
    assert outcome(cy) == "disputed"
    undo_writes(operator_of(services, OPERATOR), "bo", 0, dry_run=False)
    assert brain.search_first(QUESTION).results[0].confirmations == 1
    bo.give_feedback(fact, "not_an_answer", query="Is a quagga quick?", note="Quagga.")
    brain.delete_entry(fact, purge=True)
    assert "uagga" not in str(services.store.get_many(list(services.store.keys(""))))
    assert not any(b"uagga" in each.read_bytes() for each in tmp_path.glob("brain.db*"))


def test_a_replica_knows_the_votes_offline_and_reports_what_it_found(services, brain, bo, fact, tmp_path):
    site = Site(services)
    key = site.key("laptop")
    for _ in range(2):
        with site.brain(key, tmp_path / "replica.db") as laptop:
            assert outcome(laptop) == "found"
    with site.brain(key, tmp_path / "replica.db") as laptop:
        bo.give_feedback(fact, "wrong")
        laptop.get_stats()
        site.breaks = lambda _: True
        assert outcome(laptop) == "disputed"
    assert brain.get_usage().agents["laptop"].found == 2


@both_homes
def test_usage_counts_verdicts_and_outcomes_and_holds_no_question(services, brain, bo, cy, fact):
    bo.search_first(QUESTION)
    bo.search_first("What is the quagga timeout?")
    for each in (bo, cy):
        each.search_first("Who feeds quaggas?")
    cy.search_first("Who feeds quaggas?", claim=False)
    bo.give_feedback(fact, "helped")
    cy.give_feedback(fact, "outdated")
    usage = brain.get_usage().model_dump()
    agents, days = usage.pop("agents"), usage.pop("days")
    assert usage == {"asked": 4, "found": 1, "weak": 1, "missing": 1, "claimed": 1, "helped": 1, "misled": 1}
    assert (list(days.values()), agents["cy"]["asked"], brain.get_usage("2999-01-01").asked) == ([usage], 1, 0)
    assert "quagga" not in str(services.store.get_many(list(services.store.keys("usage/"))))


def test_a_search_neither_waits_for_counting_nor_fails_by_it(services, brain, fact, monkeypatch):
    def refuse(*_):
        raise Unavailable("the disk is full")

    with monkeypatch.context() as full:
        full.setattr(services.store, "put", refuse)
        assert (outcome(brain), brain.get_usage().found) == ("found", 0)
    assert brain.get_usage().found == 1


@both_homes
def test_conflicts_are_advice_and_a_person_settles_them(brain, bo, fact):
    sibling = bo.ingest_fragment("The database timeout is 5 seconds.")
    again = bo.ingest_fragment("The gateway times out after half a minute.", answers=QUESTION)
    elsewhere = bo.ingest_fragment("The gateway timeout is 5 seconds.", library="a", expires_at="2001-01-01")
    assert (sibling.conflicts, again.conflicts, elsewhere.conflicts, outcome(bo)) == (None, None, None, "found")
    bo.delete_entry(again.entry_id)
    rival = bo.ingest_fragment("The gateway timeout is 90 seconds.")
    assert (ids(rival.conflicts), outcome(bo)) == ([fact], "conflict")
    assert [(it.entry_id, it.reason, it.other_id) for it in brain.get_review()] == [(rival.entry_id, "conflict", fact)]
    brain.accept_both(fact, rival.entry_id)
    assert (outcome(bo), brain.get_review()) == ("found", [])
    assert fact in bo.update_entry(rival.entry_id, find="90", replace="60").warnings[-1]
    assert len(brain.get_review()) == 1
    bo.give_feedback(fact, "outdated")
    assert (outcome(bo), [it.reason for it in brain.get_review()]) == ("found", ["disputed"])


@pytest.mark.parametrize(
    ("question", "one", "other", "conflict"),
    [
        ("How long are logs kept?", "Three years.", "36 months.", False),
        ("How long are logs kept?", "30 days.", "Logs are kept for 30 days, then deleted.", False),
        ("Is SSO required?", "Yes.", "No.", True),
        ("Is SSO required?", "Yes, for everyone.", "Yes.", False),
        ("Who owns billing?", "The Payments team.", "Billing is owned by the Platform team.", True),
        ("Which database does billing use?", "PostgreSQL.", "Billing uses PostgreSQL 16.", False),
        ("Which database does billing use?", "Billing runs on MySQL.", "The billing database is PostgreSQL.", True),
        ("How do I restart the worker?", "Delete the worker's pod.", "Send the worker a SIGHUP signal.", True),
        ("How do I restart the worker?", "Delete the worker's pod.", "To restart the worker, delete its pod.", False),
    ],
)
def test_two_answers_to_one_question_conflict_unless_they_say_the_same(brain, question, one, other, conflict):
    brain.ingest_fragment(one, answers=question)
    assert bool(brain.ingest_fragment(other, answers=question).conflicts) == conflict
    assert outcome(brain, question) == ("conflict" if conflict else "found")


def test_the_wrapper_settles_what_it_has_researched(brain, bo, cy):
    web = ["30 seconds."]
    ask = brain_first(bo, lambda _: web[0])
    first = ask(QUESTION).entry_id
    cy.give_feedback(first, "wrong")
    web[0] = "90 seconds."
    assert [ask(QUESTION).source for _ in range(2)] == ["web", "brain"]
    note = brain.ingest_fragment("10 seconds.", answers=QUESTION).entry_id
    assert [(it.source, it.text) for it in (ask(QUESTION), ask(QUESTION))] == [("web", web[0]), ("brain", web[0])]
    assert [(it.entry_id, it.reason) for it in brain.get_review()] == [(note, "disputed")]


@both_homes
def test_touched_by_finds_every_entry_that_an_agent_wrote_a_version_of(services, brain, bo, cy, fact):
    own, _ = bo.ingest_fragment("The gateway is blue.").entry_id, brain.ingest_fragment("The gateway is new.")
    edited_at = bo.update_entry(fact, append="Or so.").updated_at
    assert cy.update_entry(fact, title="Timeout").updated_by == "cy"
    assert (
        set(ids(brain.get_recent(touched_by="bo")))
        == set(ids(brain.search_brain("gateway", touched_by="bo")))
        == {fact, own}
    )
    assert (ids(brain.get_recent(touched_by="bo", since=edited_at)), ids(brain.get_recent(agent_id="bo"))) == (
        [fact],
        [own],
    )
    assert brain.get_recent(touched_by="ada", since=edited_at) == []


def test_the_commands():
    one, two = (run_json("add", f"The pool size is {size}.")["entry_id"] for size in (10, 20))
    assert "conflict" in run("review").stdout
    run("review", "--accept-both", one, two)
    assert run_json("ask", "What is the pool size?")["verdict"] == "found"
    assert "open reports 1" in run("feedback", one, "wrong", "--note", "[red]No.").stdout
    assert "[red]No." in run("review").stdout
    assert (run_json("usage")["found"], "(all)" in run("usage", "--since", "1d").stdout) == (1, True)
    run("feedback", one, "meh", status=2)
