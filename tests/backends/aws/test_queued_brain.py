"""The brain as it is deployed: writes reach a strict, slow and sleepy OpenSearch through S3 events and SQS."""

import json
import math
import threading
from contextlib import contextmanager, suppress

import pytest
import urllib3

from fleetbrain import Conflict, Unavailable
from fleetbrain.admin import reindex as reindexing
from fleetbrain.admin.check import check
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.import_ import import_brain
from fleetbrain.admin.reindex import reindex
from fleetbrain.backends.aws import schedule, upkeep
from fleetbrain.core.parallel import in_parallel
from fleetbrain.entries.undo import undo
from tests.fakes import FakeEmbedder
from tests.helpers import OPERATOR, agent, ids, index, write_files


@contextmanager
def indexer_running(queued):
    stop = threading.Event()

    def run():
        while not stop.wait(0.02):
            with suppress(Unavailable):  # As on Lambda, one failed message does not end the indexer.
                queued.work()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def live_index(queued):
    return queued.services.store.registry.present().live.name


def test_a_write_is_readable_at_once_and_a_failed_bulk_item_is_reported(queued, serverless):
    serverless.visibility_delay = math.inf
    stored = queued.brain.ingest_fragment("Walruses sleep afloat.")
    assert (stored.vectorized, stored.warnings) == (False, [])
    assert queued.brain.get_entry(stored.entry_id).content == "Walruses sleep afloat."
    again = queued.brain.ingest_fragment("Walruses sleep afloat.")
    assert (again.entry_id, again.duplicate) == (stored.entry_id, True)
    serverless.fail_bulk_items(status=400)
    with pytest.raises(Unavailable, match=f"did not index {stored.entry_id}"):
        queued.handle(json.dumps({"entries": [stored.entry_id]}))
    serverless.fail_bulk_items(status=429)
    serverless.throttle(2)
    queued.drain()
    assert ids(queued.brain.search_brain("walruses")) == [stored.entry_id]
    serverless.visibility_delay = 0
    assert check(queued.services).entries == 1


def test_chunks_that_no_search_can_see_yet_are_removed_too(queued, serverless):
    serverless.visibility_delay = math.inf
    entry_id = queued.brain.ingest_fragment("pelican " * 1_000).entry_id
    queued.handle(json.dumps({"entries": [entry_id]}))
    queued.brain.update_entry(entry_id, content="walrus")
    queued.handle(json.dumps({"entries": [entry_id]}))
    serverless.visibility_delay = 0.5
    assert queued.services.index.versions() == {entry_id: 2}


def test_check_tells_what_is_on_its_way_from_what_is_lost(queued, serverless):
    serverless.visibility_delay = 0.5
    entry_id = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    report = check(queued.services)
    assert (report.ok, report.pending) == (True, 1)
    queued.lose(1)
    report = check(queued.services)
    assert (report.ok, report.stale) == (False, [entry_id])
    report = check(queued.services, repair=True)
    assert (report.ok, report.repaired) == (True, 1)


def test_check_finds_a_lost_chunk(queued, opensearch_url):
    entry_id = queued.brain.ingest_fragment("pelican " * 600).entry_id
    queued.settle()
    urllib3.request("DELETE", f"{opensearch_url}/{live_index(queued)}/_doc/{entry_id}.1")
    assert check(queued.services).stale == [entry_id]


@pytest.mark.parametrize("search", ["auto", "opensearch"])
def test_a_miss_is_unavailable_only_while_much_is_unembedded(queued, monkeypatch, search):
    monkeypatch.setattr("fleetbrain.search.search.USUAL_BACKLOG", 2)
    monkeypatch.setattr("fleetbrain.backends.aws.upkeep.SHOWN_AFTER_SECONDS", 0)
    queued.services.backend.followers.change(search=search)
    known = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    queued.drain()
    for number in range(3):
        assert queued.brain.search_brain("sourdough") == []
        queued.brain.ingest_fragment(f"pelican{number} " * 1_000)
        queued.services.backend.upkeep.after_write()
    for ask in (queued.brain.search_brain, queued.brain.search_first):
        with pytest.raises(Unavailable, match="try again"):
            ask("sourdough")
    assert ids(queued.brain.search_brain("walruses")) == [known]


def test_only_a_search_waits_for_a_sleeping_collection(queued, serverless, monkeypatch):
    kept = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    queued.settle()
    serverless.sleep()
    stored = queued.brain.ingest_fragment("Pelicans dive.")
    assert stored.similar is None
    queued.brain.update_entry(stored.entry_id, append="Often.")  # It too looks for conflicts, and does not wait.
    asked = len(serverless.requests)
    assert queued.brain.get_entry(stored.entry_id).content == "Pelicans dive.\nOften."
    queued.brain.delete_entry(stored.entry_id, purge=True)
    assert len(serverless.requests) == asked
    with monkeypatch.context() as impatient:
        impatient.setattr("fleetbrain.backends.aws.opensearch_index.SEARCH_SECONDS", 0.2)
        for ask in (queued.brain.get_stats, queued.brain.get_recent, lambda: queued.brain.search_brain("walruses")):
            with pytest.raises(Unavailable, match="waking"):
                ask()
    serverless.sleep(wake_after=0.5)
    assert ids(queued.brain.search_brain("walruses")) == [kept]


def test_twenty_agents_race_for_a_claim_and_get_its_answer_at_once(queued, serverless):
    serverless.visibility_delay = math.inf
    agents, question = [agent(queued.services, f"agent-{n}") for n in range(20)], "how do walruses sleep"
    verdicts = in_parallel(lambda each: each.search_first(question), agents)
    assert sorted(each.verdict for each in verdicts) == ["claimed"] * 19 + ["missing"]
    winner = [each.verdict for each in verdicts].index("missing")
    assert {each.claim.agent_id for each in verdicts} == {f"agent-{winner}"}
    stored = agents[winner].ingest_fragment("Afloat, upright.", answers=verdicts[winner].claim.claim_id)
    verdicts = in_parallel(lambda each: each.search_first(question), agents)
    assert {(each.verdict, each.results[0].entry_id) for each in verdicts} == {("found", stored.entry_id)}


def test_a_long_entry_is_embedded_over_several_invocations(queued, monkeypatch):
    monkeypatch.setattr("fleetbrain.indexing.converge._INSTALMENT", 20)
    text = "\n\n".join(f"Paragraph p{n}x. " + "Some filler words. " * 30 for n in range(120))
    entry_id = queued.brain.ingest_fragment(text).entry_id
    queued.model.embedded.clear()
    queued.handle(json.dumps({"entries": [entry_id]}), seconds_left=0)
    assert len(queued.model.embedded) == 20
    queued.drain(seconds_left=0)
    assert len(queued.model.embedded) == len(set(queued.model.embedded)) == queued.brain.get_stats().chunks > 60
    assert ids(queued.brain.search_brain("p119x")) == [entry_id]


def test_undo_and_import_reach_the_index_and_exports_agree(queued, local, tmp_path):
    ada = agent(local, "ada", "admin")
    wrong, gone, purged = (ada.ingest_fragment(f"The port is {state}.").entry_id for state in ("open", "odd", "old"))
    right = ada.ingest_fragment("The port is shut. 東京", supersedes=wrong, tags="ops", answers="is it open").entry_id
    ada.update_entry(right, append="For good.")
    ada.delete_entry(gone)
    ada.delete_entry(purged, purge=True)
    index(local, write_files(tmp_path / "vault", {"a.md": "---\nsize: 1.5\n---\nWalruses sleep afloat."}))
    export_brain(local, tmp_path / "embedded.jsonl")

    assert import_brain(queued.services, tmp_path / "embedded.jsonl").added == 5
    queued.settle()
    export_brain(queued.services, tmp_path / "cloud.jsonl")
    assert (tmp_path / "cloud.jsonl").read_text() == (tmp_path / "embedded.jsonl").read_text()
    for query in ("port", "how walruses sleep", "東京"):
        assert queued.brain.search_brain(query, mode="keyword") == ada.search_brain(query, mode="keyword") != []

    agent(queued.services, "rogue").update_entry(right, content="Nonsense.")
    queued.drain()
    undo(queued.services.ledger, OPERATOR, "rogue", 0, dry_run=False)
    queued.settle()
    assert ids(queued.brain.search_brain("shut")) == [right]


def test_a_deleted_index_is_an_error_until_it_is_rebuilt_from_the_bucket(queued, opensearch_url, monkeypatch):
    monkeypatch.setattr(schedule, "_ENTRIES_IN_A_MESSAGE", 2)
    stored = [queued.brain.ingest_fragment(f"Walrus number {n}.").entry_id for n in range(3)]
    queued.drain()
    urllib3.request("DELETE", f"{opensearch_url}/{live_index(queued)}")
    for fails in (lambda: queued.brain.search_brain("walrus"), lambda: queued.handle(json.dumps({"entries": stored}))):
        with pytest.raises(Unavailable, match="fleetbrain reindex"):
            fails()
    handled, handle = [], queued.handle
    monkeypatch.setattr(queued, "handle", lambda body, *rest: (handle(body, *rest), handled.append(json.loads(body))))
    with indexer_running(queued):
        assert check(queued.services, repair=True).ok
    assert sorted(len(message["rebuild"]) for message in handled) == [1, 2]
    assert sorted(ids(queued.brain.search_brain("walrus"))) == sorted(stored)


def test_reindex_switches_models_while_the_brain_serves(queued, opensearch_url, monkeypatch):
    models = {queued.model.name: queued.model, "small": FakeEmbedder("small", 64)}
    queued.services.indexer.models = models.get
    old, first = live_index(queued), queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    queued.drain()
    compare, late = reindexing.compare, []

    def with_a_write_after_each_look(services, looked_at):
        report = compare(services, looked_at)
        if live_index(queued) == old:
            assert ids(queued.brain.search_brain("walruses")) == [first]
            late.append(queued.brain.ingest_fragment(f"Pelican number {len(late)}.").entry_id)
            queued.drain()
        return report

    with monkeypatch.context() as patch, indexer_running(queued):
        patch.setattr(reindexing, "compare", with_a_write_after_each_look)
        patch.setattr(reindexing, "_CATCH_UP_ROUNDS", 1)
        assert reindex(queued.services, "small").model == "small"
    assert queued.brain.get_stats().model == "small"
    assert sorted(ids(queued.brain.search_brain("pelican", mode="keyword"))) == sorted(late) != []
    assert urllib3.request("GET", f"{opensearch_url}/{old}").status == 404


def test_a_page_read_before_a_switch_of_models_stays_out_of_the_new_index(queued, monkeypatch):
    small = FakeEmbedder("small", 64)
    queued.services.indexer.models = {queued.model.name: queued.model, "small": small}.get
    entry_id, next_page = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id, upkeep.next_page

    def switching_afterwards(*arguments):
        page = next_page(*arguments)
        if any(chunks for _, chunks in page.entries):
            monkeypatch.setattr(upkeep, "next_page", next_page)
            fresh = queued.services.index.beside("small", 64)
            queued.services.indexer.converge([entry_id], fresh, small)
            fresh.activate()
        return page

    monkeypatch.setattr(upkeep, "next_page", switching_afterwards)
    queued.settle()
    assert queued.brain.get_stats().model == "small"
    assert ids(queued.brain.search_brain("walruses sleep afloat", mode="semantic")) == [entry_id]


def test_reindex_keeps_the_live_index_if_the_indexer_lacks_the_new_model(queued, monkeypatch):
    monkeypatch.setattr(schedule, "_STALLED_SECONDS", 0)
    queued.services.indexer.models = {queued.model.name: queued.model, "small": FakeEmbedder("small", 64)}.get
    entry_id = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    queued.drain()
    with pytest.raises(Unavailable, match="deploy that model"):
        reindex(queued.services, "small")
    assert ids(queued.brain.search_brain("walruses")) == [entry_id]
    assert reindex(queued.services).entries == 1, "with its own model, the operator does what the indexer has not"


def test_the_later_of_two_rebuilds_wins(queued):
    first, second = (queued.services.index.beside(queued.model.name, 384) for _ in range(2))
    with pytest.raises(Conflict, match="taken over"):
        first.activate()
    second.activate()
    assert queued.services.backend.engine().names(queued.services.store.registry.index_prefix) == [live_index(queued)]


def test_after_a_purge_the_text_is_nowhere(queued, clients, bucket, opensearch_url):
    def traces():
        versions = clients.s3.list_object_versions(Bucket=bucket)["Versions"]
        objects = (clients.s3.get_object(Bucket=bucket, Key=it["Key"], VersionId=it["VersionId"]) for it in versions)
        urllib3.request("POST", f"{opensearch_url}/{live_index(queued)}/_refresh")
        texts = [each["Body"].read() for each in objects]
        texts.append(urllib3.request("GET", f"{opensearch_url}/{live_index(queued)}/_search").data)
        return [text for text in texts if b"xyzzy" in text or b"matrix" in text or b"span" in text]

    entry_id = queued.brain.ingest_fragment("The word is xyzzy.", tags="xyzzy").entry_id
    queued.drain()
    queued.brain.update_entry(entry_id, append="Still xyzzy.")
    queued.drain()
    assert len(traces()) == 6
    queued.brain.delete_entry(entry_id, purge=True)
    assert queued.brain.search_brain("xyzzy", threshold=0) == []
    queued.settle()
    assert traces() == []


def test_search_first_does_not_wait_for_opensearch_with_the_answer_in_hand(queued, serverless, monkeypatch):
    monkeypatch.setattr("fleetbrain.search.assess._WITH_AN_ANSWER_SECONDS", 0.1)
    monkeypatch.setattr("fleetbrain.backends.aws.opensearch_index.SEARCH_SECONDS", math.inf)
    entry_id = queued.brain.ingest_fragment("Afloat, upright.", answers="how do walruses sleep").entry_id
    serverless.sleep()
    assert ids(queued.brain.search_first("how do walruses sleep").results) == [entry_id]
