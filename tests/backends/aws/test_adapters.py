"""What is particular to S3, to the kinds of OpenSearch, and to the `s3://` target."""

import base64
import os
import re
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest
import urllib3
from botocore.httpsession import URLLib3Session

from fleetbrain import Brain, Invalid, NotFound, Unavailable
from fleetbrain.backends.aws.engine import Engine
from fleetbrain.backends.aws.setup import _usual_auth, configure
from fleetbrain.backends.aws.store import S3Store
from fleetbrain.core import limits
from fleetbrain.core.documents import amend
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import CandidateQuery
from fleetbrain.retrieval.analysis import phrase
from fleetbrain.services import Services
from tests.helpers import BIN, OPERATOR, ROOT, run, run_json, serving
from tests.stack.faults import aws_error

pytestmark = pytest.mark.localstack


@pytest.fixture
def store(clients, bucket):
    return S3Store(clients, bucket)


def answer_next(monkeypatch, status, code):
    send = URLLib3Session.send

    def once(_, request):
        monkeypatch.setattr(URLLib3Session, "send", send)
        return aws_error(request, status, code)

    monkeypatch.setattr(URLLib3Session, "send", once)


def test_an_unanswered_put_is_known_as_ours_though_others_have_written_since(store, faults):
    def add(name):
        return amend(store, "log", lambda body: {"names": [*body.get("names", []), name]})

    faults.meanwhile = lambda: add("theirs")
    for _ in range(2):  # as a creation, then as a swap
        with faults.at(1, "unanswered"):
            add("ours")
    assert store.get("log").body == {"names": ["ours", "theirs"] * 2}


def test_a_resent_put_that_lost_its_race_is_not_taken_for_ours(store, faults):
    store.put("log", {"by": "them"}, None)
    with faults.at(1, "unanswered"):
        assert not store.put("log", {"by": "them"}, None)


def test_a_put_that_met_another_under_way_is_sent_again(store, monkeypatch):
    answer_next(monkeypatch, 409, "ConditionalRequestConflict")
    assert store.put("log", {"n": 1}, None)
    assert store.get("log").body == {"n": 1}


def test_denied_access_is_not_mistaken_for_absence(store, bucket, monkeypatch):
    answer_next(monkeypatch, 403, "AccessDenied")
    with pytest.raises(Unavailable, match=f"s3://{bucket}/log failed with AccessDenied; check the AWS credentials"):
        store.get("log")


def test_a_target_that_is_no_brain_says_so_and_is_left_alone(store, bucket):
    with pytest.raises(Invalid, match="with no path"):
        Brain.open(f"s3://{bucket}/folder")
    with pytest.raises(NotFound, match="does not exist"), Brain.open("s3://no-such-bucket") as brain:
        brain.get_entry("ub-000000000000")
    with pytest.raises(NotFound, match="fleetbrain configure"), Brain.open(f"s3://{bucket}/") as brain:
        brain.ingest_fragment("Walruses sleep afloat.")
    assert list(store.keys("")) == []


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(Invalid, match=r"fleetbrain\[aws\]"):
        Brain.open("s3://some-bucket")


def test_get_entry_loads_nothing_heavy_and_never_calls_opensearch(queued, bucket, serverless):
    entry_id = queued.brain.ingest_fragment("Walruses sleep afloat.").entry_id
    asked = len(serverless.requests)
    script = f"""import sys, fleetbrain
print(fleetbrain.Brain.open("s3://{bucket}").get_entry("{entry_id}").content)
print(*sys.modules.keys() & {{"opensearchpy", "numpy", "onnxruntime"}})"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Walruses sleep afloat.\n\n"
    assert len(serverless.requests) == asked


def test_a_self_hosted_brain_serves_and_lets_its_collection_sleep(bucket, serverless):
    target = f"s3://{bucket}"
    made = run_json("configure", serverless.url, "--brain", target)
    assert configure(bucket, serverless.url + "/").live.name == made["index"]
    with serving(target) as server, Brain.open(server.url) as brain:
        entry_id = brain.ingest_fragment("Signing keys rotate every 90 days.").entry_id
        assert brain.search_brain("how often do we change the keys that sign")[0].entry_id == entry_id
        time.sleep(0.5)  # The server's one search to warm up may still be under way.
        asked = len(serverless.requests)
        for _ in range(5):
            assert urllib3.request("GET", f"{server.url}/healthz").status == 200
            time.sleep(0.5)
        assert len(serverless.requests) == asked
    assert serverless.refusals == []


@pytest.mark.parametrize(
    ("auth", "header"),
    [("none", ""), ("basic", "Basic " + base64.b64encode(b"ada:pass:word").decode()), ("es", "/us-east-1/es/")],
)
def test_each_kind_of_opensearch_gets_its_own_credentials(clients, bucket, serverless, monkeypatch, auth, header):
    monkeypatch.setattr("tests.stack.serverless_proxy.signature_problem", lambda _: None)
    monkeypatch.setenv("FLEETBRAIN_OPENSEARCH_LOGIN", "ada:pass:word")
    configure(bucket, serverless.url, auth=auth, clients=clients)
    with Brain.open(f"s3://{bucket}") as brain:
        assert brain.get_recent() == []
    sent = [request.headers.get("authorization", "") for request in serverless.requests]
    assert all(header in each if header else not each for each in sent)


def test_the_host_tells_how_to_sign():
    hosts = ["a.aoss.eu-west-1.on.aws", "a.eu-west-1.aoss.amazonaws.com", "a.eu-west-1.es.amazonaws.com"]
    assert [_usual_auth(f"https://{host}") for host in hosts] == ["aoss", "aoss", "es"]


@pytest.mark.parametrize("endpoint", ["127.0.0.1:9200", "http://ada:hunter2@127.0.0.1", "http://127.0.0.1:port"])
def test_a_bad_endpoint_is_refused_and_not_stored(store, bucket, endpoint):
    with pytest.raises(Invalid) as refusal:
        configure(bucket, endpoint)
    assert "hunter2" not in str(refusal.value)
    assert list(store.keys("")) == []


def test_configure_keeps_the_queue_unless_told_and_refuses_one_that_is_not_there(
    clients, bucket, queue_url, serverless
):
    def queue_after(given):
        return configure(bucket, serverless.url, given, clients=clients).queue_url

    assert queue_after(queue_url) == queue_url
    with pytest.raises(Unavailable, match="typo"):
        queue_after(queue_url + "-typo")
    assert (queue_after(None), queue_after("")) == (queue_url, None)


def test_configure_needs_a_bucket_for_a_target():
    assert "s3:// target" in run("configure", "http://127.0.0.1:1", status=1).stderr


def test_configure_waits_for_a_new_collection(clients, bucket, serverless, monkeypatch):
    monkeypatch.setattr("fleetbrain.backends.aws.opensearch._TRIES", 1)
    monkeypatch.setattr("fleetbrain.backends.aws.setup._PAUSE_SECONDS", 0)
    monkeypatch.setattr("fleetbrain.backends.aws.setup.SERVERLESS", re.compile("127"))
    serverless.throttle(3)
    name = configure(bucket, serverless.url, clients=clients).live.name
    assert (serverless.requests[-1].method, serverless.requests[-1].path) == ("PUT", f"/{name}")


def test_configure_gives_a_brain_with_entries_no_empty_index(queued, clients, bucket, queue_url, serverless):
    queued.brain.ingest_fragment("Walruses sleep afloat.")
    queued.services.backend.engine().drop(queued.services.store.registry.present().live.name)
    configure(bucket, serverless.url, queue_url, clients=clients)
    with pytest.raises(Unavailable, match="fleetbrain reindex"):
        queued.brain.search_brain("walruses")


def test_an_entry_whose_terms_outgrow_a_request_is_indexed(cloud_backend):
    text = "".join(chr(0x4E00 + n * n % 997) for n in range(limits.TEXT_BYTES // 3 - 9)) + " walruses"
    ledger = Services(cloud_backend, None).ledger
    entry = ledger.upsert("0" * 64, OPERATOR, lambda blank: replace(blank, content=text)).after
    cloud_backend.index.replace("", [(entry, [])])
    probe = CandidateQuery(Filters(), 1, (phrase("walruses"),), 1, phrases=(phrase(text[:9]),))
    assert cloud_backend.index.candidates(probe).entry_ids == [entry.entry_id]


def test_the_commands_of_the_self_hosting_page_work(clients, bucket, serverless, tmp_path):
    page = (ROOT / "docs/self-hosting.md").read_text()
    commands = re.search(r"```bash\n(.*?)```", page, re.DOTALL)[1]
    commands = commands.replace("my-brain", bucket).replace("https://search.example.com:9200", serverless.url)
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", commands], env=environment, cwd=tmp_path, text=True)
    assert "The index agrees with the record: 1 entries" in printed


def test_on_serverless_an_index_is_compressed_and_never_built_on_gpus(clients, serverless):
    with closing(Engine(clients, serverless.url, "aoss")) as engine:
        engine.serverless = True
        engine.create("fleetbrain-compressed", 8)
    definition = serverless.requests[-1].json()
    assert definition["mappings"]["properties"]["vector"]["compression_level"] == "32x"
    assert definition["settings"]["index.knn.remote_index_build.enabled"] is False
