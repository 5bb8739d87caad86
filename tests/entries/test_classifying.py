"""What a fragment gets without being given it: its entities, and with `auto_classify` a category and tags."""

import pytest
from hypothesis import given, settings

from fleetbrain import Brain
from fleetbrain.core.access import Access
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.settings import Settings
from fleetbrain.retrieval.judge.entities import entities_of
from tests.helpers import agent, both_homes, ids, run_json
from tests.proof.test_parsers import made_of

DEPLOYS = [f"Rolling deploys of the payment service {end}." for end in ("drain pods", "need approval", "skip Fridays")]
NEW = "Rolling deploys of the payment service page nobody."


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("Node 18 reaches its end of life in April 2025.", "Node,Node 18"),
        (
            "We run PostgreSQL 16.2 and nginx v1.27.3 on Amazon Web Services.",
            "PostgreSQL,16.2,v1.27.3,Amazon Web Services",
        ),
        (
            "It fails with ECONNRESET, ERR_OSSL_EVP or ORA-00942, then error 1045.",
            "ECONNRESET,ERR_OSSL_EVP,ORA-00942,1045",
        ),
        ("An HTTP 502 from Stripe's API hits C++ and Node.js on s3.", "HTTP,HTTP 502,Stripe,API,C++,Node.js,s3"),
        ("Pin it to 2.4.10, as Alice and ALICE said.", "2.4.10,Alice"),
        ("Every 90 days. Wait 2.5 seconds, keep 10,000 rows and 16 GB, on Monday at 9:30.", ""),
        ("# Rolling Out The Change\nSee https://Example.org/A1, with [masked: AWS key].", ""),
        ("数据库备份每天运行。", ""),
        ("使用Redis 7.2的时候报错ECONNRESET，见https://Example.org/A1", "Redis,7.2,ECONNRESET"),
        ("It moved from Jenkins to GitHub Actions.", "Jenkins,GitHub Actions"),
        ("We run .NET at AT&T.", ".NET,AT&T"),
        ("DO NOT RESTART ON E1101\nENOSPC", "E1101,ENOSPC"),
    ],
)
def test_entities(text, entities):
    assert ",".join(entities_of(text)) == entities


@settings(max_examples=300)
@given(
    made_of(
        " ", "\n", ".", ",", "-", "_", ":", "'s", "Node", "error", "v1", "0", "1.0", "٣", "²", "half", "a", "GB", "$"
    )
)
def test_an_entity_is_a_part_of_its_text(text):
    assert all(entity in text and "," not in entity for entity in entities_of(text))


@both_homes
def test_entities_are_stored_follow_the_text_and_filter(fake_services):
    brain = agent(fake_services, "ada")
    entry_id = brain.ingest_fragment("Use Redis 7.2 against ECONNRESET.", title="Caching at Acme").entry_id
    assert (brain.get_entry(entry_id).entities, brain.get_entry(entry_id).metadata) == (
        "Redis,7.2,ECONNRESET,Acme",
        None,
    )
    assert ids(brain.get_recent(metadata={"entities": "redis"})) == [entry_id]
    assert brain.update_entry(entry_id, find="Redis 7.2", replace="Valkey").entities == "Valkey,ECONNRESET,Acme"
    assert brain.get_recent(metadata={"entities": "redis"}) == []
    assert brain.update_entry(entry_id, content="Nothing.", title="none").entities == ""


def labels(brain, text, **fields):
    entry = brain.get_entry(brain.ingest_fragment(text, **fields).entry_id)
    brain.delete_entry(entry.entry_id)
    return entry.category, entry.tags


def with_deploys(services, library=None):
    brain = agent(services, "ada")
    for number, text in enumerate(DEPLOYS):
        brain.ingest_fragment(text, category="project_doc", tags=["deploys", f"only-{number}"], library=library)
    Settings.change(services.store, {"auto_classify": True})
    return brain


def test_a_fragment_takes_what_it_lacks_and_its_neighbours_agree_on(fake_services):
    brain = with_deploys(fake_services)
    assert labels(brain, f"{NEW} A") == ("project_doc", "deploys")
    assert labels(brain, f"{NEW} B", category="knowledge") == ("knowledge", "deploys")
    assert labels(brain, f"{NEW} C", tags="mine") == ("project_doc", "mine")
    assert labels(brain, "Walruses eat clams.") == ("knowledge", "")
    first, again = brain.ingest_fragment(NEW), brain.ingest_fragment(NEW)
    assert "took the category project_doc and the tags deploys" in first.warnings[0]
    assert (again.duplicate, again.warnings) == (True, [])


def test_neighbours_that_disagree_give_nothing(local):
    brain = with_deploys(local)
    for end in ("cost money", "take long"):
        brain.ingest_fragment(f"Rolling deploys of the payment service {end}.", category="trading", tags="costs")
    assert labels(brain, NEW) == ("knowledge", "")


def test_it_is_a_setting_and_off_at_first(local, path):
    assert run_json("settings", "--brain", path)["auto_classify"] is False
    brain = with_deploys(local)
    run_json("settings", "--no-auto-classify", "--brain", path)
    assert labels(brain, f"{NEW} A") == ("knowledge", "")
    run_json("settings", "--auto-classify", "--brain", path)
    assert labels(brain, f"{NEW} B") == ("project_doc", "deploys")


@both_homes
@pytest.mark.parametrize("library", ["acme", None])
def test_labels_come_only_from_what_may_be_read(fake_services, library):
    everything = with_deploys(fake_services, library)

    def key(*libraries, **options):
        return Brain(fake_services, Caller("bo", "ship", "write", access=Access(libraries, **options)))

    shared = "" if library else "deploys"
    assert labels(key("globex"), f"{NEW} A") == ("knowledge", "")
    assert labels(key("globex", read_shared=True), f"{NEW} B")[1] == shared
    assert labels(everything, f"{NEW} C", library="globex")[1] == labels(everything, f"{NEW} D")[1] == shared
    assert labels(key("acme"), f"{NEW} E")[1] == ("deploys" if library else "")


def test_the_write_goes_ahead_without_the_index(local, monkeypatch):
    def asleep(wanted):
        raise Unavailable("the index is asleep")

    brain = with_deploys(local)
    monkeypatch.setattr(local.index, "candidates", asleep)
    stored = brain.ingest_fragment(NEW)
    assert (stored.category, stored.warnings) == ("knowledge", ["it was not classified: the index is asleep"])
