"""An index with the terms of release 1.0.0 renews itself wherever it is, and is searched all the while."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from fleetbrain.admin.check import check
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.setup import configure
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.filters import Filters
from fleetbrain.core.settings import Settings
from fleetbrain.indexing import fields
from fleetbrain.retrieval.analysis import FIRST_VERSION, VERSION
from fleetbrain.server.queue_worker import UPKEEP, handle_message
from fleetbrain.services import Services
from tests.auth.site import Site
from tests.helpers import agent, index, run_json, write_files
from tests.proof.release_1_0.release import released
from tests.proof.test_release_1_0 import needs_history

NOTES = {
    "engine.md": "The engine is written in C++.",
    "fruit.md": "Oranges hold vitamin C.",
    "cluster.md": "The cluster runs v1.27.3 in Wrocław.",
    "delay.md": "Мы отложили миграцию.",
    "plain.md": "Nothing here is spelled in another way.",
}
AS_RELEASED = {
    "C++": "engine.md",
    "v1.27.3": "cluster.md",
    "Wrocław": "cluster.md",
    '"отложили миграцию"': "delay.md",
    "spelled": "plain.md",
}
RENEWED = {"C++": "engine.md", "C": "fruit.md", "1.27": "cluster.md", "wroclaw": "cluster.md", "миграция": "delay.md"}


def found(brain, query):
    return [hit.id for hit in brain.search_brain(query, mode="keyword")]


def finds_what_the_release_found(brain):
    assert found(brain, "отложили -миграцию") == []
    return all(name in found(brain, query) for query, name in AS_RELEASED.items())


def is_renewed(brain):
    return all(found(brain, query) == [name] for query, name in RENEWED.items())


@pytest.fixture
def notes(tmp_path):
    return write_files(tmp_path / "notes", NOTES)


@contextmanager
def writing_old_terms(monkeypatch):
    """For copies, which release 1.0.0 did not have, and so cannot make."""
    terms_of = fields.terms_of
    with monkeypatch.context() as patch:
        patch.setattr(fields, "terms_of", lambda entry: terms_of(entry, FIRST_VERSION))
        patch.setattr("fleetbrain.backends.sqlite.keyword_writer.note_checked", lambda *_: None)
        patch.setattr("fleetbrain.backends.sqlite.index.renew_terms", lambda _: True)
        patch.setattr("fleetbrain.retrieval.analysis.VERSION", FIRST_VERSION)
        yield


@needs_history
def test_its_file(embedded_backend, path, notes, model, monkeypatch):
    released("-m", "fleetbrain", "index", notes, "--brain", path)
    brain = agent(services := Services(embedded_backend, lambda _: model), "ada")
    Settings.change(services.store, {"record_gaps": False})  # Recording one would wait for the writer below.
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN IMMEDIATE")  # A search waits for no writer, so nothing is renewed yet.
        assert finds_what_the_release_found(brain)
        assert found(brain, "wroclaw") == []
        assert [row["id"] for row in run_json("search", path, "Wrocław", program="search-tool")["results"]] == [
            "cluster.md"
        ]

    monkeypatch.setattr("fleetbrain.backends.sqlite.renewal._ROWS_IN_A_STEP", 1)
    steps = 0
    while not services.index.renew_terms():
        steps += 1
        with monkeypatch.context() as patch:
            patch.setattr("fleetbrain.backends.sqlite.renewal._ROWS_IN_A_STEP", 0)
            assert finds_what_the_release_found(brain)
    assert (steps >= len(NOTES), is_renewed(brain), services.index.pending(), check(services).ok) == (
        True,
        True,
        [],
        True,
    )

    # The release can still write to the file, and what it writes is renewed by the next search.
    released("-m", "fleetbrain", "index", write_files(notes, {"office.md": "An office in Łódź."}), "--brain", path)
    assert found(brain, "lodz") == ["office.md"]


@needs_history
@pytest.mark.parametrize("renewer", ["searches", "the indexer"])
def test_its_opensearch(renewer, clients, bucket, serverless, notes, model, monkeypatch, request):
    monkeypatch.setattr("fleetbrain.backends.aws.opensearch_index.INLINE_SECONDS", 20)
    monkeypatch.setattr("fleetbrain.backends.aws.upkeep.SHOWN_AFTER_SECONDS", 0)
    monkeypatch.setattr("fleetbrain.backends.aws.upkeep.PAGE_ENTRIES", 2)
    released("-m", "fleetbrain", "configure", serverless.url, "--brain", f"s3://{bucket}")
    released("-m", "fleetbrain", "index", notes, "--brain", f"s3://{bucket}")
    if renewer == "the indexer":
        configure(bucket, serverless.url, request.getfixturevalue("queue_url"), clients=clients)
    with closing(services := Services(CloudBackend(bucket, clients), lambda _: model)):
        brain, followers, turns = agent(services, "ada"), services.backend.followers, 0
        while followers.present().terms < VERSION:
            assert finds_what_the_release_found(brain)
            turns += 1
            if renewer == "the indexer":
                handle_message(services, UPKEEP, lambda: 0)  # With no time left, it does one page.
        assert turns == (3 if renewer == "the indexer" else 1)
        assert (is_renewed(brain), check(services).ok) == (True, True)
        assert brain.search_brain("citrus fruit", mode="semantic")[0].id == "fruit.md"
        assert services.index.counts(Filters()).chunks == len(NOTES)


def test_a_snapshot_and_a_functions_copy(cloud_backend, clients, bucket, fake, notes, tmp_path, monkeypatch):
    services = Services(cloud_backend, lambda _: fake, fake.name)
    index(services, notes)
    cloud_backend.followers.change(search="auto")
    with writing_old_terms(monkeypatch):
        cloud_backend.upkeep.after_write()

    def snapshot_terms():
        cloud_backend.snapshots.download("snapshots/whole", file := tmp_path / "snapshot.db")
        with closing(Copy(str(file))) as copy, copy.database.read() as db:
            return " ".join(text for (text,) in db.execute("SELECT text FROM terms")).split()

    assert "wrocław" in snapshot_terms()
    with closing(function := Services(CloudBackend(bucket, clients), lambda _: fake)):
        assert is_renewed(agent(function, "ada"))
        assert function.index._copy.loaded
    cloud_backend.upkeep.after_write()
    assert {"wrocław", "wroclaw"}.intersection(snapshot_terms()) == {"wroclaw"}


def test_a_replica_even_offline(local, notes, tmp_path, monkeypatch):
    index(local, notes)
    site = Site(local)
    with site.brain(site.key("ada"), tmp_path / "replica.db") as brain:
        with writing_old_terms(monkeypatch):
            brain.get_stats()
            site.breaks = lambda path: True
            assert found(brain, "wroclaw") == []
        assert is_renewed(brain)
