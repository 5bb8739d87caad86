"""A filter that no entry passes is named as the cause."""

from functools import partial

import pytest

from fleetbrain import Brain
from fleetbrain.core.access import Access
from fleetbrain.core.entry import Caller
from tests.helpers import agent, both_homes, index, write_files

QUESTION = "When do backups run?"


@pytest.fixture
def ada(fake_services, tmp_path):
    index(fake_services, write_files(tmp_path / "handbook", {"Ops/Backups.md": "Backups run nightly."}))
    brain = agent(fake_services, "ada")
    brain.ingest_fragment("Backups run at two.", library="acme", subcategory="Storage", tags="on-call")
    return brain


@both_homes
def test_a_mistaken_filter_is_named_and_takes_no_claim(ada, caplog):
    for name, typed, nearest in [
        ("collection", "Handbook", "handbook"),
        ("collection", "hanbook", "handbook"),
        ("collection", "wiki", "handbook"),
        ("library", "ACME", "acme"),
        ("subcategory", "storage", "Storage"),
        ("tags", "oncall", "on-call"),
        ("agent_id", "Ada", "ada"),
        ("path_prefix", "ops/", "Ops/"),
    ]:
        verdict = ada.search_first(QUESTION, **{name: typed})
        assert (verdict.verdict, verdict.claim) == ("missing", None)
        assert verdict.next_step.startswith(f"The filter {name}='{typed}' matches no entry; the nearest is '{nearest}'")
    for call in (
        partial(ada.search_brain, QUESTION),
        partial(ada.search_by_category, "knowledge", query=QUESTION),
        partial(ada.search_by_category, "knowledge"),
        ada.get_recent,
    ):
        caplog.clear()
        assert call(collection="Handbook") == []
        assert "the nearest is 'handbook'" in caplog.text
    assert ada.get_gaps() == []


def test_a_real_miss_still_takes_a_claim(ada):
    in_collection, in_new_library = (
        ada.search_first("Who waters the plants?", **filters)
        for filters in ({"collection": "handbook"}, {"library": "acme2"})
    )
    assert in_collection.claim
    assert "filter" not in in_collection.next_step
    assert in_new_library.claim
    assert in_new_library.next_step.endswith("The filter library='acme2' matches no entry.")


def test_a_limited_key_hears_no_name_from_elsewhere(ada, fake_services):
    limited = Brain(fake_services, Caller("bo", "ship", "write", access=Access(("globex",))))
    for filters in ({"collection": "Handbook"}, {"collection": "handbook"}, {"subcategory": "storage"}):
        step = limited.search_first(QUESTION, **filters).next_step
        assert ("matches no entry" in step, "nearest" in step) == (True, False)
