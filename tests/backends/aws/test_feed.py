"""The cloud's feed, the functions' copies, and the change-over between them and OpenSearch."""

import errno
import json
import math
import tempfile
import time
from contextlib import ExitStack, closing

import pytest

from fleetbrain import Unavailable
from fleetbrain.admin.check import check
from fleetbrain.admin.reindex import reindex
from fleetbrain.backends.aws import feed, snapshots, statistics, tail, upkeep
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.readers import CopyReader
from fleetbrain.core import deadline
from fleetbrain.core.documents import amend
from fleetbrain.core.filters import Filters
from fleetbrain.core.parallel import in_parallel
from fleetbrain.search.similar import Neighbours
from fleetbrain.server.queue_worker import UPKEEP
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent, ids


@pytest.fixture
def function(queued, clients, bucket, tmp_path, monkeypatch):
    """Starts a function with nothing in its memory. Its `/tmp` is `tmp_path`."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ExitStack() as stack:
        yield lambda: agent(
            stack.enter_context(closing(Services(CloudBackend(bucket, clients), queued.services.indexer.models))), "bo"
        )


@pytest.fixture
def auto(queued, monkeypatch):
    """A deployed brain with `search=auto` and its first snapshot."""
    monkeypatch.setattr(upkeep, "SHOWN_AFTER_SECONDS", 0)
    monkeypatch.setattr(upkeep, "_SNAPSHOT_SECONDS", -5)
    queued.cloud = queued.services.backend
    queued.cloud.followers.change(search="auto")
    queued.handle(UPKEEP)
    return queued


def by_copy(brain):
    return isinstance(brain._services.index.reader(), CopyReader)


def every_version(clients, bucket):
    versions = clients.s3.list_object_versions(Bucket=bucket)["Versions"]
    return {(it["Key"], it["VersionId"]) for it in versions}


def test_a_small_brain_is_searched_at_once_and_never_wakes_opensearch(auto, function, serverless):
    serverless.sleep()
    asked, warm = len(serverless.requests), function()
    assert warm.search_brain("walruses") == []
    stored = auto.brain.ingest_fragment("Walruses sleep afloat.")
    assert stored.similar == []
    for brain in (warm, function()):
        assert ids(brain.search_brain("walruses", mode="semantic")) == ids(brain.get_recent()) == [stored.entry_id]
        assert brain.get_stats().entries == brain.analyze_graph().total_nodes == 1
    auto.drain()
    auto.brain.delete_entry(stored.entry_id)
    assert warm.search_brain("walruses") == []
    assert len(serverless.requests) == asked


def test_opensearch_follows_once_a_day(auto, serverless, monkeypatch):
    for text in ("Walruses sleep afloat.", "Pelicans dive."):
        auto.brain.ingest_fragment(text)
        auto.drain()
        auto.handle(UPKEEP)
        assert auto.cloud.opensearch.counts(Filters(), []).entries == 1
    monkeypatch.setattr(upkeep, "_DAY_SECONDS", 0)
    auto.handle(UPKEEP)
    assert auto.cloud.opensearch.counts(Filters(), []).entries == 2
    asked = len(serverless.requests)
    auto.handle(UPKEEP)
    assert len(serverless.requests) == asked, "nothing is new"


def test_opensearch_does_not_wait_a_day_for_a_purge_or_a_bulk_load(auto, monkeypatch):
    monkeypatch.setattr(tail, "LONGEST", 6)
    monkeypatch.setattr(feed, "_IDS_IN_A_SEGMENT", 1)
    first = auto.brain.ingest_fragment("Walrus.").entry_id
    auto.drain()
    auto.handle(UPKEEP)
    auto.brain.delete_entry(first, purge=True)
    auto.drain()
    auto.handle(UPKEEP)
    assert auto.cloud.opensearch.counts(Filters(), []).entries == 0
    for number in range(4):
        auto.brain.ingest_fragment(f"Pelican {number}.")
    auto.drain()
    auto.handle(UPKEEP, seconds_left=0)
    auto.drain(seconds_left=0)
    assert auto.cloud.opensearch.counts(Filters(), []).chunks == 4


def test_without_a_copy_and_far_ahead_of_opensearch_nothing_is_answered_in_part(auto, function, monkeypatch):
    monkeypatch.setattr(tail, "LONGEST", 2)
    for number in range(3):
        auto.brain.ingest_fragment(f"Pelican {number}.")
    auto.cloud.snapshots.destroy()
    with pytest.raises(Unavailable, match="made anew"):
        function().get_recent()


def test_writers_at_once_all_reach_the_feed_in_fewer_segments(auto, clients, bucket):
    names = [f"ub-{number:012x}" for number in range(16)]
    in_parallel(lambda name: CloudBackend(bucket, clients).feed.append([name]), names)
    step = auto.cloud.feed.after(feed.START)
    assert set(step.entry_ids) == set(names)
    assert step.position == CloudBackend(bucket, clients).feed.head()
    assert step.position["number"] < len(names)


@pytest.mark.parametrize("length", [0, 1, 2, 3, 19, 70])
def test_the_head_is_found_from_nothing(queued, clients, bucket, length):
    segment = {"entries": [], "name": "n", "total": 0, "purges": 0}
    in_parallel(lambda number: queued.services.store.put(feed._key(number + 1), segment, None), range(length))
    assert CloudBackend(bucket, clients).feed.head()["number"] == length


def test_a_writer_that_cannot_reach_the_feed_warns_and_the_indexer_makes_up_for_it(auto, function, monkeypatch):
    def fail(*_):
        raise Unavailable("no turn")

    with monkeypatch.context() as patch:
        patch.setattr(feed.S3Feed, "_append", fail)
        stored = auto.brain.ingest_fragment("Walruses sleep afloat.")
    assert "only once the indexer has" in stored.warnings[0]
    auto.drain()
    assert ids(function().search_brain("walruses")) == [stored.entry_id]


def test_a_snapshot_is_renewed_in_instalments_and_needs_no_embedding(auto, function, monkeypatch):
    monkeypatch.setattr("fleetbrain.indexing.changes._SCANNED_AT_ONCE", 2)
    stored = [auto.brain.ingest_fragment(f"Walrus number {number}.").entry_id for number in range(5)]
    auto.drain()
    for entry_id in stored:  # As release 1.0.0 kept them.
        amend(
            auto.cloud.store,
            f"vectors/{entry_id}",
            lambda body: {k: body[k] for k in body.keys() - {"embedded", "spans"}},
        )
    auto.cloud.snapshots.destroy()
    auto.model.embedded.clear()
    auto.handle(UPKEEP, seconds_left=0)
    assert list(auto.cloud.store.keys("snapshots/")) == [snapshots.PARTIAL]
    assert sorted(ids(function().search_brain("walrus", mode="keyword"))) == sorted(stored)
    auto.drain(seconds_left=0)
    brain = function()
    assert (by_copy(brain), len(brain.search_brain("walrus", mode="semantic")), auto.model.embedded) == (True, 5, [])


def test_a_purge_leaves_no_text_in_a_snapshot_or_a_function(auto, function, clients, bucket, tmp_path, monkeypatch):
    def traces():
        kept = (
            clients.s3.get_object(Bucket=bucket, Key=key, VersionId=it) for key, it in every_version(clients, bucket)
        )
        texts = [*(each["Body"].read() for each in kept), *(it.read_bytes() for it in tmp_path.rglob("brain.db*"))]
        return sum(b"xyzzy" in text for text in texts)

    monkeypatch.setattr(upkeep, "_ENTRIES_TO_REPLAY", 1)
    entry_id = auto.brain.ingest_fragment("The word is xyzzy.").entry_id
    auto.drain()
    warm = function()
    assert ids(warm.search_brain("xyzzy")) == [entry_id]
    assert traces() >= 3
    auto.brain.delete_entry(entry_id, purge=True)
    assert [each.get_recent() for each in (warm, auto.brain, function())] == [[], [], []]
    assert traces() == 0
    auto.drain()
    assert (by_copy(function()), traces()) == (True, 0)


def test_what_a_crash_left_in_tmp_is_removed(auto, function, tmp_path):
    (left := tmp_path / "fleetbrain-copy-crashed").mkdir()
    (left / "brain.db").write_bytes(b"SQLite format 3\0 and half a page")
    first, second = function(), function()
    assert (by_copy(first), by_copy(second), left.exists(), first.get_recent()) == (True, True, False, [])


@pytest.mark.parametrize("fault", ["a full disk", "a damaged snapshot"])
def test_without_a_copy_opensearch_answers(auto, function, clients, bucket, monkeypatch, fault):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    entry_id = auto.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    if fault == "a full disk":
        monkeypatch.setattr(snapshots.shutil, "copyfileobj", no_room)
    else:
        found = clients.s3.get_object(Bucket=bucket, Key=snapshots.WHOLE)
        clients.s3.put_object(
            Bucket=bucket, Key=snapshots.WHOLE, Body=found["Body"].read()[:5_000], Metadata=found["Metadata"]
        )
    brain = function()
    assert (ids(brain.search_brain("walruses")), by_copy(brain)) == ([entry_id], False)
    if fault == "a damaged snapshot":
        assert check(auto.services, repair=True).ok
        monkeypatch.setattr(upkeep, "_ENTRIES_TO_REPLAY", 1)
        auto.drain()
        assert by_copy(function())


@pytest.mark.parametrize("search", ["auto", "opensearch"])
def test_followers_start_again_when_the_bucket_is_put_back(auto, function, clients, bucket, search, monkeypatch):
    monkeypatch.setattr(upkeep, "_ENTRIES_TO_REPLAY", 1)
    auto.cloud.followers.change(search=search)
    kept = auto.brain.ingest_fragment("Walrus before the backup.").entry_id
    auto.drain()
    backup, warm = every_version(clients, bucket), function()
    for number in range(3):
        auto.brain.ingest_fragment(f"Walrus {number} after the backup.")
    assert len(warm.get_recent()) == 4
    for key, version in every_version(clients, bucket) - backup:
        clients.s3.delete_object(Bucket=bucket, Key=key, VersionId=version)
    auto.take()
    assert ids(warm.get_recent()) == [kept]
    new = auto.brain.ingest_fragment("Walrus after the restore.").entry_id
    assert ids(warm.get_recent()) == ids(function().get_recent()) == [new, kept]
    auto.settle()


def test_copies_follow_a_change_of_model(auto, function, monkeypatch):
    monkeypatch.setattr(auto.services.schedule, "hand_over_rebuild", lambda _: False)
    monkeypatch.setattr("fleetbrain.backends.aws.recent._TRUSTED_SECONDS", 0)
    auto.services.indexer.models = {auto.model.name: auto.model, "small": FakeEmbedder("small", 64)}.get
    entry_id, warm = auto.brain.ingest_fragment("Walruses sleep afloat.").entry_id, function()
    auto.drain()
    assert ids(warm.search_brain("walruses", mode="semantic")) == [entry_id]
    reindex(auto.services, "small")
    assert ids(warm.search_brain("walruses sleep", mode="semantic")) == [entry_id]
    assert (warm.get_stats().model, by_copy(warm)) == ("small", True)


def test_a_brain_moves_to_opensearch_when_it_grows_and_back_only_when_it_has_shrunk_well(auto, function, monkeypatch):
    monkeypatch.setattr("fleetbrain.backends.aws.recent._TRUSTED_SECONDS", 0)
    monkeypatch.setattr(upkeep, "_ENTRIES_TO_REPLAY", 1)
    monkeypatch.setattr(upkeep, "MOST_CHUNKS", 5)
    warm, stored, ways = function(), [], []

    def note_the_way():
        assert set(ids(warm.search_brain("walrus", mode="keyword"))) == set(stored)
        auto.drain()
        auto.handle(UPKEEP)
        assert set(ids(warm.search_brain("walrus", mode="keyword"))) == set(stored)
        ways.append("copy" if by_copy(warm) else "opensearch")

    for number in range(6):
        stored.append(auto.brain.ingest_fragment(f"Walrus {number}.").entry_id)
        note_the_way()
    assert list(auto.cloud.store.keys("snapshots/")) == []
    for _ in range(3):
        auto.brain.delete_entry(stored.pop())
        note_the_way()
    assert ways == ["copy"] * 5 + ["opensearch"] * 3 + ["copy"]


def test_opensearch_answers_with_what_it_does_not_show_yet(queued, function, serverless, monkeypatch):
    monkeypatch.setattr(tail, "LONGEST", 3)
    serverless.visibility_delay, brain = math.inf, function()
    entry_id = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    assert ids(brain.search_brain("walruses", mode="semantic")) == [entry_id]
    queued.drain()
    assert (ids(brain.search_brain("walruses")), brain.search_brain("sourdough")) == ([entry_id], [])
    for number in range(3):
        queued.brain.ingest_fragment(f"Pelican {number}.")
    with pytest.raises(Unavailable, match="try again"):
        brain.search_brain("sourdough")


def test_counts_of_common_terms_are_kept_in_a_large_index(cloud_backend, fake, serverless, monkeypatch):
    monkeypatch.setattr(statistics, "LARGE", 3)
    monkeypatch.setattr(statistics, "_COMMON", 3)
    monkeypatch.setattr("fleetbrain.entries.ingest.neighbours", lambda *_, **__: Neighbours(None, None))
    brain = agent(Services(cloud_backend, lambda _: fake), "ada")
    for text in ("walrus", "walrus otter", "walrus heron"):
        brain.ingest_fragment(text)
    first, asked = brain.search_brain("walrus otter"), len(serverless.requests)
    assert brain.search_brain("walrus otter") == first
    [counting] = [each.json()["aggs"] for each in serverless.requests[asked:] if "aggs" in each.json()]
    assert "walrus" not in json.dumps(counting)


@pytest.mark.parametrize("first", ["the indexer", "a writer"])
def test_an_old_object_that_is_copied_back_becomes_a_new_version(queued, clients, bucket, first):
    brain = queued.brain
    entry_id = brain.ingest_fragment("One.").entry_id
    place = {"Bucket": bucket, "Key": f"entries/{entry_id}"}
    oldest = clients.s3.head_object(**place)["VersionId"]
    for text in ("Two.", "Three."):
        brain.update_entry(entry_id, content=text)
    queued.drain()
    clients.s3.put_object(**place, Body=clients.s3.get_object(**place, VersionId=oldest)["Body"].read())
    if first == "the indexer":
        queued.drain()
    brain.update_entry(entry_id, content="Five.")
    texts = [brain.get_entry(entry_id, version=each.version).content for each in brain.get_history(entry_id)]
    assert texts == ["Five.", "One.", "Three.", "Two.", "One."]


def test_nothing_is_written_once_the_answer_is_due(queued):
    token = deadline.due.set(time.time())
    try:
        with pytest.raises(Unavailable, match="time for this request is over"):
            in_parallel(queued.brain.ingest_fragment, ["Late.", "Later."])
    finally:
        deadline.due.reset(token)
    assert list(queued.services.ledger.ids()) == []
