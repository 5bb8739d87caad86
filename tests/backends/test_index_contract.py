"""What every Index must do. Pools are checked against plain arithmetic, so the homes cannot rank differently."""

import random
from dataclasses import replace

import numpy as np
import pytest

from fleetbrain import Unavailable
from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import Filters, title_facet
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import CandidateQuery, Chunk
from fleetbrain.indexing.fields import IndexedFields
from fleetbrain.retrieval.bm25 import idf, saturation
from fleetbrain.retrieval.query import parse_query
from fleetbrain.retrieval.vectors import centroid, unit
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import OPERATOR

MODEL = "fake"
EVERYTHING = Filters()

CLOUD_WAYS = [pytest.param(name, marks=pytest.mark.slow) for name in ("cloud", "cloud_tail", "cloud_copy")]
pytestmark = pytest.mark.parametrize("backend", ["embedded", *CLOUD_WAYS], indirect=True)


def towards(axis, by=0.0):
    """A unit vector: along one axis, and `by` along the last."""
    return unit(np.eye(384, dtype=np.float32)[axis] + np.float32(by) * np.eye(384, dtype=np.float32)[-1])


class Bench:
    """Writes entries to the record, and then to the index with the vectors given."""

    def __init__(self, backend):
        self.index = backend.index
        self.ledger = Services(backend, lambda _: FakeEmbedder(MODEL)).ledger

    def record(self, name, content="text", vectors=None, **fields):
        def edit(present):
            return replace(present, **{"title": name, "content": content, **fields})

        entry = self.ledger.upsert(digest(name), OPERATOR, edit).after
        vectors = [] if entry.deleted else [towards(0)] if vectors is None else vectors
        return entry, [Chunk(at, at + 1, digest(name, str(at))[:16], vector) for at, vector in enumerate(vectors)]

    def add(self, *arguments, **fields):
        entry, chunks = self.record(*arguments, **fields)
        self.index.replace(MODEL, [(entry, chunks)])
        return entry.entry_id

    def pool(self, text="", vector=None, size=10, filters=EVERYTHING):
        query = parse_query(text)
        words = (query.terms, len(query.words), query.phrases, query.excluded)
        return self.index.candidates(CandidateQuery(filters, size, *words, title_facet(text), vector, MODEL))

    def found(self, *arguments, **options):
        return set(self.pool(*arguments, **options).entry_ids)


@pytest.fixture
def bench(backend):
    return Bench(backend)


def test_an_empty_index_has_nothing_and_no_model(bench):
    assert bench.found("anything", towards(0)) == set()
    assert (bench.index.model(), bench.index.versions(), bench.index.counts(Filters()).entries) == (None, {}, 0)
    assert bench.index.browse(EVERYTHING, 5, 0) == bench.index.nodes(EVERYTHING, 5) == bench.index.pending() == []


def test_every_column_of_a_pool_is_exact_for_every_candidate(bench):
    rng, dice = np.random.default_rng(1), random.Random(1)
    words = ["kiwi", "lime", "mango", "olive", "peach", "quince", "rye", "sage"]

    def text():
        return " ".join(dice.choices(words, range(1, 9), k=dice.randint(1, 60)))

    def vectors():
        return unit(rng.standard_normal((dice.randint(1, 5), 384), np.float32))

    written = [bench.record(f"note{n}", text(), vectors()) for n in range(24)]
    bench.index.replace(MODEL, written)
    written[:6] = [bench.record(f"note{n}", text(), vectors()) for n in range(6)]  # Old versions must not count.
    bench.index.replace(MODEL, written[:6])
    probe, terms = vectors()[0], parse_query("kiwi mango absent").terms

    pool = bench.pool("kiwi mango absent", probe, size=5)

    cards = {entry.entry_id: IndexedFields.of(entry).terms for entry, _ in written}
    matrices = {entry.entry_id: np.array([chunk.vector for chunk in chunks]) for entry, chunks in written}
    frequencies = [sum(term in card for card in cards.values()) for term in terms]
    counts = np.array([[cards[name].count(term) for name in pool.entry_ids] for term in terms], np.float32)
    lengths = np.array([len(cards[name]) for name in pool.entry_ids], np.float32)
    saturated = saturation(counts, lengths, np.mean([len(card) for card in cards.values()]))
    assert (pool.total, pool.frequencies) == (24, frequencies)
    assert 5 < len(set(pool.entry_ids)) == len(pool.entry_ids) <= 10
    assert set(sorted(matrices, key=lambda name: -(matrices[name] @ probe).max())[:5]) <= set(pool.entry_ids)
    assert (pool.held == (counts > 0)).all()
    assert pool.bm25 == pytest.approx([idf(frequency, 24) for frequency in frequencies] @ saturated, rel=1e-4)
    assert pool.cosine == pytest.approx([(matrices[name] @ probe).max() for name in pool.entry_ids], abs=1e-3)
    assert [start for start, _ in pool.spans] == [(matrices[name] @ probe).argmax() for name in pool.entry_ids]
    assert np.allclose(pool.centroids, [centroid(matrices[name]) for name in pool.entry_ids], atol=1e-3)


def test_long_entries_do_not_crowd_out_the_others(bench):
    long = {bench.add(f"long{n}", vectors=[towards(0, n / 10 + at / 1000) for at in range(60)]) for n in range(2)}
    short = bench.add("short", vectors=[towards(0, 1)])
    bench.add("far", vectors=[towards(1)])
    assert bench.found(vector=towards(0), size=3) == {*long, short}


def test_entries_with_every_word_or_the_title_are_candidates_first(bench):
    bench.index.replace(MODEL, [bench.record(f"note{n}", "kiwi " * 9 if n < 3 else "lime") for n in range(12)])
    both = bench.add("both", "kiwi lime " + "padding " * 200)
    titled = bench.add("The End")
    assert both in bench.found("kiwi lime", size=2)
    pool = bench.pool("the  end", size=2)
    assert dict(zip(pool.entry_ids, pool.titled, strict=True)) == {titled: True}


def test_filters_and_operators_act_before_the_cut(bench):
    bench.index.replace(MODEL, [bench.record(f"near{n}", "backup of the tape", [towards(0)]) for n in range(10)])
    fields = {"tags": ("ops",), "path": "a*b/c.md", "created_at": "2020-05-05T10:00:00Z", "category": "media"}
    wanted = bench.add("far", "backup to a cold disk " + "padding " * 50, [towards(1)], **fields)
    for given in ({"tags": "ops"}, {"category": "media"}, {"path_prefix": "a*b/"}, {"until": "2020-05-05T10:00:00Z"}):
        assert bench.found("backup", size=1, filters=Filters.parse(given)) == {wanted}, given
        assert bench.found(vector=towards(0), size=1, filters=Filters.parse(given)) == {wanted}, given
    for text in ('"cold disk"', "absent -tape"):
        assert bench.found(text, towards(0), size=1) == {wanted}, text
    assert bench.found('"disk cold"', towards(0)) == set()
    assert bench.found("backup", towards(0), filters=Filters.parse({"path_prefix": "a*c"})) == set()


def test_inactive_entries_are_left_out_unless_asked_for(bench):
    active = bench.add("active", "kiwi", expires_at="9999-01-01T00:00:00Z")
    inactive = {bench.add("expired", "kiwi", expires_at="2020-01-01T00:00:00Z")}
    inactive.add(bench.add("superseded", "kiwi", superseded_by=active))
    assert bench.found("kiwi", towards(0)) == {active}
    assert bench.found("kiwi", towards(0), filters=Filters(include_inactive=True)) == {active, *inactive}
    assert bench.index.counts(Filters()).entries == 1
    assert bench.index.versions().keys() == {active, *inactive}


def test_replacing_forgets_old_words_and_surplus_chunks(bench):
    entry_id = bench.add("note", "pelican", [towards(0), towards(1), towards(2)])
    bench.add("note", "walrus", [towards(3)])
    assert (bench.found("pelican"), bench.found("walrus")) == (set(), {entry_id})
    assert bench.pool(vector=towards(2)).cosine == pytest.approx([0], abs=1e-3)
    assert (bench.index.versions(), bench.index.counts(Filters()).chunks) == ({entry_id: 2}, 1)
    bench.add("note", deleted=True)
    assert (bench.found("walrus", towards(3)), bench.index.versions(), bench.index.pending()) == (set(), {}, [])


def test_an_entry_without_vectors_is_found_by_keyword_and_is_pending(monkeypatch, bench):
    monkeypatch.setattr("fleetbrain.backends.aws.readers._EMBEDDED_IN_A_CALL", 0)
    bench.add("other")
    entry_id = bench.add("note", "walrus", [])
    pool = bench.pool("walrus", towards(0))
    assert pool.cosine[pool.entry_ids.index(entry_id)] == 0
    assert bench.index.pending() == bench.index.behind([entry_id]) == [entry_id]
    assert bench.index.versions()[entry_id] == 1


@pytest.mark.parametrize(
    "text",
    [
        "".join(chr(0x4E00 + n) for n in range(2_000)),
        "".join(f'"{chr(0x4E00 + n)}{chr(0x4E01 + n)}"' for n in range(500)),
        "一丁 " + " ".join(f"-{chr(0x6000 + n)}" for n in range(665)),
    ],
    ids=["terms", "phrases", "exclusions"],
)
def test_the_longest_queries_are_answered(bench, text):
    entry_id = bench.add("note", "".join(chr(0x4E00 + n) for n in range(2_000)))
    pool = bench.pool(text, towards(0))
    assert pool.entry_ids == [entry_id]
    assert pool.held.all()


def test_browsing_is_newest_first_then_by_id(bench):
    days = {"a": 1, "b": 3, "c": 3, "d": 2}
    a, b, c, d = (bench.add(name, created_at=f"2026-01-0{day}T00:00:00Z") for name, day in days.items())
    assert bench.index.browse(EVERYTHING, 10, 0) == [*sorted([b, c]), d, a]
    assert bench.index.browse(EVERYTHING, 2, 2) == [d, a]


def test_counts_and_nodes_describe_the_entries(bench):
    synced = {"collection": "vault", "id": "a.md", "aliases": ("A",), "links": ("b",), "category": "media"}
    a = bench.add(
        "a", "enough letters to be prose", [towards(0), towards(1)], **synced, created_at="2026-01-01T23:59:59Z"
    )
    b = bench.add("b", "# heading only", created_at="1969-12-31T00:00:00Z")
    counts = bench.index.counts(Filters())
    assert (counts.entries, counts.chunks, counts.collections, counts.agents) == (2, 3, {"vault": 1}, {"operator": 2})
    assert (counts.categories, counts.days) == ({"media": 1, "knowledge": 1}, {"2026-01-01": 1, "1969-12-31": 1})
    nodes = {node.entry_id: node for node in bench.index.nodes(EVERYTHING, 10)}
    assert nodes[a][:-1] == (a, "a", "vault", "a.md", ["A"], ["b"])
    assert np.allclose(nodes[a].centroid, unit(towards(0) + towards(1)), atol=1e-3)
    assert nodes[b] == (b, "b", None, None, [], [], None)
    assert len(bench.index.nodes(EVERYTHING, 1)) == 1


def test_vectors_come_back_by_digest(bench):
    entry_id = bench.add("note", vectors=[towards(0), towards(1)])
    vectors = bench.index.vectors([entry_id, "ub-000000000000"])
    assert len(vectors) == 2
    assert np.allclose(vectors[digest("note", "1")[:16]], towards(1), atol=1e-3)


def test_vectors_of_two_models_never_meet(bench):
    first = bench.add("first", vectors=[unit(np.ones(8, np.float32))])
    for model, vector in (("other", unit(np.ones(8, np.float32))), (MODEL, towards(0))):
        with pytest.raises(Unavailable, match="reindex"):
            bench.index.replace(model, [bench.record("second", vectors=[vector])])
    assert first in bench.found(vector=unit(np.ones(8, np.float32)))
    assert bench.index.model() == MODEL


def test_an_index_built_beside_serves_only_once_activated(bench):
    entry_id, vector = bench.add("note"), unit(np.ones(8, np.float32))
    fresh = bench.index.beside("other", 8)
    fresh.replace("other", [(bench.ledger.get(entry_id), [Chunk(0, 1, "d", vector)])])
    assert (bench.index.model(), bench.found(vector=towards(0))) == (MODEL, {entry_id})
    assert fresh.versions() == {entry_id: 1}
    fresh.activate()
    pool = bench.index.candidates(CandidateQuery(EVERYTHING, 5, vector=vector, model="other"))
    assert (bench.index.model(), pool.entry_ids) == ("other", [entry_id])
    with pytest.raises(Unavailable, match="search again"):
        bench.found(vector=towards(0))


def test_an_id_without_a_record_can_be_removed(bench):
    bench.index.replace(MODEL, [(Entry(entry_id="ub-000000000000", identity="", deleted=True), [])])
    assert bench.index.versions() == {}


def test_an_entry_that_moved_on_while_it_was_indexed_stays_pending(bench):
    first = bench.record("note", "pelican")
    entry, _ = bench.record("note", "walrus")
    bench.index.replace(MODEL, [first])
    assert bench.index.pending() == [entry.entry_id]
