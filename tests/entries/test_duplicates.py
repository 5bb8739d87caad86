"""Storing a text that is stored already."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fleetbrain.core import entry
from fleetbrain.core.times import to_epoch
from fleetbrain.entries import duplicates
from tests.helpers import agent, both_homes, later

LOGS, TRIAL = "How long are audit logs kept?", "How long is the free trial?"


@both_homes
def test_one_short_answer_to_two_questions_is_two_entries(brain):
    logs, trial = (brain.ingest_fragment("30 days.", answers=question).entry_id for question in (LOGS, TRIAL))
    assert [brain.ingest_fragment("30 days.", answers=question).entry_id for question in (LOGS, TRIAL)] == [logs, trial]
    brain.update_entry(trial, content="14 days.")
    assert [brain.search_first(question).results[0].content for question in (LOGS, TRIAL)] == ["30 days.", "14 days."]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("8443", 4),
        ("Yes, but only with a manager's approval.", 4),
        ("The Platform team.", 4),
        ("db-01.eu.example.org", 4),
        ("30天", 4),
        ("The default is 100.", 4),
        ("Bananas are yellow.", 1),
        ("Backups run every night at two.", 1),
    ],
)
def test_only_text_without_a_subject_is_kept_apart_even_in_a_race(local, text, entries):
    brain = agent(local, "ada")
    with ThreadPoolExecutor(4) as pool:
        stored = pool.map(lambda number: brain.ingest_fragment(text, answers=f"Question {number}?").entry_id, range(4))
    assert len(set(stored)) == entries


def test_a_question_does_not_attach_to_a_duplicate_that_was_edited(local):
    brain = agent(local, "ada")
    entry_id = brain.ingest_fragment("Audit logs are kept for 30 days.").entry_id
    brain.update_entry(entry_id, content="Lunch is at noon.")
    again = brain.ingest_fragment("Audit logs are kept for 30 days.", answers=LOGS)
    assert (again.entry_id, again.active, brain.get_entry(entry_id).answers) == (entry_id, False, None)
    assert brain.search_first(LOGS).verdict == "missing"


@both_homes
def test_an_expired_fact_that_is_stored_again_gets_its_first_span_again(fake_services, monkeypatch):
    brain = agent(fake_services, "ada")
    first = brain.get_entry(brain.ingest_fragment("The door code is 1234.", expires_at="2h").entry_id)
    for hours in (3, 6):
        for module in (entry, duplicates):
            later(monkeypatch, module, hours * 3_600)
        again = brain.ingest_fragment("The door code is 1234.")
        expires_at = brain.get_entry(first.entry_id).expires_at
        assert to_epoch(expires_at) - to_epoch(first.expires_at) == pytest.approx(hours * 3_600, abs=600)
        assert f"active again until {expires_at}" in again.warnings[0]
