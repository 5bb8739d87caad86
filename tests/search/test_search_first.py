"""Verdicts, claims and gaps."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fleetbrain import Forbidden, Invalid, Unavailable
from fleetbrain.core.settings import Settings
from fleetbrain.search import claims, gaps
from tests.helpers import agent, both_homes, ids, later, run_json

QUESTION = "How often do we rotate signing keys?"
ANSWER = "Every 90 days, on the first Tuesday of the quarter."


@both_homes
def test_of_twenty_agents_one_gets_the_claim_and_all_get_its_answer(services):
    fleet = [agent(services, f"agent{number}") for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        verdicts = list(pool.map(lambda brain: brain.search_first(QUESTION), fleet))
    assert sorted(each.verdict for each in verdicts) == ["claimed"] * 19 + ["missing"]
    first = [each.verdict for each in verdicts].index("missing")
    assert {each.claim.agent_id for each in verdicts} == {f"agent{first}"}
    assert verdicts[first].claim.claim_id in verdicts[first].next_step

    stored = fleet[first].ingest_fragment(ANSWER, answers=verdicts[first].claim.claim_id)
    for brain in fleet[:3]:
        verdict = brain.search_first("how often do we rotate signing keys")
        assert (verdict.verdict, ids(verdict.results), verdict.claim) == ("found", [stored.entry_id], None)
    assert ids(fleet[0].search_brain("at what interval are the signing keys replaced")) == [stored.entry_id]


def test_a_claim_renews_for_its_holder_and_passes_on_when_it_lapses(services, monkeypatch):
    ada, bo = agent(services, "ada"), agent(services, "bo")
    first = ada.search_first(QUESTION).claim
    later(monkeypatch, claims, 590)
    assert ada.search_first(QUESTION).claim.expires_at > first.expires_at
    later(monkeypatch, claims, 1_180)
    assert bo.search_first(QUESTION.upper()).verdict == "claimed"
    later(monkeypatch, claims, 1_200)
    assert bo.search_first(QUESTION).claim.agent_id == "bo"
    assert ada.search_first(QUESTION).verdict == "claimed"


def test_a_claim_is_keyed_by_the_filters_too(local):
    agent(local, "ada").search_first(QUESTION, tags="a,b")
    assert agent(local, "bo").search_first(QUESTION, tags=["B", "a"]).verdict == "claimed"
    assert agent(local, "bo").search_first(QUESTION).verdict == "missing"


def test_no_claim_is_taken_by_a_read_key_a_glance_or_a_failed_search(local, fake, monkeypatch):
    def fail(_):
        raise Unavailable("no model")

    assert agent(local, "reader", "read").search_first(QUESTION).claim is None
    assert agent(local, "ada").search_first(QUESTION, claim=False).claim is None
    with monkeypatch.context() as patch:
        patch.setattr(fake, "embed_query", fail)
        with pytest.raises(Unavailable):
            agent(local, "ada").search_first(QUESTION)
    assert agent(local, "bo").search_first(QUESTION).claim.agent_id == "bo"


def test_an_entry_on_the_topic_is_weak_and_one_that_answers_is_found(brain):
    brain.ingest_fragment("Signing keys are kept in the hardware security module.")
    weak = brain.search_first(QUESTION)
    assert (weak.verdict, len(weak.results), weak.claim.agent_id) == ("weak", 1, "ada")
    brain.ingest_fragment("We rotate signing keys every 90 days.")
    assert brain.search_first(QUESTION).verdict == "found"


@both_homes
def test_an_answer_follows_its_corrections_and_goes_with_its_entry(brain):
    old = brain.ingest_fragment(ANSWER).entry_id
    assert brain.ingest_fragment(ANSWER, answers=QUESTION).duplicate
    assert ids(brain.search_first(QUESTION).results) == [old]
    new = brain.ingest_fragment("Monthly, since the audit.", supersedes=old).entry_id
    assert ids(brain.search_first(QUESTION).results) == [new]
    brain.delete_entry(new)
    brain.delete_entry(old)
    again = brain.search_first(QUESTION)
    assert (again.verdict, again.claim.agent_id) == ("missing", "ada")


@both_homes
def test_gaps_count_rewordings_across_agents_until_they_are_answered(services):
    ada, bo = agent(services, "ada"), agent(services, "bo", "read")
    ada.search_first(QUESTION)
    bo.search_brain(QUESTION.lower())
    bo.search_first("How frequently are signing keys rotated?")
    ada.search_brain("Where is the office?")
    ada.search_brain("half typed wor", threshold=0)
    assert [(gap.query, gap.count, gap.agents) for gap in bo.get_gaps()] == [
        (QUESTION, 3, ["ada", "bo"]),
        ("Where is the office?", 1, ["ada"]),
    ]

    ada.ingest_fragment(ANSWER, answers="How frequently are signing keys rotated?")
    assert [gap.query for gap in bo.get_gaps()] == ["Where is the office?"]
    ada.ingest_fragment("The office is in Lisbon.")
    assert bo.get_gaps() == []


@both_homes
def test_a_rewording_joins_the_claim_and_a_near_miss_does_not(services):
    ada, bo, cy = (agent(services, name) for name in ("ada", "bo", "cy"))
    claim = ada.search_first("What is the staging database port?").claim
    joined = bo.search_first("Which port does the staging database use?")
    assert (joined.verdict, joined.claim) == ("claimed", claim)
    assert cy.search_first("What is the production database port?").claim.agent_id == "cy"
    assert [(gap.count, gap.wordings, gap.verdict) for gap in ada.get_gaps()] == [
        (2, ["What is the staging database port?", "Which port does the staging database use?"], "missing"),
        (1, ["What is the production database port?"], "missing"),
    ]
    stored = ada.ingest_fragment("5433", answers=claim.claim_id)
    answered = bo.search_first("Which port does the staging database use?")
    assert (answered.verdict, answered.results[0].entry_id) == ("found", stored.entry_id)
    assert [gap.query for gap in ada.get_gaps()] == ["What is the production database port?"]


@both_homes
def test_of_rewordings_asked_at_once_one_gets_the_claim(services):
    wordings = [QUESTION, "How frequently are signing keys rotated?", "How often are our signing keys rotated"] * 2
    with ThreadPoolExecutor(6) as pool:
        verdicts = pool.map(lambda at: agent(services, f"agent{at}").search_first(wordings[at]).verdict, range(6))
    assert sorted(verdicts) == ["claimed"] * 5 + ["missing"]


def test_a_one_off_command_renews_its_own_claim(path):
    run_json("add", "The office is in Lisbon.", "--brain", path)
    assert [run_json("ask", QUESTION, "--brain", path)["verdict"] for _ in range(2)] == ["missing"] * 2


def test_a_claim_is_released_by_its_holder_or_an_admin(local):
    ada, bo = agent(local, "ada"), agent(local, "bo")
    claim_id = ada.search_first(QUESTION).claim.claim_id
    with pytest.raises(Forbidden, match="held by ada"):
        bo.release_claim(claim_id)
    with pytest.raises(Invalid, match="not a claim id"):
        ada.release_claim(QUESTION)
    assert [ada.release_claim(claim_id).released for _ in range(2)] == [True, False]
    assert bo.search_first(QUESTION).claim.agent_id == "bo"
    assert agent(local, "root", "admin").release_claim(claim_id).released


@both_homes
@pytest.mark.parametrize("named_by", ["claim", "question"])
def test_an_answer_is_stored_where_its_claim_was_asked(services, named_by):
    ada = agent(services, "ada")
    claim_id = ada.search_first(QUESTION, library="acme", tags="keys").claim.claim_id
    first, again = (ada.ingest_fragment(ANSWER, answers=claim_id if named_by == "claim" else QUESTION) for _ in "12")
    assert again.entry_id == first.entry_id
    assert ids(agent(services, "bo").search_first(QUESTION, library="acme", tags="keys").results) == [first.entry_id]


def test_a_gap_stays_until_an_entry_answers_it(brain):
    brain.search_first("Who approves travel expenses?")
    brain.ingest_fragment("Travel expenses are paid in euros.")
    assert [gap.verdict for gap in brain.get_gaps()] == ["missing"]
    assert brain.search_first("Who approves travel expenses?").verdict == "weak"
    assert [(gap.count, gap.verdict) for gap in brain.get_gaps()] == [(2, "weak")]
    brain.ingest_fragment("The finance lead approves travel expenses.")
    assert brain.get_gaps() == []


@pytest.mark.parametrize("answers", [None, QUESTION])
def test_a_gap_that_was_asked_with_a_filter_closes_when_it_is_answered(brain, answers):
    brain.search_first(QUESTION, tags="security")
    brain.ingest_fragment("We rotate signing keys every 90 days.", answers=answers)
    assert brain.get_gaps() == []


def test_the_filters_of_a_gap_are_masked_and_capped(local):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    brain = agent(local, "ada")
    brain.search_brain("walrus", metadata={"token": token})
    brain.search_brain("otter", metadata={"note": "x" * 100_000}, library="acme")
    listed = {gap.query: gap.filters for gap in brain.get_gaps()}
    assert listed == {"walrus": {"metadata": {"token": "[masked: GitHub token]"}}, "otter": {"library": "acme"}}
    stored = str(local.store.get_many(list(local.store.keys("gaps/"))))
    assert (token in stored, len(stored) < 5_000) == (False, True)


def test_a_gap_shows_the_filters_that_made_it_one(local):
    brain = agent(local, "ada")
    brain.ingest_fragment("The quota is 5 GB.")
    brain.search_brain("quota", tags="typo")
    assert [(gap.query, gap.filters) for gap in brain.get_gaps()] == [("quota", {"tags": "typo"})]


def test_an_edit_can_take_the_question_off_an_entry(local):
    brain = agent(local, "ada")
    entry_id = brain.ingest_fragment(ANSWER, answers=QUESTION).entry_id
    assert "answers" in brain.update_entry(entry_id, content="Lunch is at noon.").warnings[0]
    assert brain.update_entry(entry_id, answers="claim-" + "0" * 24).answers == [QUESTION]
    assert brain.update_entry(entry_id, answers=None).answers is None
    assert brain.search_first(QUESTION).verdict == "missing"


def test_gaps_are_bounded_in_size_and_age(local, monkeypatch):
    monkeypatch.setattr(gaps, "DOCUMENTS", 2)
    brain = agent(local, "ada")
    for query in ["frequent", "frequent", *(f"question{number}" for number in range(80))]:
        brain.search_brain(query)
    listed = brain.get_gaps(100)
    assert (len(listed), listed[0].query) == (2 * gaps.QUESTIONS_IN_A_DOCUMENT, "frequent")
    later(monkeypatch, gaps, gaps.KEPT_SECONDS)
    assert brain.get_gaps() == []


def test_recording_a_gap_never_fails_a_search_and_can_be_turned_off(local, monkeypatch):
    def fail(*_):
        raise Unavailable("the disk is full")

    brain = agent(local, "ada")
    with monkeypatch.context() as patch:
        patch.setattr(local.store, "put", fail)
        assert brain.search_brain("walrus") == []
    Settings.change(local.store, {"record_gaps": False})
    assert (brain.search_brain("walrus"), brain.get_gaps()) == ([], [])
