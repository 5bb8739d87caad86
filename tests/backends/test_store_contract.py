"""What every Store must do."""

import pytest

from fleetbrain import Invalid
from fleetbrain.core import formats
from fleetbrain.core.documents import amend
from fleetbrain.core.parallel import in_parallel
from tests.helpers import both_homes

pytestmark = [both_homes, pytest.mark.localstack]


@pytest.fixture
def store(backend):
    return backend.store


def test_a_document_comes_back_as_it_was_put(store):
    body = {"text": 'naïve 東京 "quoted" \0 \u2028', "list": [1, 2.5, None, True], "nested": {"a": {}}}
    assert store.get("notes/a") is None
    assert store.put("notes/a", body, None)
    assert store.get("notes/a").body == body


def test_creating_never_overwrites(store):
    assert store.put("notes/a", {"n": 1}, None)
    assert not store.put("notes/a", {"n": 2}, None)
    assert not store.put("notes/a", {"n": 1}, None), "the same body from another writer is still a lost race"
    assert store.get("notes/a").body == {"n": 1}


def test_a_swap_needs_the_present_tag(store):
    store.put("notes/a", {"n": 1}, None)
    first = store.get("notes/a").etag
    assert store.put("notes/a", {"n": 2}, first)
    assert not store.put("notes/a", {"n": 3}, first)
    assert store.get("notes/a").body == {"n": 2}


def test_a_swap_does_not_bring_a_deleted_document_back(store):
    store.put("notes/a", {"n": 1}, None)
    tag = store.get("notes/a").etag
    store.delete("notes/a")
    store.delete("notes/a")
    assert not store.put("notes/a", {"n": 2}, tag)
    assert store.get("notes/a") is None
    assert store.put("notes/a", {"n": 3}, None)


def test_one_of_many_racing_creators_wins(store):
    won = in_parallel(lambda n: store.put("notes/a", {"n": n}, None), range(12))
    assert won.count(True) == 1
    assert store.get("notes/a").body == {"n": won.index(True)}


def test_racing_edits_are_each_applied_once(store):
    in_parallel(lambda n: amend(store, "notes/a", lambda body: {"seen": [*body.get("seen", []), n]}), range(8))
    assert sorted(store.get("notes/a").body["seen"]) == list(range(8))


def test_get_many_keeps_the_order_and_the_gaps(store):
    store.put("notes/a", {"n": 1}, None)
    store.put("notes/b", {"n": 2}, None)
    found = store.get_many(["notes/b", "notes/x", "notes/a", "notes/b"])
    assert [document and document.body["n"] for document in found] == [2, None, 1, 2]
    assert store.get_many([]) == []


def test_keys_are_those_with_the_prefix_in_ascending_order(store):
    for key in ("notes/b", "notes/a/2", "notes/a/10", "notes0", "note", "notes/gone"):
        store.put(key, {}, None)
    store.delete("notes/gone")
    assert list(store.keys("notes/")) == ["notes/a/10", "notes/a/2", "notes/b"]
    assert list(store.keys("nothing/")) == []


def test_shredding_keeps_what_is_present_and_revives_nothing(store):
    for key in ("notes/a", "notes/b"):
        for n in range(3):
            amend(store, key, lambda _, n=n: {"n": n})
    store.delete("notes/b")
    store.shred(["notes/"])
    assert [document and document.body for document in store.get_many(["notes/a", "notes/b"])] == [{"n": 2}, None]


def test_a_document_of_a_newer_format_is_refused(store, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(formats.Kind, "format_of", lambda *_: 99)
        store.put("notes/a", {}, None)
    with pytest.raises(Invalid, match=r"format 99.*upgrade fleetbrain"):
        store.get("notes/a")
