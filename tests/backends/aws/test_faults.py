"""Whatever goes wrong between the parts, nothing acknowledged is lost, and the index comes to agree with the record."""

import itertools
import json
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from fleetbrain import Brain, NotFound, Unavailable
from fleetbrain.admin.check import check
from fleetbrain.core.entry import Caller
from fleetbrain.core.parallel import in_parallel
from fleetbrain.search.similar import Neighbours
from fleetbrain.services import Services
from tests.helpers import ids
from tests.stack.faults import Killed


def each_call(faults, kind, prepare):
    """Run an operation with a fault at its first call, then at its second, and so on; each time again until it works.

    `prepare(n)` gives the operation. Yields n and the result that was acknowledged.
    """
    for nth in itertools.count(1):
        operation, outcome = prepare(nth), []
        with faults.at(nth, kind), suppress(Unavailable):
            outcome.append(operation())
        if not faults.struck:
            assert nth > 1
            return
        yield nth, outcome[0] if outcome else operation()


# Above the adapters a timeout is one more error, so the next two tests stand for the others.
KINDS = pytest.mark.parametrize("kind", ["error", "unanswered"])


@pytest.mark.parametrize("kind", ["timeout", "unanswered"])
def test_a_fault_at_each_call_of_an_edit_applies_it_once(queued, faults, kind, monkeypatch):
    monkeypatch.setattr("fleetbrain.entries.edit.neighbours", lambda *_, **__: Neighbours(None, None))  # It only reads.
    entry_id = queued.brain.ingest_fragment("The log.").entry_id

    def append(nth):
        retrying = Brain(queued.services, Caller("ada", "ship", request=f"request-{nth}"))
        return lambda: retrying.update_entry(entry_id, append=f"line {nth}")

    acknowledged = [f"line {nth}" for nth, _ in each_call(faults, kind, append)]
    entry = queued.brain.get_entry(entry_id)
    assert entry.content.split("\n")[1:-1] == acknowledged
    assert [line.version for line in queued.brain.get_history(entry_id)] == list(range(entry.version, 0, -1))
    queued.settle()


@pytest.mark.parametrize("kind", ["error", "timeout"])
def test_a_fault_at_each_call_of_a_search_is_never_an_empty_result(queued, faults, kind):
    entry_id = queued.brain.ingest_fragment("A walrus.").entry_id
    queued.settle()
    for _, hits in each_call(faults, kind, lambda _: lambda: queued.brain.search_brain("walrus")):
        assert ids(hits) == [entry_id]


@KINDS
def test_a_fault_at_each_call_of_a_correction_leaves_both_entries_right(queued, faults, kind, monkeypatch):
    # It only reads.
    monkeypatch.setattr("fleetbrain.entries.ingest.neighbours", lambda *_, **__: Neighbours(None, None))
    wrong = {}

    def correct(nth):
        wrong[nth] = queued.brain.ingest_fragment(f"Port {nth} is open.").entry_id
        return lambda: queued.brain.ingest_fragment(f"Port {nth} is shut.", supersedes=wrong[nth])

    for nth, stored in each_call(faults, kind, correct):
        assert queued.brain.get_entry(stored.entry_id).content == f"Port {nth} is shut."
        assert queued.brain.get_entry(wrong[nth]).superseded_by == stored.entry_id
    assert len(list(queued.services.ledger.ids())) == 2 * len(wrong)


@KINDS
def test_a_fault_at_each_call_of_a_purge_leaves_nothing(queued, faults, kind, clients, bucket):
    def purge(nth):
        entry_id = queued.services.ledger.upsert(f"{nth:012x}", Caller("ada", "ship"), written).after.entry_id
        return lambda: queued.brain.delete_entry(entry_id, purge=True)

    def written(entry):
        return replace(entry, content="A secret.")

    purged = [deleted.entry_id for _, deleted in each_call(faults, kind, purge)]
    kept = [version["Key"] for version in clients.s3.list_object_versions(Bucket=bucket)["Versions"]]
    for entry_id in purged:
        assert [key for key in kept if entry_id in key and key != f"purges/{entry_id}"] == [f"entries/{entry_id}"]
        with pytest.raises(NotFound, match="purged"):
            queued.brain.get_entry(entry_id)


@KINDS
def test_a_fault_at_each_call_of_the_indexer_is_mended_by_redelivery(queued, faults, kind):
    entry_id = queued.brain.ingest_fragment("The start.").entry_id

    def index(nth):
        queued.brain.update_entry(entry_id, content=f"word{nth} " * (600 if nth % 2 else 1))
        return lambda: queued.handle(json.dumps({"entries": [entry_id]}))

    for _ in each_call(faults, kind, index):
        assert queued.services.index.versions() == {entry_id: queued.brain.get_entry(entry_id).version}


@KINDS
def test_a_fault_at_each_call_of_the_drop_zone_is_mended_by_redelivery(queued, faults, kind):
    def replace_record(nth):
        queued.upload({"c/records.jsonl": json.dumps({"id": nth, "body": f"text {nth}"})})
        return lambda: queued.handle(json.dumps({"files": ["c/records.jsonl"]}))

    for nth, _ in each_call(faults, kind, replace_record):
        assert queued.synced() == {f"c/{nth}": f"text {nth}"}


def test_events_repeated_shuffled_and_overlapping_with_kills_and_an_outage(queued, faults, serverless):
    dice, brain = random.Random(7), queued.brain
    notes = [brain.ingest_fragment(f"Note {n}.").entry_id for n in range(3)]
    files, texts, waiting = {}, {entry_id: f"Note {n}." for n, entry_id in enumerate(notes)}, []

    def deliver(body):
        try:
            queued.handle(body)
        except (Unavailable, Killed):
            waiting.append(body)

    def write(turn):
        entry_id, name = notes[turn % 3], f"vault/{dice.choice('abc')}.md"
        texts[entry_id] = f"turn{turn} " * dice.choice([1, 300, 700])
        brain.update_entry(entry_id, content=texts[entry_id])
        files[name] = dice.choice([f"text {turn}", f"text {turn}", None])
        queued.upload({name: files[name]})

    for turn in range(6):
        bodies, waiting[:] = [*queued.take(), *waiting], []
        bodies += dice.sample(bodies, min(2, len(bodies)))
        dice.shuffle(bodies)
        serverless.down = turn == 2
        for body in bodies[:2]:
            with faults.at(dice.randint(3, 12), "killed"):
                deliver(body)
        in_parallel(lambda job, turn=turn: deliver(job) if job else write(turn), [*bodies[2:], None])
    in_parallel(deliver, [waiting.pop() for _ in range(len(waiting))])

    assert waiting == []
    queued.settle()
    assert queued.synced() == {name: text for name, text in files.items() if text}
    for entry_id, text in texts.items():
        assert entry_id in ids(brain.search_brain(text.split()[0], mode="keyword"))


def test_the_indexer_finishes_a_correction_whose_writer_died(queued, faults):
    wrong = queued.brain.ingest_fragment("The port is open.").entry_id
    for nth in itertools.count(1):
        with faults.at(nth, "killed"), pytest.raises(Killed):
            queued.brain.ingest_fragment("The port is shut.", supersedes=wrong)
        if len(list(queued.services.ledger.ids())) == 2:
            break
    assert queued.brain.get_entry(wrong).superseded_by is None
    queued.settle()
    assert [hit.content for hit in queued.brain.search_brain("port")] == ["The port is shut."]


def test_without_a_queue_a_write_needs_no_opensearch(cloud_backend, fake, serverless):
    services = Services(cloud_backend, lambda _: fake)
    brain, serverless.down = Brain(services, Caller("ada", "ship")), True
    stored = brain.ingest_fragment("Walruses sleep afloat.")
    assert (stored.vectorized, stored.similar, stored.warnings) == (True, None, [])
    serverless.down = False
    assert ids(brain.search_brain("walruses")) == [stored.entry_id]
    assert (check(services).ok, services.index.pending()) == (True, [])


def test_without_a_queue_the_next_search_indexes_what_a_dead_writer_stored(cloud_backend, fake, faults, monkeypatch):
    monkeypatch.setattr("fleetbrain.entries.ingest.neighbours", lambda *_, **__: Neighbours(None, None))
    services = Services(cloud_backend, lambda _: fake)
    brain = Brain(services, Caller("ada", "ship"))
    for nth in range(1, 13):
        with faults.at(nth, "killed"), pytest.raises(Killed):
            brain.ingest_fragment(f"Walrus {nth}.")
        assert set(ids(brain.search_brain("walrus", limit=20))) == set(services.ledger.ids())
    assert len(list(services.ledger.ids())) > 5
