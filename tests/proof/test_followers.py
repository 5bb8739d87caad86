"""Writers, indexers and readers are killed, frozen and resumed between any two calls, in an order that a seed decides.

No read misses a write that was acknowledged before it began, and in the end every follower equals the record.
"""

import random
from contextlib import ExitStack, closing
from functools import partial

import pytest

from fleetbrain.admin.check import check
from fleetbrain.backends.aws import feed, upkeep
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.brain import Brain
from fleetbrain.replication.replica import Replica
from fleetbrain.search.similar import Neighbours
from fleetbrain.server.queue_worker import UPKEEP, handle_message
from fleetbrain.services import Services
from tests.helpers import OPERATOR, agent
from tests.stack.turns import Turns

ROUNDS = 7


@pytest.mark.parametrize(("search", "seed"), [("auto", 1), ("opensearch", 3)])
def test_every_follower_sees_what_was_acknowledged_and_ends_equal_to_the_record(
    queued, clients, bucket, search, seed, monkeypatch, tmp_path
):
    for module, name, value in [
        (upkeep, "SHOWN_AFTER_SECONDS", 0),
        (upkeep, "_SNAPSHOT_SECONDS", -5),
        (upkeep, "_ENTRIES_TO_REPLAY", 6),
        (feed, "_PATIENCE_SECONDS", 600),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("fleetbrain.entries.ingest.neighbours", lambda *_, **__: Neighbours(None, None))
    monkeypatch.setattr("fleetbrain.backends.aws.own_copy._CATCH_UP_SECONDS", 600)
    cloud, chance = queued.services.backend, random.Random(seed)
    cloud.followers.change(search=search)
    notes = [queued.brain.ingest_fragment(f"note{at} 0").entry_id for at in range(3)]
    queued.drain()
    acknowledged, undelivered, gone = dict.fromkeys(notes, 0), [], set()

    with ExitStack() as stack:

        def process():
            return stack.enter_context(closing(Services(CloudBackend(bucket, clients), lambda _: queued.model)))

        def write(services, at, turn):
            agent(services, "ada").update_entry(notes[at], content=f"note{at} {turn}")
            acknowledged[notes[at]] = turn

        def add_and_purge(services, turn):
            brain = agent(services, "ada", "admin")
            entry_id = brain.ingest_fragment(f"secret {turn}").entry_id
            brain.delete_entry(entry_id, purge=True)
            gone.add(entry_id)

        def index(services, body):
            handle_message(services, body, lambda: 900)
            undelivered.remove(body)

        def read(brain):
            least, absent = dict(acknowledged), set(gone)
            seen = {hit.entry_id: int(hit.content.split()[1]) for hit in brain.get_recent(100)}
            assert all(seen[entry_id] >= turn for entry_id, turn in least.items()), (seen, least)
            assert absent.isdisjoint(seen)

        writers, indexers = [process() for _ in range(4)], [process() for _ in range(3)]
        readers = [agent(process(), "bo") for _ in range(2)]
        replica = stack.enter_context(
            closing(Replica(process(), bucket, str(tmp_path / "replica.db"), lambda _: queued.model))
        )
        pull = partial(Brain(replica, OPERATOR)._pull, lambda *_: None, discard_refused=False)
        turns = Turns(monkeypatch, chance)
        for turn in range(1, ROUNDS + 1):
            undelivered += queued.take()
            bodies = chance.sample(undelivered, min(len(undelivered), len(indexers)))
            works = [partial(write, writers[at], at, turn) for at in range(3)]
            works += [partial(add_and_purge, writers[3], turn)] if turn % 3 == 0 else []
            works += [partial(index, *each) for each in zip(indexers, bodies, strict=False)]
            works += [*(partial(read, each) for each in (*readers, agent(process(), "cold"))), pull]
            turns.play(works, kill_rate=0.015)
            cloud.followers.change(leases={})  # Those of the dead lapse.
        assert turns.kills

        for body in [*undelivered, UPKEEP]:
            queued.handle(body)
        queued.drain()
        assert check(queued.services).faults == [], "OpenSearch and a fresh copy"
        pull()
        record = {entry.entry_id: entry.content for entry in queued.services.ledger if not entry.deleted}
        for brain in (*readers, Brain(replica._local, OPERATOR)):
            assert {hit.entry_id: hit.content for hit in brain.get_recent(100)} == record
            assert brain.get_stats().chunks == len(record)
