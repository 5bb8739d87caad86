"""`index`, `undo`, `export` and `import` over HTTP."""

import itertools
import threading
from contextlib import closing

import pytest

from fleetbrain import Conflict, Forbidden, Unavailable
from fleetbrain.admin import export_pages, undo
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.import_ import import_brain
from fleetbrain.admin.undo import undo_writes
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.services import Services
from fleetbrain.sync import local, receiving
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from tests.helpers import OPERATOR, agent, both_homes, index, run_json, serving, write_files


@pytest.fixture(autouse=True)
def _no_retries(monkeypatch):
    monkeypatch.setattr("fleetbrain.backends.remote._TRIES", 1)


@pytest.fixture
def other(tmp_path, fake):
    with closing(Services(SqliteBackend(str(tmp_path / "other.db")), lambda _: fake, fake.name)) as services:
        services.store.create()
        yield services


def send(site, key, path, **options):
    report = index_sources(site.remote(key), OPERATOR, [LocalSource(path, IndexOptions(**options))])
    return report.added, report.updated, report.unchanged, report.removed, len(report.skipped)


def synced(services):
    fields = ("entry_id", "title", "content", "tags", "metadata", "headings", "links", "path", "fingerprint")
    return [[getattr(entry, name) for name in fields] for entry in services.ledger if not entry.deleted]


def test_rows_and_documents_are_read_before_they_are_sent(site, tmp_path):
    files = {"faq.csv": "question;answer\nWho?;Ada.", "docs/a.html": "10<sup>6</sup>", "docs/.b.md.icloud": "bplist"}
    key, folder = site.key("ada", scope="write"), write_files(tmp_path, files)
    assert send(site, key, folder / "faq.csv", rows=True) == (1, 0, 0, 0, 0)
    assert send(site, key, folder / "docs") == (1, 0, 0, 0, 1)
    assert {(entry.content, entry.questions) for entry in site.services.ledger} == {("Ada.", ("Who?",)), ("10^6", ())}


@both_homes
def test_a_sync_over_http_stores_what_a_direct_one_does(site, other, tmp_path, monkeypatch):
    monkeypatch.setattr(receiving, "_PAGE", 2)
    files = {
        "a.md": "---\ntags: [Ops]\nrating: 7\n---\n# A\n## Part\nSee [[b]].",
        "dir/b.md": "B.",
        "gone.md": "Gone soon.",
        "blank.md": "Blank soon.",
        "rows.jsonl": '{"id": 1, "body": "One.", "collection": "rows"}\n{"id": 2, "body": "2", "collection": "rows"}',
    }
    vault, key = write_files(tmp_path / "vault", files), site.key("ada", scope="write")
    assert send(site, key, vault) == (6, 0, 0, 0, 0)
    index(other, vault)
    assert synced(site.services) == synced(other)
    for name in ("gone.md", "rows.jsonl"):
        (vault / name).unlink()
    write_files(vault, {"dir/b.md": "B, edited.", "blank.md": " "})
    assert send(site, key, vault) == (0, 1, 1, 4, 1)
    index(other, vault)
    assert synced(site.services) == synced(other)
    assert site.brain(key).search_brain("edited")[0].id == "dir/b.md"


def test_a_broken_connection_removes_nothing_and_the_next_run_carries_on(site, tmp_path):
    vault = write_files(tmp_path / "vault", {f"{number}.md": f"Note {number}." for number in range(743)})
    key, puts = site.key("ada", scope="write"), itertools.count()
    site.breaks = lambda path: path == "/sync/put" and next(puts) == 3
    with pytest.raises(Unavailable):
        send(site, key, vault)
    assert send(site, key, vault) == (443, 0, 300, 0, 0)
    site.requests.clear()
    assert (send(site, key, vault), len(site.requests)) == ((0, 0, 743, 0, 0), 3)
    (vault / "0.md").rename(vault / "moved.md")
    site.breaks = lambda path: path == "/sync/put"
    with pytest.raises(Unavailable):
        send(site, key, vault)
    assert site.brain(key).get_stats().entries == 743


def test_large_notes_go_in_requests_within_the_limit(site, tmp_path, monkeypatch):
    files = {"a.txt": '"a" ' * 500_000, "b.txt": '"b" ' * 500_000, "c.txt": '"' * 2_090_000 + " c"}
    monkeypatch.setattr(site.services.indexer, "converge", lambda _: None)
    assert send(site, site.key("ada"), write_files(tmp_path / "vault", files)) == (2, 0, 0, 0, 1)


def test_the_same_path_on_another_machine_is_another_source(site, tmp_path):
    vault, key = write_files(tmp_path / "vault", {"mine.md": "Mine."}), site.key("ada")
    send(site, key, vault, machine="laptop")
    (vault / "mine.md").rename(vault / "theirs.md")
    for take_over in (
        lambda: send(site, key, vault, machine="desktop"),
        lambda: send(site, site.key("bo"), vault, machine="laptop"),
        lambda: index(site.services, vault),
    ):
        with pytest.raises(Conflict, match="--adopt"):
            take_over()
    assert send(site, site.key("ada"), vault, machine="laptop") == (1, 0, 0, 1, 0)
    (vault / "theirs.md").unlink()
    with pytest.raises(Conflict, match="--prune"):
        send(site, key, vault, machine="laptop")


def test_a_removal_needs_the_fingerprint_and_a_put_is_checked(site, tmp_path):
    source, key = {"location": "/n", "kind": "file", "collection": "n"}, site.key("ada")
    record = {"id": "a", "origin": "a", "fingerprint": "new", "note": {"title": "A", "content": "A."}}
    assert site.post(key, "/sync/put", source | {"records": [record]}).json()["added"] == 1
    assert site.post(key, "/sync/remove", source | {"fingerprints": {"a": "old", "b": "x"}}).json()["removed"] == 0
    for bad in ({"created_at": "soon"}, {"headings": [[99, "H"]]}, {"content": "x" * 3_000_000}):
        spoiled = record | {"id": "b", "note": record["note"] | bad}
        assert len(site.post(key, "/sync/put", source | {"records": [spoiled]}).json()["skipped"]) == 1
    assert site.post(key, "/sync/put", source | {"records": [{"id": 1}]}).status_code == 400
    assert site.post(site.key("bo", scope="read"), "/sync/manifest", source).status_code == 403
    assert site.post(site.key("bo", scope="write"), "/admin/export").status_code == 403


def test_a_watcher_sends_an_edit_once_the_server_is_back(site, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_RETRY_SECONDS", 0)
    vault, key, stop, told = write_files(tmp_path / "vault", {"a.md": "One."}), site.key("ada"), threading.Event(), []

    def tell(outcome):
        told.append(outcome)
        site.breaks = lambda _: len(told) == 1
        if len(told) == 1:
            write_files(vault, {"a.md": "Two."})
        if len(told) == 3:
            stop.set()

    timer = threading.Timer(30, stop.set)
    timer.start()
    local.watch(site.remote(key), OPERATOR, [LocalSource(vault, IndexOptions())], tell, stop)
    timer.cancel()
    assert (isinstance(told[1], Unavailable), told[2].updated) == (True, 1)


@both_homes
def test_an_export_and_an_import_in_small_pages_lose_nothing_and_carry_on(site, other, tmp_path, monkeypatch):
    monkeypatch.setattr(export_pages, "_PAGE_BYTES", 2_000)
    monkeypatch.setattr("fleetbrain.admin.import_._VERSIONS_IN_A_BATCH", 3)
    brain = agent(other, "ada", "admin")
    index(other, write_files(tmp_path / "vault", {"a.md": "A."}), library="acme")
    log = brain.ingest_fragment("Log.").entry_id
    for number in range(8):
        brain.update_entry(log, append=f"Line {number}.")
    brain.delete_entry(brain.ingest_fragment("Purged.").entry_id, purge=True)
    export_brain(other, one := tmp_path / "one.jsonl")
    remote, calls = site.remote(site.key("root")), itertools.count(1)
    site.breaks = lambda _: next(calls) == 5
    with pytest.raises(Unavailable):
        import_brain(remote, one)
    assert import_brain(remote, one).skipped == []
    assert import_brain(remote, one).unchanged == 3
    site.requests.clear()
    site.breaks = lambda _: len(site.requests) == 2
    with pytest.raises(Unavailable):
        export_brain(remote, two := tmp_path / "two.jsonl", resume_as="me")
    assert not two.exists()
    assert export_brain(remote, two, resume_as="me") == 3
    resumed = len(site.requests)
    assert (two.read_bytes(), list(tmp_path.glob(".two*"))) == (one.read_bytes(), [])
    export_brain(remote, two, resume_as="me")
    assert resumed == len(site.requests) - resumed + 1
    with pytest.raises(Forbidden):
        import_brain(site.remote(site.key("lead", "acme")), one)
    assert export_brain(site.remote(site.key("lead", "acme")), two) == 1


@both_homes
def test_an_undo_in_pages_keeps_chains_of_corrections_together(site, monkeypatch):
    monkeypatch.setattr(undo, "_REVERTED", 1)
    ada, rogue = site.brain(site.key("ada", "acme")), site.brain(site.key("rogue", "acme", "other"))
    latest = true = ada.ingest_fragment("The limit is 5.").entry_id
    for number in (6, 7, 8):
        latest = rogue.ingest_fragment(f"The limit is {number}.", supersedes=latest).entry_id
    elsewhere = rogue.ingest_fragment("Nonsense.", library="other").entry_id
    lead = site.remote(site.key("lead", "acme"))
    assert len(undo_writes(lead, "rogue", 0, dry_run=True).reverted) == 4
    report = undo_writes(lead, "rogue", 0, dry_run=False)
    assert (len(report.reverted), report.conflicts) == (4, [])
    assert {hit.entry_id for hit in rogue.get_recent()} == {true, elsewhere}
    assert ada.get_history(true)[0].agent_id == "lead"


def test_the_commands_work_with_a_url_and_a_key(path, tmp_path):
    key = run_json("keys", "create", "--agent", "ada", "--ship", "s", "--scope", "admin", "--brain", path)["key"]
    vault = write_files(tmp_path / "vault", {"a.md": "Walruses sleep afloat."})
    with serving(path) as server:

        def call(*words):
            return run_json(*words, "--brain", server.url, env={"FLEETBRAIN_KEY": key})

        assert call("index", vault, "--library", "acme")["added"] == 1
        assert call("search", "where do big sea mammals rest", "-t", "0.1")["results"][0]["library"] == "acme"
        call("add", "Nonsense.")
        assert len(call("undo", "--agent", "ada", "--since", "1h")["reverted"]) == 1
        assert (
            call("export", tmp_path / "all.jsonl")["entries"]
            == call("import", tmp_path / "all.jsonl")["unchanged"]
            == 2
        )
        assert call("export", "--markdown", tmp_path / "out")["entries"] == 1
        assert call("whoami")["libraries"] is None
