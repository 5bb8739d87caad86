"""Ingesting, editing and deleting, in both homes."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from fleetbrain import Brain, Conflict, Forbidden, Invalid, NotFound
from fleetbrain.core import ledger
from fleetbrain.core.entry import Caller
from fleetbrain.core.settings import Settings
from tests.helpers import agent, both_homes, ids, index, write_files


@both_homes
def test_an_entry_comes_back_as_it_was_stored(brain):
    text = "# Key rotation\r\n\r\nEvery 90 days.\x00 🔑\n"
    stored = brain.ingest_fragment(text, tags=["Key Rotation", "on_call"], source_url="https://example.org/keys")
    assert re.fullmatch(r"ub-[0-9a-f]{12}", stored.entry_id)
    assert (stored.write_status, stored.vectorized, stored.duplicate, stored.similar) == ("success", True, False, [])
    entry = brain.get_entry(stored.entry_id).model_dump()
    assert entry.pop("created_at") == entry.pop("updated_at")
    assert entry == {
        "entry_id": stored.entry_id,
        "title": "Key rotation",
        "content": text,
        "category": "knowledge",
        "subcategory": None,
        "tags": "key-rotation,on-call",
        "entities": "",
        "source": "manual",
        "source_ship": "ada-ship",
        "agent_id": "ada",
        "ss_agent_id": "ada",
        "version": 1,
        "updated_by": "ada",
        "source_url": "https://example.org/keys",
    }


@both_homes
def test_only_identical_text_is_a_duplicate(services):
    with ThreadPoolExecutor() as pool:
        texts = ["The gateway timeout is 30 seconds.", "  The gateway timeout is 30 seconds.\r\n"]
        first, second = pool.map(lambda name, text: agent(services, name).ingest_fragment(text), ["ada", "bo"], texts)
    assert first.entry_id == second.entry_id
    assert {first.duplicate, second.duplicate} == {True, False}
    third = agent(services, "ada").ingest_fragment("The gateway timeout is 90 seconds.")
    assert (third.duplicate, ids(third.similar)) == (False, [first.entry_id])
    assert not agent(services, "ada").ingest_fragment(texts[0], library="other").duplicate


def test_the_same_text_revives_an_expired_entry_and_leaves_others_as_they_are(brain):
    expired = brain.ingest_fragment("An offer.", expires_at="2020-01-01").entry_id
    assert brain.ingest_fragment("An offer.").duplicate
    assert ids(brain.get_recent()) == [expired]

    brain.update_entry(expired, content="A better offer.")
    assert "edited" in brain.ingest_fragment("An offer.").warnings[0]
    assert brain.get_entry(expired).content == "A better offer."

    brain.delete_entry(expired)
    assert "deleted" in brain.ingest_fragment("An offer.").warnings[0]
    assert brain.get_recent() == []


def test_identities_whose_ids_collide_stay_apart(brain, monkeypatch):
    real = ledger.possible_ids
    monkeypatch.setattr(ledger, "possible_ids", lambda _: real("f" * 64))
    one, two = (brain.ingest_fragment(text).entry_id for text in ("One.", "Two."))
    assert (one, two) == ("ub-ffffffffffff", "ub-000000000000")
    brain.delete_entry(one, purge=True)
    assert brain.ingest_fragment("Two.").entry_id == two


@both_homes
def test_an_update_keeps_what_is_omitted_and_clears_what_is_null(services, brain):
    entry_id = brain.ingest_fragment(
        "Retries: 3.\nTimeout: 30.", tags="ops", lifecycle="draft", subcategory="net"
    ).entry_id
    bo = agent(services, "bo")
    entry = bo.update_entry(entry_id, find="30", replace="90", lifecycle=None)
    assert (entry.content, entry.tags, entry.subcategory, entry.lifecycle) == (
        "Retries: 3.\nTimeout: 90.",
        "ops",
        "net",
        None,
    )
    assert bo.update_entry(entry_id, append="Owner: pelican.", if_version=2).content.endswith("90.\nOwner: pelican.")
    assert bo.update_entry(entry_id, tags="ops").version == 3
    assert ids(brain.search_brain("pelican", mode="keyword")) == [entry_id]
    assert brain.search_brain("30", mode="keyword") == []
    assert [(each.version, each.agent_id) for each in brain.get_history(entry_id)] == [(3, "bo"), (2, "bo"), (1, "ada")]
    assert brain.get_entry(entry_id, version=1).content == "Retries: 3.\nTimeout: 30."


def test_a_derived_title_follows_the_text_and_a_stated_one_stays(local):
    brain = agent(local, "ada")
    derived, stated = (
        brain.ingest_fragment("Port 8080.", title=title, library=title).entry_id for title in (None, "Port")
    )
    assert [brain.update_entry(each, find="8080", replace="9090").title for each in (derived, stated)] == [
        "Port 9090.",
        "Port",
    ]
    for front, title in [("title: Stated", "Stated"), ("tags: [a]", "Heading")]:
        assert brain.ingest_fragment(f"---\n{front}\n---\n# Heading\nText.").title == title


def test_a_refused_update_changes_nothing(brain):
    entry_id = brain.ingest_fragment("one two two").entry_id
    refused = [
        (Conflict, "version 1, not 7", {"title": "New", "if_version": 7}),
        (Invalid, "matches 2 times", {"title": "New", "find": "two", "replace": "2"}),
        (Invalid, "matches 0 times", {"find": "three", "replace": "3"}),
        (Invalid, "go together", {"find": "one"}),
        (Invalid, "one of them", {"content": "a", "append": "b"}),
        (Invalid, "empty", {"content": " "}),
        (Invalid, "nothing to change", {}),
        (Invalid, "unknown category", {"title": "New", "category": "nope"}),
    ]
    for error, message, changes in refused:
        with pytest.raises(error, match=message):
            brain.update_entry(entry_id, **changes)
    assert len(brain.get_history(entry_id)) == 1


@both_homes
def test_appends_at_the_same_time_all_land(fake_services):
    brain = agent(fake_services, "ada")
    entry_id = brain.ingest_fragment("Log:").entry_id
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: brain.update_entry(entry_id, append=f"line{number}"), range(6)))
    assert sorted(brain.get_entry(entry_id).content.split()[1:]) == [f"line{number}" for number in range(6)]
    assert [each.version for each in brain.get_history(entry_id)] == [7, 6, 5, 4, 3, 2, 1]


def test_a_retried_request_is_applied_once(services, brain):
    entry_id = brain.ingest_fragment("Log:").entry_id
    for _ in range(2):
        assert (
            Brain(services, Caller("ada", "ship", request="r1")).update_entry(entry_id, append="x").content == "Log:\nx"
        )
    for _ in range(2):
        assert Brain(services, Caller("ada", "ship", request="r2")).delete_entry(entry_id).deleted


@both_homes
def test_deleting_keeps_the_history_and_purging_does_not(services, brain):
    entry_id = brain.ingest_fragment("A walrus.").entry_id
    assert brain.delete_entry(entry_id).model_dump() == {"entry_id": entry_id, "deleted": True}
    assert brain.search_brain("walrus", include_inactive=True) == []
    for call in (brain.get_entry, brain.delete_entry, lambda it: brain.update_entry(it, title="x")):
        with pytest.raises(NotFound, match="deleted"):
            call(entry_id)
    assert brain.get_entry(entry_id, version=1).content == "A walrus."
    assert [each.deleted for each in brain.get_history(entry_id)] == [True, False]

    with pytest.raises(Forbidden, match="admin"):
        agent(services, "bo").delete_entry(entry_id, purge=True)
    brain.delete_entry(entry_id, purge=True)
    for call in (brain.get_history, lambda it: brain.get_entry(it, version=1)):
        with pytest.raises(NotFound, match="purged"):
            call(entry_id)


def test_a_synced_entry_belongs_to_its_source(services, brain, tmp_path):
    index(services, write_files(tmp_path / "vault", {"a.md": "A walrus."}))
    entry_id = brain.get_entry(collection="vault", id="a.md").entry_id
    for call in (
        lambda: brain.update_entry(entry_id, title="x"),
        lambda: brain.delete_entry(entry_id),
        lambda: brain.ingest_fragment("A seal.", supersedes=entry_id),
    ):
        with pytest.raises(Conflict, match=r"a\.md in collection 'vault'"):
            call()
    assert brain.get_stats().entries == 1


def test_long_content_is_read_in_pages(brain):
    entry_id = brain.ingest_fragment("0123456789").entry_id
    page = brain.get_entry(entry_id, offset=2, max_chars=5)
    assert (page.content, page.next_offset) == ("23456", 7)
    last = brain.get_entry(entry_id, offset=7, max_chars=5)
    assert (last.content, last.next_offset) == ("789", None)


def test_a_file_gives_its_title_category_and_tags(local, tmp_path):
    brain = agent(local, "ada")
    write_files(
        tmp_path, {"tool.py": "# comment\nprint(1)", "n.md": "---\ntitle: Plan\ntags: [a]\n---\nText.", ".env": "A=1"}
    )
    code = brain.ingest_fragment(path=tmp_path / "tool.py")
    assert (code.title, code.category) == ("tool", "source_code")
    note = brain.get_entry(brain.ingest_fragment(path=tmp_path / "n.md", tags="b").entry_id)
    assert (note.title, note.content, note.tags) == ("Plan", "Text.", "b,a")
    assert brain.ingest_fragment(path="Text in the path.", input_type="text").title == "Text in the path."
    with pytest.raises(Invalid, match="secrets"):
        brain.ingest_fragment(path=tmp_path / ".env")
    with pytest.raises(NotFound, match="send text as content"):
        brain.ingest_fragment(path="Text that was meant as content.")


def test_settings_add_categories(local):
    Settings.change(local.store, {"categories": ["recipes"]})
    brain = agent(local, "ada")
    assert brain.ingest_fragment("Soup.", category="recipes").category == "recipes"
    assert brain.get_stats().categories == {"recipes": 1}


@both_homes
def test_stats_count_active_entries(services, brain, tmp_path):
    index(services, write_files(tmp_path / "vault", {"a.md": "---\ndate: 2020-05-06\n---\nA walrus."}))
    day = brain.get_entry(brain.ingest_fragment("A film.", category="media").entry_id).created_at[:10]
    brain.delete_entry(brain.ingest_fragment("Gone.").entry_id)
    stats = brain.get_stats()
    assert (stats.entries, stats.chunks, stats.categories) == (2, 2, {"knowledge": 1, "media": 1})
    assert (stats.collections, list(stats.last_synced)) == ({"vault": 1}, ["vault"])
    assert (stats.agents, stats.days) == ({"ada": 1, "operator": 1}, {"2020-05-06": 1, day: 1})
