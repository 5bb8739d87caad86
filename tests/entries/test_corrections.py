"""Superseding, and undoing an agent."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from fleetbrain import Conflict, NotFound
from fleetbrain.admin.check import check
from fleetbrain.core.times import now
from fleetbrain.entries.undo import undo
from tests.helpers import OPERATOR, agent, both_homes, ids, run, run_json


def undone(services, name, since, **options):
    report = undo(services.ledger, OPERATOR, name, since, dry_run=options.get("dry_run", False))
    services.schedule.index_after_write(ids(report.reverted))
    return report


@both_homes
def test_a_correction_hides_the_old_entry_until_it_is_removed(brain):
    old = brain.ingest_fragment("The timeout is 30 seconds.").entry_id
    new = brain.ingest_fragment("The timeout is 90 seconds.", supersedes=old).entry_id
    assert ids(brain.search_brain("timeout")) == ids(brain.get_recent()) == [new]
    assert len(brain.search_brain("timeout", include_inactive=True)) == 2
    assert (brain.get_entry(old).superseded_by, brain.get_entry(new).supersedes) == (new, old)
    assert new in brain.ingest_fragment("The timeout is 30 seconds.").warnings[0]
    assert brain.ingest_fragment("The timeout is 90 seconds.", supersedes=old).duplicate
    brain.delete_entry(new, purge=True)
    assert ids(brain.search_brain("timeout")) == [old]


def test_a_correction_that_cannot_stand_writes_nothing(brain):
    old = brain.ingest_fragment("One.").entry_id
    new = brain.ingest_fragment("Two.", supersedes=old).entry_id
    for text, target, error, message in [
        ("Three.", old, Conflict, new),
        ("Two.", new, Conflict, "already"),
        ("Three.", "ub-000000000000", NotFound, "no entry"),
    ]:
        with pytest.raises(error, match=message):
            brain.ingest_fragment(text, supersedes=target)
    assert (ids(brain.get_recent()), len(brain.get_recent(include_inactive=True))) == ([new], 2)


@both_homes
def test_of_corrections_at_the_same_time_the_first_wins(fake_services):
    brain = agent(fake_services, "ada")
    old = brain.ingest_fragment("Wrong.").entry_id

    def correct(number):
        try:
            return brain.ingest_fragment(f"Right {number}.", supersedes=old).entry_id
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        [winner] = filter(None, pool.map(correct, range(6)))
    assert brain.get_entry(old).superseded_by == winner
    assert [entry.entry_id for entry in fake_services.ledger if entry.supersedes] == [winner]


def test_repair_finishes_a_correction_that_died_halfway(local):
    brain = agent(local, "ada")
    old, new = (brain.ingest_fragment(text).entry_id for text in ("Wrong.", "Right."))
    local.ledger.change(new, OPERATOR, lambda entry: replace(entry, supersedes=old))
    assert check(local, repair=True).ok
    assert ids(brain.get_recent()) == [new]


def test_one_undo_restores_what_searches_returned(local):
    good, bad = agent(local, "good"), agent(local, "bad")
    facts = [
        good.ingest_fragment(f"Service{number} listens on port {8000 + number}.", tags="ports").entry_id
        for number in range(12)
    ]
    corrected = good.ingest_fragment("Service11 listens on port 9000.", supersedes=facts[11]).entry_id
    earlier = bad.ingest_fragment("An earlier, sound note on a port.").entry_id

    def searches():
        return [good.search_brain(query, threshold=0) for query in ("port", "service3 port", "service11")] + [
            good.get_recent(100)
        ]

    before, since = searches(), time.time()
    for number in range(100):
        bad.ingest_fragment(f"Service{number % 10} listens on no port, says rumour {number}.")
    for entry_id in facts[:4]:
        bad.update_entry(entry_id, content="Nonsense about a port.", tags=None)
        bad.update_entry(entry_id, append="More.")
    for entry_id in (*facts[4:6], corrected):
        bad.delete_entry(entry_id)
    for entry_id in facts[6:9]:
        bad.ingest_fragment(f"No port for {entry_id}.", supersedes=entry_id)
    bad.ingest_fragment("Service9 listens on port 8009.", answers="What is the meaning of life?")
    spoiled = searches()

    plan = undone(local, "bad", since, dry_run=True)
    assert searches() == spoiled != before
    report = undone(local, "bad", since)
    assert (report.reverted, report.conflicts, len(report.reverted)) == (plan.reverted, [], 115)
    assert searches() == before
    assert good.search_first("What is the meaning of life?").verdict == "missing"
    assert [each.agent_id for each in good.get_history(facts[0])] == ["operator", "bad", "bad", "good"]
    assert good.get_entry(earlier).version == 1
    again = undone(local, "bad", since)
    assert (again.reverted, again.conflicts, check(local).ok) == ([], [], True)


def test_undo_reports_what_others_have_changed_since(local):
    good, bad, since = agent(local, "good"), agent(local, "bad"), time.time()
    shared, old = (good.ingest_fragment(text).entry_id for text in ("Shared.", "Old."))
    bad.update_entry(shared, append="Bad.")
    correction = bad.ingest_fragment("New.", supersedes=old).entry_id
    for entry_id in (shared, correction):
        good.update_entry(entry_id, append="Checked.")
    report = undone(local, "bad", since)
    assert (report.reverted, sorted(ids(report.conflicts))) == ([], sorted([shared, old, correction]))
    assert (good.get_entry(shared).content, good.get_entry(old).superseded_by) == (
        "Shared.\nBad.\nChecked.",
        correction,
    )


def test_two_agents_that_spoiled_one_entry_are_undone_in_turn(local):
    good, since = agent(local, "good"), time.time()
    entry_id = good.ingest_fragment("The office is in Lisbon.").entry_id
    for _ in range(2):
        for name in ("mars", "venus"):
            agent(local, name).update_entry(entry_id, content=f"The office is on {name}.")
        assert undone(local, "mars", since).conflicts[0].reason == "venus changed it since"
        assert [len(undone(local, name, since).reverted) for name in ("venus", "mars")] == [1, 1]
        assert good.get_entry(entry_id).content == "The office is in Lisbon."


def test_undo_on_the_command_line(monkeypatch):
    monkeypatch.setenv("FLEETBRAIN_AGENT", "bad")
    since, entry_id = now(), run_json("add", "Nonsense.")["entry_id"]
    assert (
        f"delete  {entry_id}  Nonsense.\nWould revert 1"
        in run("undo", "--agent", "bad", "--since", "1h", "--dry-run").stdout
    )
    assert run_json("undo", "--agent", "bad", "--since", since)["reverted"] == [
        {"entry_id": entry_id, "title": "Nonsense.", "action": "delete"}
    ]
    assert (run_json("list"), run_json("undo", "--agent", "bad", "--since", since)["reverted"]) == ([], [])


@both_homes
def test_a_correction_inherits_what_it_leaves_out(brain):
    question = "How often do we rotate signing keys?"
    fields = {"library": "acme", "category": "project_doc", "tags": "keys", "title": "Key rotation"}
    old = brain.ingest_fragment("Every 90 days.", answers=question, source_url="https://example.org", **fields)
    new = brain.get_entry(brain.ingest_fragment("Every 30 days.", supersedes=old.entry_id).entry_id)
    assert {name: getattr(new, name) for name in fields} == fields
    assert (new.answers, new.source_url) == ([question], None)
    verdict = brain.search_first("how frequently are signing keys rotated", library="acme")
    assert (verdict.verdict, ids(verdict.results)) == ("found", [new.entry_id])


def test_a_correction_does_not_inherit_a_title_that_states_the_old_value(brain):
    old = brain.ingest_fragment("The timeout is 30 seconds.", title="Timeout of 30 s", tags="a").entry_id
    new = brain.get_entry(brain.ingest_fragment("The timeout is 90 seconds.", supersedes=old, tags="b").entry_id)
    assert (new.title, new.tags) == ("The timeout is 90 seconds.", "b")


@both_homes
def test_a_value_may_return_to_an_earlier_one(fake_services):
    brain, latest = agent(fake_services, "ada"), None
    for workers in (6, 8, 6, 8, 6):
        text = f"The pool has {workers} workers."
        stored, again = (brain.ingest_fragment(text, supersedes=latest) for _ in "12")
        assert (stored.duplicate, again.duplicate, again.entry_id) == (False, True, stored.entry_id)
        assert [hit.content for hit in brain.get_recent()] == [text]
        latest = stored.entry_id
    assert brain.ingest_fragment("The pool has 6 workers.").entry_id == latest
    replaced = brain.ingest_fragment("The pool has 8 workers.")
    assert (replaced.active, f"supersedes={latest}" in replaced.warnings[0]) == (False, True)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_only_the_newest_entry_of_a_chain_is_active_whatever_is_deleted(fake_services, order):
    brain, chain = agent(fake_services, "ada"), []
    for number in range(4):
        chain.append(brain.ingest_fragment(f"Value {number}.", supersedes=chain[-1] if chain else None).entry_id)
    for entry_id in [chain[at + 1] for at in order]:
        brain.delete_entry(entry_id)
        chain.remove(entry_id)
        assert ids(brain.get_recent()) == chain[-1:]


@both_homes
def test_deleted_text_says_that_it_is_not_active_and_can_be_restored(fake_services):
    brain = agent(fake_services, "ada")
    old = brain.ingest_fragment("The pool has 6 workers.").entry_id
    new = brain.ingest_fragment("The pool has 8 workers.", supersedes=old).entry_id
    brain.update_entry(new, append="Or so.")
    brain.delete_entry(new)
    again = brain.ingest_fragment("The pool has 8 workers.")
    assert (again.active, f"fleetbrain restore {new}" in again.warnings[0]) == (False, True)
    assert brain.restore_entry(new).content.endswith("Or so.")
    assert ids(brain.get_recent()) == [new]
    assert (brain.restore_entry(new, version=1).content, len(brain.get_history(new))) == ("The pool has 8 workers.", 5)
    with pytest.raises(NotFound, match="no version 3"):
        brain.restore_entry(new, version=3)


def test_a_correction_without_a_subject_is_still_found_by_the_old_one(brain):
    other = brain.ingest_fragment("Every 30 days.", answers="How often are laptops checked?").entry_id
    old = brain.ingest_fragment("Signing keys rotate every 90 days.").entry_id
    brain.ingest_fragment("Every 30 days.", supersedes=old)
    verdict = brain.search_first("How often do signing keys rotate?")
    assert (verdict.verdict, verdict.results[0].content) == ("found", "Every 30 days.")
    assert verdict.results[0].entry_id != other
