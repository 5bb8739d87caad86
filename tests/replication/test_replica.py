"""A replica of a brain on a server, or in a bucket."""

import sqlite3
import threading
import time
from contextlib import closing
from unittest import mock

import anyio
import pytest
from mcp import Client
from starlette.testclient import TestClient

from fleetbrain import Brain, Invalid, Unauthorized, Unavailable
from fleetbrain.auth.gate import Gate
from fleetbrain.auth.keys import create_key, revoke_key
from fleetbrain.backends.remote import Remote
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core.errors import Unreachable
from fleetbrain.core.settings import Settings
from fleetbrain.replication import follower, pages
from fleetbrain.replication.outbox import Outbox
from fleetbrain.replication.replica import Replica
from fleetbrain.retrieval.calibration import calibrate
from fleetbrain.search.similar import Neighbours
from fleetbrain.server.routes import create_app
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import OPERATOR, agent, both_homes, ids, index, process_json, run, run_json, serving, write_files
from tests.server.test_mcp import over_stdio


class Laptop:
    """Its line to the server can be cut."""

    def __init__(self, services, path):
        self.path, self.online, self.requests, self.hang = path, True, [], None
        self.address = "first"
        self.model = FakeEmbedder(services.indexer.model_name)
        self.key, secret = create_key(services.store, "laptop", "desk", "write")
        self._client = TestClient(
            create_app(services, Gate(services.store)), headers={"Authorization": f"Bearer {secret}"}
        )

    def open(self):
        remote = Remote("http://testserver", None)
        remote._client = mock.Mock(post=self._post)
        return Brain(Replica(remote, self.address, str(self.path), lambda _: self.model), OPERATOR)

    def pull(self, **options):
        with self.open() as brain:
            return brain._pull(lambda *_: None, **{"discard_refused": False, **options})

    def holds(self, text):
        return any(text.encode() in each.read_bytes() for each in self.path.parent.glob(f"{self.path.name}*"))

    def _post(self, url, **options):
        self.requests.append(url.removeprefix("http://testserver"))
        if self.hang:
            self.hang.wait(30)
        if not self.online:
            raise Unreachable("the line is cut")
        return self._client.post(url, **options)


@pytest.fixture
def home(fake_services):
    return agent(fake_services, "ada", "admin")


@pytest.fixture
def laptop(fake_services, tmp_path):
    return Laptop(fake_services, tmp_path / "replica.db")


@both_homes
def test_reads_come_from_the_copy_after_one_request_and_nothing_is_embedded(home, laptop, fake_services, tmp_path):
    index(fake_services, write_files(tmp_path / "vault", {"a.md": "Walruses sleep afloat. [[b]]", "b.md": "Otters."}))
    assert vars(laptop.pull()).items() >= {"pulled": 2, "sent": 0, "entries": 2}.items()
    with laptop.open() as brain:
        assert brain.get_stats() == home.get_stats()
    new = home.ingest_fragment("Pelicans dive for fish.", answers="What do pelicans dive for?").entry_id
    with laptop.open() as brain:
        brain.get_recent()
        laptop.requests.clear()
        calibrate(laptop.model)
        laptop.model.embedded.clear()
        for read in (
            lambda it: it.search_brain("pelicans walruses"),
            lambda it: it.search_first("What do pelicans dive for?").results[0].entry_id,
            lambda it: it.get_entry(new),
            lambda it: it.get_recent(),
            lambda it: it.get_connections("a"),
            lambda it: it.get_stats(),
        ):
            assert read(brain) == read(home)
    assert (laptop.requests, laptop.model.embedded) == (["/feed"] * 6, [])


@both_homes
def test_writes_claims_and_gaps_go_to_the_target(home, laptop):
    with laptop.open() as brain:
        assert brain.search_first("Who feeds the walrus?").claim.agent_id == "laptop"
        assert home.search_first("Who feeds the walrus?").verdict == "claimed"
        assert brain.search_brain("sourdough") == []
        assert len(brain.get_gaps()) == 2
        stored = brain.ingest_fragment("Otters hold hands.")
        brain.update_entry(stored.entry_id, append="Asleep.")
        assert (stored.queued, len(brain.get_history(stored.entry_id))) == (None, 2)
        assert brain.search_brain("otters")[0].content == home.get_entry(stored.entry_id).content


@both_homes
def test_offline_it_reads_says_how_old_it_is_and_queues_ingests(home, laptop, caplog):
    old = home.ingest_fragment("The pool has 6 workers.").entry_id
    laptop.pull()
    laptop.online = False
    with laptop.open() as brain:
        verdict = brain.search_first("How many workers does the pool have?")
        assert (ids(verdict.results), verdict.as_of in verdict.next_step) == ([old], True)
        assert verdict.as_of in brain.get_entry(old).warnings[0]
        new = brain.ingest_fragment("The pool has 8 workers.", supersedes=old, expires_at="2h")
        assert (new.queued, ids(brain.search_brain("pool workers"))) == (True, [new.entry_id])
        assert verdict.as_of in caplog.text
        for call in (lambda: brain.update_entry(old, append="x"), brain.get_gaps, lambda: brain.get_history(old)):
            with pytest.raises(Unavailable, match="out of reach"):
                call()
        with pytest.raises(Invalid, match="empty"):
            brain.ingest_fragment(" ")
    laptop.online = True
    with laptop.open() as brain:
        assert (brain.get_entry(new.entry_id).agent_id, brain.search_first("pool workers").as_of) == ("laptop", None)
    assert (ids(home.get_recent()), laptop.pull().sent) == ([new.entry_id], 0)


def test_a_kill_after_sending_makes_no_second_entry_or_version(home, laptop, monkeypatch):
    laptop.pull()
    laptop.online = False
    with laptop.open() as brain:
        entry_id = brain.ingest_fragment("30 days.", answers="How long is the trial?").entry_id
    laptop.online = True
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Outbox, "settle", mock.Mock(side_effect=KeyboardInterrupt))
        laptop.pull()
    assert [laptop.pull().sent for _ in range(2)] == [1, 0]
    assert (ids(home.get_recent()), len(home.get_history(entry_id))) == ([entry_id], 1)


def test_a_queued_write_that_is_refused_is_kept_and_reported(home, laptop):
    old = home.ingest_fragment("The pool has 6 workers.").entry_id
    laptop.pull()
    laptop.online = False
    with laptop.open() as brain:
        brain.ingest_fragment("The pool has 8 workers.", supersedes=old)
        later = brain.ingest_fragment("Otters hold hands.").entry_id
    first = home.ingest_fragment("The pool has 9 workers.", supersedes=old).entry_id
    laptop.online = True
    for sent in (1, 0):
        report = laptop.pull()
        assert (report.sent, [each["content"] for each in report.refused]) == (sent, ["The pool has 8 workers."])
        assert first in report.refused[0]["reason"]
    with laptop.open() as brain:
        assert set(ids(brain.get_recent())) == {first, later}
    laptop.pull(discard_refused=True)
    assert laptop.pull().refused == []


def test_a_silent_target_is_waited_for_once(home, laptop, monkeypatch):
    monkeypatch.setattr(follower, "PATIENCE_SECONDS", 0.2)
    home.ingest_fragment("Walruses sleep afloat.")
    laptop.pull()
    laptop.hang, laptop.requests = threading.Event(), []
    for _ in range(3):
        with laptop.open() as brain:
            assert brain.search_first("walruses").as_of
    assert laptop.requests == ["/feed"]
    laptop.hang.set()
    with laptop.open() as brain:
        until = time.monotonic() + 20
        while brain.search_first("walruses").as_of:  # Its late answer shows that it is back.
            assert time.monotonic() < until


def test_a_refused_key_is_an_error_and_a_replica_that_was_never_filled_cannot_answer(
    laptop, fake_services, monkeypatch
):
    monkeypatch.setattr("fleetbrain.backends.remote._TRIES", 1)
    with laptop.open() as brain:
        laptop.online = False
        with pytest.raises(Unavailable):
            brain.get_recent()
        laptop.online = True
        assert brain.get_recent() == []
        revoke_key(fake_services.store, laptop.key.key_id)
        with pytest.raises(Unauthorized, match="revoked"):
            brain.get_recent()


@both_homes
@pytest.mark.parametrize("purge", [False, True])
def test_a_delete_leaves_no_text_in_the_file(home, laptop, purge):
    entry_id = home.ingest_fragment("The word is xyzzy.", tags="xyzzy").entry_id
    laptop.pull()
    home.update_entry(entry_id, append="Still xyzzy.")
    with laptop.open() as brain:
        assert (len(brain.get_recent()), laptop.holds("xyzz")) == (1, True)
        home.delete_entry(entry_id, purge=purge)
        assert (brain.get_recent(), laptop.holds("xyzz")) == ([], False)


@both_homes
def test_a_large_brain_comes_in_pages_with_its_settings(home, laptop, fake_services, monkeypatch):
    monkeypatch.setattr(pages, "_PAGE_BYTES", 4_000)
    monkeypatch.setattr("fleetbrain.indexing.changes._SCANNED_AT_ONCE", 4)
    Settings.change(fake_services.store, {"categories": ["recipe"]})
    stored = [home.ingest_fragment(f"Walrus {number}.", category="recipe").entry_id for number in range(6)]
    stored.append(home.ingest_fragment("pelican " * 1_000, category="recipe").entry_id)
    assert laptop.pull().entries == 7
    laptop.online = False
    with laptop.open() as brain:
        assert ids(brain.search_by_category("recipe")) == stored[::-1]
        assert ids(brain.search_brain("pelican", mode="semantic")) == stored[-1:]


def test_it_starts_again_when_the_file_behind_the_server_is_put_back(home, laptop, path, tmp_path):
    kept = home.ingest_fragment("Walrus before the backup.").entry_id
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        live.backup(backup)
        home.ingest_fragment("Walrus xyzzy after the backup.")
        assert laptop.pull().entries == 2
        backup.backup(live)
    with mock.patch("fleetbrain.entries.ingest.neighbours", return_value=Neighbours(None, None)):
        new = [home.ingest_fragment(f"Walrus {number} after the restore.").entry_id for number in range(3)]
    with laptop.open() as brain:
        assert (set(ids(brain.search_brain("walrus"))), laptop.holds("xyzz")) == ({kept, *new}, False)


def test_it_follows_its_brain_to_a_new_address_and_sends_nothing_to_another(home, laptop, fake, tmp_path):
    home.ingest_fragment("Walruses sleep afloat.")
    laptop.pull()
    laptop.online = False
    with laptop.open() as brain:
        brain.ingest_fragment("For the first brain only.")
    with closing(Services(SqliteBackend(str(tmp_path / "other.db")), lambda _: fake)) as other:
        other.store.create()
        stranger = Laptop(other, laptop.path)
        stranger.address = "second"
        with pytest.raises(Invalid, match="another brain"):
            stranger.pull()
        assert list(other.ledger) == []
    laptop.online, laptop.address = True, "third"
    assert laptop.pull().sent == 1


def test_its_own_writes_are_in_the_copy_when_the_line_is_cut(laptop):
    with laptop.open() as brain:
        gone = brain.ingest_fragment("The word is xyzzy.").entry_id
        kept = brain.ingest_fragment("Otters hold hands.").entry_id
        brain.delete_entry(gone)
        laptop.online = False
        assert (ids(brain.get_recent()), laptop.holds("xyzz")) == ([kept], False)


def test_a_queued_text_that_the_brain_has_deleted_counts_as_refused(home, laptop):
    laptop.pull()
    laptop.online = False
    with laptop.open() as brain:
        brain.ingest_fragment("Otters hold hands.")
    home.delete_entry(home.ingest_fragment("Otters hold hands.").entry_id)
    laptop.online = True
    assert "has been deleted" in laptop.pull().refused[0]["reason"]


def test_a_brain_is_never_taken_for_a_replica_and_a_file_has_none(home, path, tmp_path):
    home.ingest_fragment("Walruses sleep afloat.")
    with pytest.raises(Invalid, match="a brain of its own"):
        Brain.open("http://127.0.0.1:9", replica=path)
    with pytest.raises(Invalid, match="is a file"):
        Brain.open(path, replica=tmp_path / "replica.db")


@pytest.mark.parametrize("request_body", [{}, {"cursor": "x", "most": 5}, {"cursor": None, "most": 10**6}, []])
def test_a_bad_request_for_a_page_is_invalid(local, request_body):
    with pytest.raises(Invalid):
        pages.served_page(local, request_body)


@pytest.mark.slow
def test_the_commands_work_before_and_after_the_server_stops(path, tmp_path, monkeypatch):
    run("add", "Signing keys rotate every 90 days.", "--brain", path)
    monkeypatch.setenv("FLEETBRAIN_REPLICA", str(tmp_path / "replica.db"))
    with serving(path) as server:
        assert run_json("pull", "--brain", server.url).items() >= {"pulled": 1, "sent": 0, "entries": 1}.items()
    verdict = run_json("ask", "How often do signing keys rotate?", "--brain", server.url)
    assert (verdict["verdict"], bool(verdict["as_of"])) == ("found", True)

    async def over_mcp():
        async with Client(over_stdio(server.url)) as client:
            return [each.text for each in (await client.call_tool("search_brain", {"query": "sourdough"})).content]

    hits, warning = anyio.run(over_mcp)
    assert (hits, verdict["as_of"] in warning) == ("[]", True)
    assert process_json("add", "The office is in Lisbon.", "--brain", server.url)["queued"]
    with serving(path) as server:
        assert run_json("pull", "--brain", server.url)["sent"] == 1
    assert run_json("stats", "--brain", path)["entries"] == 2


def test_a_bucket_has_a_replica_too(cloud_backend, bucket, tmp_path):
    with Brain.open(f"s3://{bucket}", replica=tmp_path / "replica.db") as brain:
        entry_id = brain.ingest_fragment("Walruses sleep afloat.").entry_id
        assert ids(brain.search_brain("how do walruses sleep")) == [entry_id]
    with Brain.open(tmp_path / "replica.db") as copy:
        assert copy.get_stats().chunks == 1
