"""Entries that wait for their vectors: without the model, and behind a server's background thread."""

import threading
import time

import pytest

from fleetbrain import Unavailable, environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.retrieval.calibration import calibrate
from fleetbrain.services import Services
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from tests.helpers import OPERATOR, agent, ids, process_json, run_json, run_process, web_server, write_files


def test_without_the_model_entries_are_stored_and_found_by_keyword(tmp_path, monkeypatch):
    with monkeypatch.context() as offline:
        (tmp_path / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / "x" / "onnx").mkdir(parents=True)
        offline.setenv("FLEETBRAIN_MODEL_CACHE", str(tmp_path))
        offline.setenv("HF_HUB_OFFLINE", "1")
        assert process_json("add", "A walrus.")["vectorized"] is False
        assert len(process_json("search", "walrus", "--mode", "keyword")["results"]) == 1
        [line] = run_process("search", "walrus", status=1).stderr.splitlines()
        assert "could not be loaded" in line
        assert "mode=keyword" in line
        assert process_json("check")["pending"] == 1
    assert run_json("search", "a large marine mammal with tusks", "-t", "0.1")["results"]


def test_the_default_model_folder_is_durable(monkeypatch, tmp_path):
    monkeypatch.delenv("FLEETBRAIN_MODEL_CACHE")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert environment.model_cache() == tmp_path / "fleetbrain" / "models"


def test_a_server_embeds_long_text_in_the_background_and_is_honest_meanwhile(local, fake, monkeypatch):
    calibrate(fake)  # It embeds several texts too, and must not wait at the gate.
    gate, embed = threading.Event(), fake.embed
    monkeypatch.setattr(fake, "embed", lambda texts: (len(texts) == 1 or gate.wait(20), embed(texts))[1])
    local.schedule.start_background()
    brain = agent(local, "ada")
    try:
        stored = brain.ingest_fragment(" ".join(f"Walrus number {number} sleeps." for number in range(1_000)))
        assert not stored.vectorized
        assert ids(brain.search_brain("walrus")) == [stored.entry_id]
        assert brain.search_brain("sourdough") == []
        missed = brain.search_first("How long does sourdough rise?")
        assert missed.verdict == "missing"
        assert "1 new entry is still being embedded" in missed.next_step
        gate.set()
        deadline = time.monotonic() + 20
        while local.index.pending() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert "embedded" not in brain.search_first("How long does sourdough rise?").next_step
    finally:
        local.close()


def test_a_server_does_not_fail_a_miss_for_a_short_write_that_is_under_way(local, tmp_path, monkeypatch):
    index_sources(
        local,
        OPERATOR,
        [LocalSource(write_files(tmp_path / "vault", {"a.md": "A walrus."}), IndexOptions())],
        embed=False,
    )
    monkeypatch.setattr(local.schedule, "_embed_pending", lambda: None)
    local.schedule.start_background()
    assert agent(local, "ada").search_brain("sourdough") == []


def test_only_a_brain_that_is_mostly_unembedded_cannot_vouch_for_a_miss(local, tmp_path, monkeypatch):
    def load(name, count):
        notes = write_files(tmp_path / name, {f"{at}.md": f"Walrus {name} {at}." for at in range(count)})
        index_sources(local, OPERATOR, [LocalSource(notes, IndexOptions())], embed=name == "old")

    load("old", 100)
    monkeypatch.setattr(local.schedule, "_embed_pending", lambda: None)
    local.schedule.start_background()
    load("some", 70)
    assert agent(local, "ada").search_brain("sourdough") == []
    load("more", 70)
    with pytest.raises(Unavailable, match="still being embedded"):
        agent(local, "ada").search_brain("sourdough")
    assert agent(local, "ada").search_brain("sourdough", collection="old") == []


def test_of_several_servers_on_one_file_only_one_embeds_an_entry(local, path, fake, tmp_path, monkeypatch):
    notes = write_files(tmp_path / "vault", {"a.md": " ".join(f"Walrus number {at} sleeps." for at in range(1_000))})
    index_sources(local, OPERATOR, [LocalSource(notes, IndexOptions())], embed=False)
    embed = fake.embed
    monkeypatch.setattr(fake, "embed", lambda texts: (time.sleep(0.3), embed(texts))[1])
    servers = [Services(SqliteBackend(str(path)), lambda _: fake, fake.name) for _ in range(5)]
    for each in servers:
        each.schedule.start_background()
    deadline = time.monotonic() + 20
    while local.index.pending() and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(0.3)
    for each in servers:
        each.close()
    assert len(fake.embedded) == len(set(fake.embedded)) > 1


def test_a_missing_model_is_announced_and_fails_without_waiting(tmp_path, monkeypatch):
    run_json("add", "A walrus.")
    with web_server(lambda _: (503, {}, "")) as hub:
        monkeypatch.setenv("FLEETBRAIN_MODEL_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        announced, failed = run_process("search", "walrus", status=1).stderr.splitlines()
    assert ("downloading the model" in announced, "mode=keyword" in failed) == (True, True)
    assert len([each for each in hub.requests if "MiniLM" in each.path]) == 1
