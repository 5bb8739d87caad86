"""The embedded index against its record: `check`, `reindex`, and changing the model."""

import sqlite3
from contextlib import closing

import pytest

from fleetbrain import Unavailable
from fleetbrain.admin.check import check
from fleetbrain.admin.reindex import reindex
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent, ids, run_json


def with_model(backend, embedder):
    return Services(backend, lambda _: embedder, embedder.name)


@pytest.mark.parametrize("other", [FakeEmbedder("B", 16), FakeEmbedder("C", 8)], ids=lambda each: each.name)
def test_the_vectors_of_two_models_never_meet(embedded_backend, other):
    first = agent(with_model(embedded_backend, FakeEmbedder("A", 8)), "ada").ingest_fragment("A walrus.").entry_id
    services = with_model(embedded_backend, other)
    brain = agent(services, "ada")
    with pytest.raises(Unavailable, match="reindex"):
        brain.search_brain("walrus")
    second = brain.ingest_fragment("Another walrus.")
    assert not second.vectorized
    assert "reindex" in second.warnings[0]
    assert len(brain.search_brain("walrus", mode="keyword")) == 2
    assert (brain.get_stats().model, brain.get_stats().chunks) == ("A", 1)

    assert reindex(services).model == other.name
    assert set(ids(brain.search_brain("walrus", mode="semantic"))) == {first, second.entry_id}
    assert (check(services).ok, check(services).pending) == (True, 0)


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
    services = with_model(embedded_backend, new)
    reindex(services)
    assert (check(services).ok, check(services).pending, writes) == (True, 0, [])
    assert ids(agent(services, "ada").search_brain("seal", mode="semantic"))[0] == edited
