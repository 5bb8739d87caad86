"""The embedded index against its record: models, pending vectors, `check`, `reindex`, `export` and `import`."""

import json
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from fleetbrain import Invalid, Unavailable
from fleetbrain.backends.embedded.backend import EmbeddedBackend
from fleetbrain.retrieval.calibration import calibrate
from fleetbrain.service.home import Home
from fleetbrain.service.indexing import IndexOptions, LocalSource, index_sources
from fleetbrain.service.transfer import export_brain, import_brain
from fleetbrain.service.upkeep import check, reindex
from fleetbrain.service.vault_export import export_vault
from tests.fakes import FakeEmbedder
from tests.helpers import OPERATOR, agent, ids, index, run, run_json, write_files


def with_model(backend, embedder):
    return Home(backend, lambda _: embedder, embedder.name)


def other_home(tmp_path):
    return with_model(EmbeddedBackend(str(tmp_path / "other.db")), FakeEmbedder())


@pytest.mark.parametrize("other", [FakeEmbedder("B", 16), FakeEmbedder("C", 8)], ids=lambda each: each.name)
def test_the_vectors_of_two_models_never_meet(embedded_backend, other):
    first = agent(with_model(embedded_backend, FakeEmbedder("A", 8)), "ada").ingest_fragment("A walrus.").entry_id
    home = with_model(embedded_backend, other)
    brain = agent(home, "ada")
    with pytest.raises(Unavailable, match="reindex"):
        brain.search_brain("walrus")
    second = brain.ingest_fragment("Another walrus.")
    assert not second.vectorized
    assert "reindex" in second.warnings[0]
    assert len(brain.search_brain("walrus", mode="keyword")) == 2
    assert (brain.get_stats().model, brain.get_stats().chunks) == ("A", 1)

    assert reindex(home).model == other.name
    assert set(ids(brain.search_brain("walrus", mode="semantic"))) == {first, second.entry_id}
    assert (check(home).ok, check(home).pending) == (True, 0)


def test_without_the_model_entries_are_stored_and_found_by_keyword(tmp_path, monkeypatch):
    with monkeypatch.context() as offline:
        (tmp_path / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / "x" / "onnx").mkdir(parents=True)
        offline.setenv("FLEETBRAIN_MODEL_CACHE", str(tmp_path))
        offline.setenv("HF_HUB_OFFLINE", "1")
        assert run_json("add", "A walrus.")["vectorized"] is False
        assert len(run_json("search", "walrus", "--mode", "keyword")["results"]) == 1
        [line] = run("search", "walrus", status=1).stderr.splitlines()
        assert "could not be loaded" in line
        assert "mode=keyword" in line
        assert run_json("check")["pending"] == 1
    assert run_json("search", "a large marine mammal with tusks", "-t", "0.1")["results"]


def test_the_default_model_folder_is_durable(monkeypatch, tmp_path):
    from fleetbrain import environment

    monkeypatch.delenv("FLEETBRAIN_MODEL_CACHE")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert environment.model_cache() == tmp_path / "fleetbrain" / "models"


def test_a_server_embeds_long_text_in_the_background_and_is_honest_meanwhile(local, fake, monkeypatch):
    calibrate(fake)  # It embeds several texts too, and must not wait at the gate.
    gate, embed = threading.Event(), fake.embed
    monkeypatch.setattr(fake, "embed", lambda texts: (len(texts) == 1 or gate.wait(20), embed(texts))[1])
    local.fill_in_background()
    brain = agent(local, "ada")
    try:
        stored = brain.ingest_fragment(" ".join(f"Walrus number {number} sleeps." for number in range(1_000)))
        assert not stored.vectorized
        assert ids(brain.search_brain("walrus")) == [stored.entry_id]
        with pytest.raises(Unavailable, match="still being embedded"):
            brain.search_brain("sourdough")
        gate.set()
        deadline = time.monotonic() + 20
        while local.index.pending() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert brain.search_brain("sourdough") == []
    finally:
        local.close()


def test_a_server_does_not_fail_a_miss_for_a_short_write_that_is_under_way(local, tmp_path, monkeypatch):
    index_sources(
        local,
        OPERATOR,
        [LocalSource(write_files(tmp_path / "vault", {"a.md": "A walrus."}), IndexOptions())],
        embed=False,
    )
    monkeypatch.setattr(local, "_fill", lambda: None)
    local.fill_in_background()
    assert agent(local, "ada").search_brain("sourdough") == []


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM cards",
        "DELETE FROM terms",
        "DELETE FROM vectors",
        "DELETE FROM facets",
        "UPDATE cards SET version = 9",
    ],
)
def test_check_finds_damage_and_repair_mends_it(path, damage):
    entry_id = run_json("add", "A walrus.", "--tags", "sea", "--brain", path)["entry_id"]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(damage)
    report = run_json("check", "--brain", path, status=1)
    assert report["missing"] + report["stale"] == [entry_id]
    assert run_json("check", "--repair", "--brain", path)["repaired"] == 1
    assert run_json("search", "walrus", "--tags", "sea", "--mode", "keyword", "--brain", path)["results"]


def test_the_index_can_be_thrown_away_and_rebuilt(local, path):
    brain = agent(local, "ada")
    brain.ingest_fragment("A walrus.")
    before = brain.search_brain("walrus")
    with closing(sqlite3.connect(path)) as db, db:
        for table in ("cards", "facets", "occurrences", "terms", "vectors", "pending", "meta"):
            db.execute(f"DROP TABLE {table}")
    with pytest.raises(Unavailable, match="reindex"):
        brain.search_brain("walrus")
    reindex(local)
    assert brain.search_brain("walrus") == before


def test_reindex_catches_up_with_writes_made_meanwhile(local, embedded_backend, monkeypatch):
    brain, new = agent(local, "ada"), FakeEmbedder("new", 16)
    edited = brain.ingest_fragment("A walrus.").entry_id
    writes, embed = (
        [lambda: brain.update_entry(edited, content="A seal."), lambda: brain.ingest_fragment("An otter.")],
        new.embed,
    )
    monkeypatch.setattr(new, "embed", lambda texts: (writes and writes.pop()(), embed(texts))[1])
    home = with_model(embedded_backend, new)
    reindex(home)
    assert (check(home).ok, check(home).pending, writes) == (True, 0, [])
    assert ids(agent(home, "ada").search_brain("seal", mode="semantic"))[0] == edited


@pytest.fixture
def exported(local, tmp_path):
    brain = agent(local, "ada", "admin")
    index(local, write_files(tmp_path / "vault", {"dir/a.md": "---\nrating: 7\n---\nSee [[b]].", "b.md": "B."}))
    old = brain.ingest_fragment("Timeout: 30\u2028seconds.", title="../a: b?", tags="ops").entry_id
    agent(local, "bo").update_entry(old, append="Or so.")
    brain.ingest_fragment("Timeout: 90 seconds.", title="../a: b?", supersedes=old, answers="How long is the timeout?")
    brain.delete_entry(brain.ingest_fragment("Gone.").entry_id)
    brain.delete_entry(brain.ingest_fragment("Purged.").entry_id, purge=True)
    assert export_brain(local, tmp_path / "one.jsonl") == 6
    return tmp_path / "one.jsonl"


def test_export_and_import_lose_nothing(exported, tmp_path):
    with closing(other_home(tmp_path)) as other:
        assert import_brain(other, exported).added == 6
        export_brain(other, tmp_path / "two.jsonl")
        assert (tmp_path / "two.jsonl").read_bytes() == exported.read_bytes()
        assert import_brain(other, exported).unchanged == 6
        assert agent(other, "ada").search_brain("timeout")[0].content == "Timeout: 90 seconds."
        (tmp_path / "vault" / "b.md").unlink()
        assert index(other, tmp_path / "vault").removed == 1


def test_import_carries_a_history_on_but_never_overwrites_one(local, exported, tmp_path):
    with closing(other_home(tmp_path)) as other:
        import_brain(other, exported)
        here, there = agent(local, "ada"), agent(other, "bo")
        entry_id = here.search_brain("timeout")[0].entry_id
        here.update_entry(entry_id, append="Checked.")
        export_brain(local, exported)
        assert import_brain(other, exported).updated == 1
        here.update_entry(entry_id, append="Mine.")
        there.update_entry(entry_id, append="Theirs.")
        export_brain(local, exported)
        assert [each["path"] for each in import_brain(other, exported).skipped] == [entry_id]
        assert there.get_entry(entry_id).content.endswith("Checked.\nTheirs.")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: lines[:-2], "cut short"),
        (lambda lines: [*lines[:4], lines[4][:30], *lines[5:]], "damaged at line 5"),
        (lambda lines: [line.replace('"version":1', '"version":"one"') for line in lines], "damaged"),
        (lambda lines: [json.dumps({"kind": "fleetbrain-export", "format": 99}), *lines[1:]], "upgrade"),
        (lambda lines: ['{"id": 1, "body": "a record"}'], "fleetbrain index"),
    ],
)
def test_a_bad_export_imports_nothing(exported, tmp_path, spoil, message):
    exported.write_text("\n".join(spoil(exported.read_text().rstrip("\n").split("\n"))))
    with pytest.raises(Invalid, match=message):
        import_brain(other_home(tmp_path), exported)
    assert not (tmp_path / "other.db").exists()


def test_export_never_overwrites_another_file(local, path):
    with pytest.raises(Invalid, match="not an export"):
        export_brain(local, path)


@pytest.mark.usefixtures("exported")
def test_a_markdown_export_is_a_vault_with_working_links(local, tmp_path):
    assert export_vault(local, tmp_path / "out") == 3
    names = sorted(str(note.relative_to(tmp_path / "out")) for note in (tmp_path / "out").rglob("*.md"))
    assert names == ["knowledge/a b.md", "vault/b.md", "vault/dir/a.md"]
    with closing(other_home(tmp_path)) as other:
        assert index(other, tmp_path / "out").warnings == []
        assert [edge.title for edge in agent(other, "ada").get_connections("dir/a").outgoing] == ["b"]
    with pytest.raises(Invalid, match="not empty"):
        export_vault(local, tmp_path / "out")
