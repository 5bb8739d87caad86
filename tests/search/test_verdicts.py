"""What `search_first` concludes, with the real model."""

from contextlib import closing

import pytest

from benchmarks.questions import HELD_OUT, OWN_SETS, store_set
from benchmarks.verdicts import by_verdict, figures
from fleetbrain import Invalid
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core import entry
from fleetbrain.services import Services
from tests.helpers import agent, both_homes, ids, later, run

FACTS = {
    "node": "Node 18 reaches end of life on 30 April 2025.",
    "timeout": "The staging API timeout is 30 seconds.",
    "scaling": "The autoscaler scales up when CPU is above 70%.",
    "migration": "To migrate from MySQL to PostgreSQL, use pgloader.",
    "region": "Acme's data lives in eu-west-1.",
    "expenses": "Travel expenses are paid in euros.",
    "machine": "An n2-standard-8 machine has 8 vCPUs and 32 GB of memory.",
    "tar": "Extract a tarball with tar -xzf archive.tgz.",
    "locked": "`sqlite3.OperationalError: database is locked` with several writers: turn on WAL.",
    "yaml": "`ModuleNotFoundError: No module named 'yaml'` is fixed by installing PyYAML.",
    "oracle": "`ORA-01555: snapshot too old` means that undo was overwritten. Raise UNDO_RETENTION.",
    "canteen": "Die Kantine in Bremen öffnet um 11 Uhr.",
    "note": "# Office guide\n\n## Parking\n\n"
    + "Bicycles go in the yard behind the workshop, under the roof. " * 30
    + "\n\n## Post\n\nThe courier collects parcels every day at 16:00. Stamps are in the top drawer.",
}
TRACE = 'Traceback (most recent call last):\n  File "/home/ci/job.py", line 9, in save\n    run("a -b")\n'


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, model):
    with closing(SqliteBackend(str(tmp_path_factory.mktemp("verdicts") / "brain.db"))) as backend:
        brain = agent(Services(backend, lambda _: model), "ada")
        brain.entry_ids = {name: brain.ingest_fragment(text).entry_id for name, text in FACTS.items()}
        yield brain


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("When is Node 18 end of life?", "node"),
        ("node 18 eol", "node"),
        ("What is the API timeout in staging?", "timeout"),
        ("When does the autoscaler scale up?", "scaling"),
        ("How do I migrate from MySQL to PostgreSQL?", "migration"),
        ("tar -xzf", "tar"),
        ('When does "Node version 18" reach end of life?', "node"),
        (TRACE + "sqlite3.OperationalError: database is locked", "locked"),
        (TRACE * 200 + "ModuleNotFoundError: No module named 'yaml'", "yaml"),
        ("2026-03-01 09:30:12 ERROR ORA-01555: snapshot too old: rollback segment number 9 too small", "oracle"),
        ("When does the courier collect parcels?", "note"),
    ],
    ids=lambda value: value[-40:],
)
def test_an_answer_is_found_and_comes_first(fleet, question, fact):
    verdict = fleet.search_first(question, claim=False)
    best = verdict.results[0]
    assert (verdict.verdict, verdict.reason, best.differs) == ("found", None, None)
    assert (best.entry_id, best.agent_id) == (fleet.entry_ids[fact], "ada")


@pytest.mark.parametrize(
    ("question", "fact", "differs"),
    [
        ("When is Node 22 end of life?", "node", ["22"]),
        ("What is the production API timeout?", "timeout", ["production"]),
        ("When does the autoscaler scale down?", "scaling", ["down"]),
        ("How do I migrate from PostgreSQL to MySQL?", "migration", ["PostgreSQL", "MySQL"]),
        ("Where does Globex's data live?", "region", ["Globex's"]),
        ("Who approves travel expenses?", "expenses", ["approves"]),
        ("How much memory does an n2-standard-32 have?", "machine", ["n2-standard-32"]),
        ("Wann öffnet die Kantine in Hamburg?", "canteen", ["Wann", "Hamburg"]),
        (TRACE + "ModuleNotFoundError: No module named 'cv2'", "yaml", ["cv2"]),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_near_miss_is_weak_and_says_what_differs(fleet, question, fact, differs):
    verdict = fleet.search_first(question)
    best = verdict.results[0]
    assert (verdict.verdict, verdict.reason) == ("weak", "differs")
    assert (best.entry_id, best.differs) == (fleet.entry_ids[fact], differs)
    assert all(each in verdict.next_step for each in (best.entry_id, *differs, f"answers={verdict.claim.claim_id}"))


def test_a_long_note_shows_the_sentence_that_answers_and_is_only_related_otherwise(fleet):
    assert fleet.search_first("When does the courier collect parcels?").results[0].content.startswith("The courier")
    verdict = fleet.search_first("Do bicycles in the yard behind the workshop get stolen a lot?")
    assert (verdict.verdict, verdict.reason) == ("weak", "related")


@pytest.mark.parametrize(
    ("stored", "question"),
    [
        ("Non-production clusters use spot instances.", "What do production clusters use?"),
        ("Non-EU customers pay no VAT.", "Do EU customers pay VAT?"),
        ("The UK support number is 0800 123 456.", "What is the US support number?"),
        ("Plan C includes 5 seats.", "How many seats does plan A include?"),
        ("The June release is led by the web team.", "Who leads the May release?"),
        ("The capital of Australia is Canberra.", "What is the capital of Austria?"),
        ("Support reports to Finance.", "Who does Finance report to?"),
        ("The web service depends on Redis.", "What depends on the web service?"),
        ("Revenue in Q1 2024 was $3M.", "What was profit in Q1 2024?"),
        ("Standup is at 9:30 every morning.", "Where is standup?"),
        ("The Berlin office has 40 desks.", "Where is the Berlin office?"),
        ("What is the Jenkins admin URL?", "What is the Jenkins admin URL?"),
        ("TODO: find out the Kafka retention period.", "What is the Kafka retention period?"),
        ("`git branch -d` deletes a merged branch.", "What does git branch -D do?"),
        ("In JavaScript == converts types before it compares.", "How does === compare in JavaScript?"),
        ("`Error: Cannot find module 'react'`: run npm install react.", "Error: Cannot find module 'react-dom'"),
        (
            "`curl: (60) SSL certificate problem: unable to get local issuer certificate`: install our CA.",
            "curl: (60) SSL certificate problem: certificate has expired",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_the_same_words_in_another_sense_are_not_found(brain, stored, question):
    brain.ingest_fragment(stored)
    assert brain.search_first(question).verdict == "weak"


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        ("SSO is enabled.", "SSO is not enabled.", "Is SSO enabled?"),
        ("The pool size is 10.", "20.", "What is the pool size?"),
    ],
)
def test_a_denial_or_another_value_is_a_conflict(brain, one, other, question):
    brain.ingest_fragment(one)
    brain.ingest_fragment(other, answers=question)
    assert brain.search_first(question).reason == "conflict"


def test_an_excluded_entry_is_never_the_answer(fleet):
    assert fleet.search_first("API timeout -staging", claim=False).verdict == "weak"


@pytest.mark.parametrize("question", ["?", "--", "a", "🙂", "the of and", "\n\n.\n", "x" * 20_000, "a:\n" * 6_000])
def test_any_text_within_the_limit_gets_a_verdict(fleet, question):
    assert fleet.search_first(question, claim=False).verdict in ("weak", "missing")


def test_a_longer_question_is_refused(fleet):
    with pytest.raises(Invalid, match="at most 20000"):
        fleet.search_first("x" * 20_001)


@both_homes
def test_an_answer_on_another_subject_does_not_hide_the_true_one(brain):
    question = "What is the gateway timeout?"
    true = brain.ingest_fragment("The gateway timeout is 30 seconds.").entry_id
    bananas = brain.ingest_fragment("Bananas are yellow.", answers=question).entry_id
    verdict = brain.search_first(question)
    assert (verdict.verdict, ids(verdict.results), verdict.results[1].question) == ("found", [true, bananas], question)


@both_homes
def test_two_answers_that_disagree_are_a_conflict_until_one_is_corrected(brain):
    question = "How long are audit logs kept?"
    first, second = (brain.ingest_fragment(text, answers=question).entry_id for text in ("30 days.", "90 days."))
    verdict = brain.search_first(question, limit=1)
    assert (verdict.verdict, verdict.reason, set(ids(verdict.results))) == ("weak", "conflict", {first, second})
    brain.ingest_fragment("Audit logs are kept for 90 days.", supersedes=first)
    assert brain.search_first(question).verdict == "found"


@both_homes
def test_an_entry_past_its_review_is_stale(brain, monkeypatch):
    stored = brain.ingest_fragment(FACTS["timeout"], review_after="1d", source_url="https://example.org", library="a")
    best = brain.search_first("What is the staging API timeout?").results[0]
    assert (best.source_url, best.library) == ("https://example.org", "a")
    later(monkeypatch, entry, 90_000)
    verdict = brain.search_first("What is the staging API timeout?")
    assert (verdict.verdict, verdict.reason, ids(verdict.results)) == ("weak", "stale", [stored.entry_id])
    assert best.review_after in verdict.next_step


def test_the_command_shows_what_differs(path):
    run("add", FACTS["node"], "--brain", path)
    assert "differs: 22" in run("ask", "When is Node 22 end of life?", "--literal", "--brain", path).stdout


@pytest.mark.slow
def test_the_judge_holds_on_a_set_that_it_was_not_fitted_to(services):
    measured = figures([by_verdict(services, each) for each in store_set(services, OWN_SETS / HELD_OUT[0])])
    assert measured["near misses found"] <= 0.10
    assert measured["precision"] >= 0.85
    assert measured["known found"] >= 0.60
    assert measured["shown"] >= 0.92
