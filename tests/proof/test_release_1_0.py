"""What release 1.0.0 stored opens whole, its client keeps working, and it refuses politely what it cannot read."""

import json
import shutil
import sys
import time
from contextlib import closing
from dataclasses import replace

import httpx2
import pytest

from fleetbrain import NotFound, Unauthorized
from fleetbrain.admin.check import check
from fleetbrain.admin.export import export_brain
from fleetbrain.auth.keys import authenticate, create_key
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.opensearch import OpenSearch
from fleetbrain.backends.aws.setup import configure
from fleetbrain.core.documents import amend
from fleetbrain.search import claims, gaps
from fleetbrain.wiring import open_services
from tests.helpers import OPERATOR, agent, ids, index, later, serving, write_files
from tests.proof.release_1_0.release import HERE, NOTES, STORED, fill, in_history, installed, released

needs_history = pytest.mark.skipif(not in_history(), reason="this checkout has no git history")
SOURCES = ["committed", *([pytest.param("installed", marks=pytest.mark.slow)] if in_history() else [])]


def opens_whole(services, facts, monkeypatch, tmp_path):
    for module in (claims, gaps):
        later(monkeypatch, module, facts["at"] - time.time())
    brain = agent(services, "eve")
    assert (check(services).ok, brain.get_stats().entries) == (True, 4)

    assert ids(brain.search_brain("gateway timeout", library="main")) == [facts["new"]]
    assert brain.get_entry(facts["old"]).superseded_by == facts["new"]
    assert [each.agent_id for each in brain.get_history(facts["old"])] == ["bo", "bo", "ada"]
    assert brain.get_entry(facts["old"], version=1).content == "The gateway timeout is 30 seconds."
    assert ids(brain.search_brain("soup", category="recipes", include_inactive=True)) == [facts["expired"]]
    assert brain.get_entry(facts["deleted"], version=1).content == "Deleted."
    with pytest.raises(NotFound, match="purged"):
        brain.get_history(facts["purged"])

    caller = authenticate(services.store, facts["key"])
    assert (caller.agent_id, caller.scope) == ("cy", "read")
    with pytest.raises(Unauthorized, match="revoked"):
        authenticate(services.store, facts["revoked"])

    assert [(gap.query, gap.agents) for gap in brain.get_gaps()] == [("Who waters the plants?", ["bo"])]
    answered = brain.search_first("how often do signing keys rotate")
    assert (answered.verdict, answered.results[0].entry_id) == ("found", facts["answer"])
    waiting = brain.search_first("Who waters the plants?")
    assert (waiting.verdict, waiting.claim.claim_id, waiting.claim.agent_id) == ("claimed", facts["claim"], "bo")
    brain.ingest_fragment("The caretaker.", answers=facts["claim"])
    assert (brain.search_first("Who waters the plants?").verdict, brain.get_gaps()) == ("found", [])

    for query in ("restored", "app.v2.yaml", "snapshot id", "备份"):
        assert brain.search_brain(query, mode="keyword")[0].id == "Restore.md"
    nightly = brain.search_brain("copies made every night", mode="semantic", threshold=0, metadata={"status": "final"})
    assert [hit.id for hit in nightly] == ["ops/Backups.md"]
    assert [edge.note_id for edge in brain.get_connections("Dumps", kind="explicit").outgoing] == ["Restore.md"]
    report = index(services, write_files(tmp_path / "vault", {"Restore.md": NOTES["Restore.md"]}), adopt=True)
    assert (report.added, report.updated + report.unchanged, report.removed) == (0, 1, 1)
    return check(services).ok


@pytest.mark.parametrize("source", SOURCES)
def test_its_file_opens_whole(source, path, monkeypatch, tmp_path, request):
    if source == "installed":
        facts = fill(path)
        if request.config.getoption("--keep-release-fixtures"):
            shutil.copy(path, STORED / "brain.db")
            (STORED / "file.json").write_text(json.dumps(facts, indent=1))
    else:
        shutil.copy(STORED / "brain.db", path)
        facts = json.loads((STORED / "file.json").read_text())
    with closing(open_services(str(path))) as services:
        assert opens_whole(services, facts, monkeypatch, tmp_path)


def recorded(s3, bucket, serverless):
    """The bucket's objects, and the writes that made its index."""
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"]]
    writes = (each for each in serverless.requests if each.method == "PUT" or each.path.endswith("/_bulk"))
    return {
        "objects": {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read().decode() for key in keys},
        "writes": [(each.method, each.path, each.body.decode()) for each in writes],
        "endpoint": serverless.url,
    }


def replay(recording, s3, bucket, serverless):
    for key, text in recording["objects"].items():
        s3.put_object(Bucket=bucket, Key=key, Body=text.replace(recording["endpoint"], serverless.url).encode())
    with closing(OpenSearch(Clients(), serverless.url, "aoss")) as engine:
        for method, path, body in recording["writes"]:
            engine._send(method, path, body.encode(), time.monotonic() + 60, repeatable=False)


@pytest.mark.parametrize("source", SOURCES)
def test_its_bucket_and_index_open_whole(source, clients, bucket, serverless, monkeypatch, tmp_path, request):
    monkeypatch.setattr("fleetbrain.backends.aws.opensearch_index.INLINE_SECONDS", 20)
    if source == "installed":
        released("-m", "fleetbrain", "configure", serverless.url, "--brain", f"s3://{bucket}")
        facts = fill(f"s3://{bucket}")
        if request.config.getoption("--keep-release-fixtures"):
            (STORED / "bucket.json").write_text(json.dumps(facts | recorded(clients.s3, bucket, serverless), indent=1))
    else:
        facts = json.loads((STORED / "bucket.json").read_text())
        replay(facts, clients.s3, bucket, serverless)
    with closing(open_services(f"s3://{bucket}")) as services:
        assert opens_whole(services, facts, monkeypatch, tmp_path)


def test_its_bucket_is_searched_throughout_an_upgrade_to_copies(clients, bucket, serverless):
    replay(json.loads((STORED / "bucket.json").read_text()), clients.s3, bucket, serverless)
    with closing(open_services(f"s3://{bucket}")) as services:
        brain, cloud = agent(services, "ada"), services.backend

        def answers():
            titles = [hit.title for hit in brain.get_recent(100)]
            return titles, brain.get_stats(), [ids(brain.search_brain(title, mode="semantic")) for title in titles]

        before = answers()
        configure(bucket, serverless.url, search="auto")
        cloud.followers.present()
        assert answers() == before
        cloud.upkeep.after_write()
        serverless.down = True
        assert cloud.index.reader()._copy.index.pending() == [], "every vector was taken over"
        assert answers() == before


@needs_history
def test_its_client_works_with_todays_server(embedded_backend, path):
    assert released("-c", "import fleetbrain; print(fleetbrain.__file__)").stdout.startswith(str(installed()))
    _, key = create_key(embedded_backend.store, "ada", "ss1", "write")
    with serving(path) as server:
        tools = released(HERE / "client.py", server.url, key).stdout.split()
    assert [tool for tool in tools if f"brain.{tool}(" not in (HERE / "client.py").read_text()] == []
    assert len(tools) == 13


@needs_history
def test_it_shares_a_file_with_us_and_meets_a_new_field_as_a_newer_format(local, path, tmp_path):
    def old(*words, status=0):
        return released("-m", "fleetbrain", *words, "--brain", path, status=status)

    entry_id = agent(local, "ada").ingest_fragment("A walrus.").entry_id
    key, _ = create_key(local.store, "ada", "ss1", "read")
    assert key.key_id in old("keys", "list").stdout
    assert "A walrus." in old("get", entry_id).stdout

    local.ledger.change(entry_id, OPERATOR, lambda entry: replace(entry, unknown={"colour": "grey"}))
    amend(local.store, f"keys/{key.key_id}", lambda body: body | {"colour": "grey"})
    export_brain(local, tmp_path / "export.jsonl")
    for words in (["get", entry_id], ["keys", "list"], ["import", tmp_path / "export.jsonl"]):
        assert "has format 2, and this release reads up to 1; upgrade" in old(*words, status=1).stderr


@needs_history
def test_its_server_never_takes_a_limited_key_for_an_unlimited_one(local, path, monkeypatch):
    limits = [{"libraries": ["acme"]}, {"expires": "1d"}, {"rate": 5}, {}]
    secrets = [create_key(local.store, "ada", "ss1", "read", **each)[1] for each in limits]
    monkeypatch.setenv("PYTHONPATH", str(installed()))
    with serving(path, command=(sys.executable, "-m", "fleetbrain")) as server:
        replies = [
            httpx2.post(f"{server.url}/v1/get_stats", headers={"Authorization": f"Bearer {it}"}) for it in secrets
        ]
    assert ["reads up to 1; upgrade" in each.text for each in replies] == [True, True, True, False]
    assert replies[-1].status_code == 200
