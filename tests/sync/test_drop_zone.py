"""Files copied to `sources/` become entries, as those of a local folder do."""

import json
import unicodedata

import pytest

from fleetbrain import Invalid
from fleetbrain.admin.check import check
from fleetbrain.sync import drop_zone
from fleetbrain.sync.collections import Source, own
from tests.helpers import index, write_files
from tests.readers.documents import pdf, scan

VAULT = {
    "Plan + notes 100%.md": "---\ntags: [ops]\n---\n# Plan\nWalruses sleep afloat. [[Café]]",
    unicodedata.normalize("NFD", "sub/Café.md"): "Espresso at nine.",
    "sub/.gitignore": "*.log\n",
    "sub/debug.log": "ignored",
    "tickets.jsonl": '{"id": 1, "body": "The printer jams."}\n{"id": 2, "collection": "other", "body": "No toner."}',
    ".obsidian/app.json": "{}",
    ".env": "PASSWORD=hunter2",
    "photo.png": b"\x89PNG\0",
    "empty.md": "",
}


def records(numbers, body="text"):
    return "\n".join(json.dumps({"id": n, "body": f"{body} {n}"}) for n in numbers)


def event(key):
    return json.dumps({"Records": [{"eventName": "ObjectRemoved:Delete", "s3": {"object": {"key": key}}}]})


def test_a_vault_gives_the_entries_that_a_local_folder_gives(queued, local, tmp_path):
    def described(services):
        return {(it.entry_id, it.id, it.title, it.content, it.tags, it.links, it.fingerprint) for it in services.ledger}

    index(local, write_files(tmp_path / "vault", VAULT))
    queued.upload({f"vault/{name}": content for name, content in VAULT.items()} | {"vault/folder/": ""})
    queued.settle()
    assert described(queued.services) == described(local)
    assert len(described(local)) == 4
    assert [hit.id for hit in queued.brain.search_brain("walruses")] == ["Plan + notes 100%.md"]
    assert queued.brain.get_stats().last_synced.keys() == {"vault", "other"}
    assert queued.problems == []


def test_edits_renames_and_deletes_follow(queued):
    composed, decomposed = "v/é.md", unicodedata.normalize("NFD", "v/é.md")
    queued.upload({"v/a.md": "pelican", "v/b.md": "heron", "v/c.md": "stork", decomposed: "egret"})
    queued.drain()
    queued.upload({"v/a.md": "walrus", "v/b.md": None, "v/d.md": "heron", "v/c.md": " "})
    queued.upload({composed: "egret", decomposed: None})
    queued.settle()
    assert queued.synced() == {"v/a.md": "walrus", "v/d.md": "heron", composed: "egret"}
    assert queued.brain.search_brain("pelican stork", mode="keyword") == []


def test_an_event_only_says_where_to_look(queued):
    queued.upload({"v/a b+c.md": "walrus"})
    queued.handle(event("sources/v/a+b%2Bc.md"))
    for key in (
        "sources/v/never.md",
        "sources/v/" + "é" * 500,
        "sources/",
        "entries/README",
        "entries/ub-000000000000",
        "claims/abc",
    ):
        queued.handle(event(key))
    queued.handle(json.dumps({"Service": "Amazon S3", "Event": "s3:TestEvent"}))
    assert queued.synced() == {"v/a b+c.md": "walrus"}


@pytest.mark.parametrize(("body", "advice"), [("not JSON", "delete it"), ('{"format": 99}', "deploy again")])
def test_a_message_that_is_not_understood_fails_and_says_why(queued, body, advice):
    with pytest.raises(Invalid, match=advice):
        queued.handle(body)


def test_a_gitignore_hides_and_reveals_files_that_came_before_it(queued):
    queued.upload({"v/keep.md": "kept", "v/drafts/a.md": "draft"})
    queued.drain()
    queued.upload({"v/.gitignore": "drafts/"})
    queued.settle()
    assert queued.synced().keys() == {"v/keep.md"}
    queued.upload({"v/.gitignore": None})
    queued.settle()
    assert queued.synced().keys() == {"v/keep.md", "v/drafts/a.md"}


def test_a_gitignore_that_is_not_text_holds_its_folder_as_it_is(queued):
    queued.upload({"v/old.md": "old"})
    queued.drain()
    queued.upload({"v/.gitignore": bytes(range(256)), "v/new.md": "new"})
    queued.settle()
    assert queued.synced() == {"v/old.md": "old"}
    assert "a .gitignore cannot be read" in check(queued.services, repair=True).warnings[0]


def test_a_collection_restored_from_another_bucket_follows_its_folder_here(queued):
    own(queued.services.store, "v", Source("s3://the-old-bucket/sources/v/", "file", "v"), adopt=False)
    queued.upload({"v/a.md": "walrus"})
    queued.handle(event("sources/v/a.md"))
    assert (queued.synced(), queued.problems) == ({"v/a.md": "walrus"}, [])


def test_unreadable_files_are_reported_and_block_nothing(queued, tmp_path):
    index(queued.services, write_files(tmp_path / "mine", {"local.md": "local"}))
    queued.upload({"v/r.jsonl": records([1, 2])})
    queued.drain()
    bad = {"v/bad.pdf": "no PDF", "v/r.jsonl": records([1]) + '\n"private words"', "loose.md": "x", "mine/a.md": "x"}
    queued.upload({**bad, "v/good.md": "good"})
    queued.settle()
    assert queued.synced().keys() == {"mine/local.md", "v/1", "v/2", "v/good.md"}
    for lines in (queued.problems, check(queued.services).warnings):
        assert sorted(line.partition(":")[0] for line in lines) == sorted(bad)
    assert "private words" not in str(queued.problems), "these lines are logged"
    queued.upload(dict.fromkeys(bad))
    queued.settle()
    assert check(queued.services).warnings == []


def test_a_jsonl_file_too_large_for_one_invocation_finishes(queued, monkeypatch):
    monkeypatch.setattr(drop_zone, "_RECORDS_AT_LEAST", 3)
    monkeypatch.setattr("fleetbrain.sync.engine.BATCH_RECORDS", 2)
    monkeypatch.setattr("fleetbrain.backends.aws.drop_zone._BLOCK", 64)
    queued.upload({"c/r.jsonl": records(range(10))})
    queued.handle(event("sources/c/r.jsonl"), seconds_left=0)
    assert len(queued.synced()) == 3
    queued.drain(seconds_left=0)
    queued.upload({"c/r.jsonl": records(range(10), "newer")})
    queued.handle(event("sources/c/r.jsonl"), seconds_left=0)
    # It is replaced while its continuation waits: one record is now blank, one is new, and five are gone.
    queued.upload({"c/r.jsonl": '{"id": 0}\n' + records([1, 2, 3, 4, 10], "newest")})
    queued.drain(seconds_left=0)
    assert queued.synced() == {f"c/{n}": f"newest {n}" for n in (1, 2, 3, 4, 10)}
    queued.settle()


def test_a_file_that_changes_while_it_is_stored_is_read_again(queued, monkeypatch):
    queued.upload({"v/a.md": "first"})
    upsert = queued.services.ledger.upsert

    def overtaken(*arguments):
        monkeypatch.setattr(queued.services.ledger, "upsert", upsert)
        queued.upload({"v/a.md": "second"})
        queued.handle(event("sources/v/a.md"))
        return upsert(*arguments)

    monkeypatch.setattr(queued.services.ledger, "upsert", overtaken)
    queued.handle(event("sources/v/a.md"))
    assert queued.synced() == {"v/a.md": "second"}


def test_repair_mends_files_whose_events_were_lost(queued):
    queued.upload({"v/edited.md": "old", "v/gone.md": "old", "v/same.md": "old"})
    queued.settle()
    queued.upload({"v/edited.md": "new", "v/gone.md": None, "v/new.md": "new"})
    queued.lose(3)
    report = check(queued.services)
    assert (report.ok, report.files) == (False, ["v/edited.md", "v/gone.md", "v/new.md"])
    report = check(queued.services, repair=True)
    assert (report.ok, report.pending) == (True, 0)
    assert queued.synced() == {"v/edited.md": "new", "v/same.md": "old", "v/new.md": "new"}


@pytest.mark.usefixtures("without_ocr")
def test_check_names_a_page_that_was_not_read(queued):
    queued.upload({"v/a.pdf": pdf("Typed.", scan("Signed")), "v/a.md~": "old", "v/logseq/bak/a.md": "old"})
    queued.settle()
    assert queued.synced() == {"v/a.pdf": "## Page 1\n\nTyped."}
    [warning] = check(queued.services).warnings
    assert warning.startswith("v/a.pdf: page 2 is not read")


def test_a_note_that_is_only_in_icloud_is_kept_and_reported(queued):
    queued.upload({"v/a.md": "walrus"})
    queued.drain()
    queued.upload({"v/a.md": None, "v/.a.md.icloud": "bplist"})
    queued.settle()
    [warning] = check(queued.services).warnings
    assert (queued.synced(), warning[:29]) == ({"v/a.md": "walrus"}, "v/a.md: it is only in iCloud;")
    queued.upload({"v/.a.md.icloud": None})
    queued.settle()
    assert queued.synced() == {}


def test_repair_reads_again_what_an_older_reader_has_read(queued, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(drop_zone, "READER_VERSION", "1")
        before.setattr("fleetbrain.readers.records.READER_VERSION", "1")
        before.setattr("fleetbrain.readers.html.walk.written", lambda runs: "".join(run.text for run in runs))
        queued.upload({"v/a.html": "10<sup>6</sup>"})
        queued.settle()
    report = check(queued.services)
    assert (queued.synced(), report.ok, "check --repair" in report.warnings[0]) == ({"v/a.html": "106"}, True, True)
    assert (check(queued.services, repair=True).warnings, queued.synced()) == ([], {"v/a.html": "10^6"})
