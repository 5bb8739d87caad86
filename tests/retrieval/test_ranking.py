"""Ranking, the threshold and verdicts with the real model, on a small model-labelled set of our own."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks.metrics import ndcg
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.retrieval import calibration
from fleetbrain.retrieval.analysis import index_terms
from fleetbrain.retrieval.query import parse_query
from fleetbrain.retrieval.vectors import unit
from fleetbrain.services import Services
from tests.helpers import agent, both_homes, ids, index

LABELLED = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
FRAGMENTS, UNRELATED = LABELLED["fragments"], LABELLED["unrelated"]
MODES = ("hybrid", "keyword", "semantic")
INVOICES = " ".join(
    f"Invoice {number} was sent to the customer, and payment is due in thirty days." for number in range(45)
)
DEPLOYMENTS = (
    "Deployments go to staging first, then to production.",
    "A deployment takes about ten minutes to finish.",
    "To roll back a deployment, redeploy the previous tag.",
    "Wait five minutes for the health checks to pass before shifting traffic.",
    "Nobody deploys on Friday afternoons, however long the queue is.",
)


class Squeezed:
    """The real model with a large common component, as in models that put unrelated texts at a cosine of 0.75."""

    name = "squeezed"

    def __init__(self, model):
        self._model = model
        self.max_tokens, self.token_starts = model.max_tokens, model.token_starts
        self.known_tokens = model.known_tokens

    def embed(self, texts):
        return unit(np.pad(self._model.embed(texts), ((0, 0), (0, 1)), constant_values=3**0.5))

    def embed_query(self, text):
        return self.embed([text])[0]


@pytest.fixture(scope="module", params=["default model", "model on another scale"])
def fleet(request, tmp_path_factory, model):
    embedder = model if request.param == "default model" else Squeezed(model)
    with closing(SqliteBackend(str(tmp_path_factory.mktemp("fleet") / "brain.db"))) as backend:
        brain = agent(Services(backend, {model.name: model, embedder.name: embedder}.get, embedder.name), "ada")
        for fragment in FRAGMENTS:
            brain.ingest_fragment(fragment["text"])
        yield brain


def texts(brain, query, **arguments):
    return [hit.content for hit in brain.search_brain(query, **arguments)]


def store(brain, *contents):
    return [brain.ingest_fragment(content).entry_id for content in contents]


def load(services, folder, bodies):
    (source := folder / "records.jsonl").write_text(
        "".join(json.dumps({"id": at, "body": body}) + "\n" for at, body in enumerate(bodies))
    )
    index(services, source)


@pytest.mark.parametrize(("mode", "least"), [("hybrid", 30), ("semantic", 30), ("keyword", 28)])
def test_a_plain_question_finds_its_answer_first(fleet, mode, least):
    assert sum(texts(fleet, each["asked"], mode=mode)[:1] == [each["text"]] for each in FRAGMENTS) >= least


@pytest.mark.parametrize("mode", ["hybrid", "semantic"])
def test_rewordings_that_share_no_word_rank_well_and_mostly_pass(fleet, mode):
    for each in FRAGMENTS:
        assert not set(parse_query(each["reworded"]).terms) & set(index_terms(each["text"]))
    ranked = [ndcg(texts(fleet, each["reworded"], mode=mode, threshold=0), {each["text"]: 1}) for each in FRAGMENTS]
    assert np.mean(ranked) >= 0.93
    assert sum(each["text"] in texts(fleet, each["reworded"], mode=mode) for each in FRAGMENTS) >= 23


@pytest.mark.parametrize("mode", MODES)
def test_unrelated_questions_find_nothing(fleet, mode):
    assert [query for query in UNRELATED if fleet.search_brain(query, mode=mode)] == []


def test_an_answer_is_found_and_a_shared_topic_is_only_weak(fleet):
    asked, nearby = (
        [fleet.search_first(each[kind], claim=False).verdict for each in FRAGMENTS] for kind in ("asked", "nearby")
    )
    assert asked[0] == "found"
    assert asked.count("found") >= 25
    assert nearby[0] == "weak"
    assert "found" not in nearby


@pytest.mark.parametrize("mode", MODES)
def test_scores_never_rise_and_do_not_follow_limit_or_threshold(fleet, mode):
    for each in FRAGMENTS[:10]:
        every = fleet.search_brain(each["nearby"], mode=mode, threshold=0, limit=100)
        scores = [hit.score for hit in every]
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= 1
        assert fleet.search_brain(each["nearby"], mode=mode, threshold=0, limit=2) == every[:2]
        assert fleet.search_brain(each["nearby"], mode=mode, limit=100) == [hit for hit in every if hit.score >= 0.5]


def test_the_reference_is_what_the_default_model_measures(model):
    assert calibration.measure(model) == pytest.approx(calibration.REFERENCE, abs=0.01)


@both_homes
def test_a_rare_token_is_found_in_a_brain_of_five(brain):
    tokens = ("ERR_4417", "OPS-2291", "billing.v3.yaml", "ECONNRESET", "0x80070057")
    *_, long = store(brain, *DEPLOYMENTS[:4], f"{INVOICES} Seen once: {', '.join(tokens)}. {INVOICES}")
    for token in tokens:
        for query in (token, f"what should I do when a deployment reports {token}"):
            for mode in ("hybrid", "keyword"):
                best = brain.search_brain(query, mode=mode)[0]
                assert (best.entry_id, token in best.content) == (long, True), query


def test_a_rare_token_is_found_though_other_entries_fill_the_pool(local, tmp_path):
    crowd = [f"The nightly export job failed with error {number}." for number in range(150)]
    others = [f"Lunch {number} was soup." for number in range(150)]
    load(local, tmp_path, [f"{INVOICES} Once it said E4417.", *crowd, *others])
    brain = agent(local, "ada")
    for mode in ("hybrid", "keyword"):
        query = "why has the nightly export job failed with E4417"
        assert brain.search_brain(query, mode=mode)[0].id == "0"
        assert len(set(ids(brain.search_brain(query, mode=mode, threshold=0, limit=100)))) == 100


def test_a_repeated_word_counts_again(local):
    brain = agent(local, "ada")
    kafka, redis = store(brain, "Kafka needs tuning.", "Redis needs tuning.")
    assert ids(brain.search_brain("redis or kafka, mostly kafka", mode="keyword", threshold=0)) == [kafka, redis]
    assert ids(brain.search_brain("redis or kafka, mostly redis", mode="keyword", threshold=0)) == [redis, kafka]


def test_an_entry_without_vectors_yet_is_ranked_by_its_words(local, tmp_path, monkeypatch):
    brain = agent(local, "ada")
    store(brain, *DEPLOYMENTS, "The keys hang by the door.")
    monkeypatch.setattr(local.indexer, "converge", lambda _: None)
    waiting = store(brain, "Signing keys rotate every 90 days.")
    assert local.index.pending() == waiting
    assert ids(brain.search_brain("how often do we rotate signing keys"))[:1] == waiting
