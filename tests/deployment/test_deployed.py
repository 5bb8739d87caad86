"""The stacks, deployed by the deploy command into MiniStack, which holds each function to its IAM role."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
import urllib3

from fleetbrain import Brain, NotFound
from infra.bundle import ROOT
from infra.deploy import instructions
from infra.smoke import call_over_mcp
from tests.auth.sign_in import sign_in_and_call
from tests.helpers import BIN, run, run_json, write_files
from tests.stack.aws import client, isolated_environment
from tests.stack.fixtures import skip_if_unavailable
from tests.stack.local_cloud import STAGE, local_cloud, run_deploy
from tests.stack.signature import AUTHORIZATION


@pytest.fixture(scope="module")
def cloud(opensearch_url):
    with skip_if_unavailable(), local_cloud(opensearch_url) as cloud:
        yield cloud
        assert cloud.search.refusals == []


@pytest.fixture
def agent(cloud, monkeypatch):
    """A brain by its URL and the first key. The CLI gets both from the environment."""
    monkeypatch.setenv("FLEETBRAIN_TARGET", cloud.deployed.url)
    monkeypatch.setenv("FLEETBRAIN_KEY", cloud.deployed.key)
    with Brain.open() as brain:
        yield brain


@pytest.fixture
def operate(cloud):
    def operate(*arguments, **options):
        env = isolated_environment(cloud.endpoint)
        with mock.patch.dict(os.environ, env, clear=True):
            return run_json(*arguments, "--brain", cloud.deployed.target, **options)

    return operate


@pytest.fixture
def drop(cloud):
    """Put a file in the drop zone, or with None remove it."""
    s3, bucket = client("s3", cloud.endpoint), cloud.deployed.target.removeprefix("s3://")

    def drop(name, text):
        if text is None:
            s3.delete_object(Bucket=bucket, Key=f"sources/{name}")
        else:
            s3.put_object(Bucket=bucket, Key=f"sources/{name}", Body=text.encode())

    return drop


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.3)
    return result


def queue_url(cloud, name="indexing"):
    return client("sqs", cloud.endpoint).get_queue_url(QueueName=f"fleetbrain-{STAGE}-{name}")["QueueUrl"]


def drain(cloud):
    sqs = client("sqs", cloud.endpoint)

    def waiting(url):
        attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        return sum(int(count) for name, count in attributes.items() if name.startswith("ApproximateNumber"))

    url = queue_url(cloud)
    eventually(lambda: not waiting(url))
    assert not waiting(queue_url(cloud, "dead-letters"))


def indexer_log(cloud):
    logs = client("logs", cloud.endpoint).filter_log_events(logGroupName=f"/aws/lambda/fleetbrain-{STAGE}-indexer")
    return "\n".join(event["message"] for event in logs["events"])


def smoke(url):
    return subprocess.run([BIN / "python", "-m", "infra.smoke", url], cwd=ROOT, capture_output=True, text=True)


def test_the_cli_searches_finds_nothing_stores_and_finds(cloud, agent):
    question = "when does the tide gauge get calibrated"
    assert run_json("search", question)["results"] == []
    stored = run_json("add", "The tide gauge is calibrated on the first Monday of each month.")
    assert "first Monday" in run_json("get", stored["entry_id"])["content"]
    drain(cloud)
    assert run_json("search", question)["results"][0]["entry_id"] == stored["entry_id"]
    assert [gap.query for gap in agent.get_gaps()] == []


def test_an_mcp_client_does_the_same(cloud):
    def call(tool, **arguments):
        return call_over_mcp(cloud.deployed.url, cloud.deployed.key, tool, **arguments)

    question = "which varnish protects teak decking"
    assert call("search_brain", query=question) == []
    entry_id = call("ingest_fragment", content="Teak decking is protected with tung oil varnish.")["entry_id"]
    assert "tung oil" in call("get_entry", entry_id=entry_id)["content"]
    drain(cloud)
    assert call("search_brain", query=question)[0]["entry_id"] == entry_id


def test_the_smoke_command_passes_and_leaves_nothing(cloud, agent, monkeypatch):
    drain(cloud)
    before = agent.get_stats().entries
    with mock.patch.dict(
        os.environ, isolated_environment(cloud.endpoint), BUCKET=cloud.deployed.target[len("s3://") :]
    ):
        done = smoke(cloud.deployed.url)
    assert done.returncode == 0, done.stdout + done.stderr
    drain(cloud)
    assert (agent.get_stats().entries, agent.get_gaps()) == (before, [])
    assert "ok    OpenSearch has collapse over knn" in done.stdout
    monkeypatch.setenv("FLEETBRAIN_KEY", "fb_mistyped")
    done = smoke(cloud.deployed.url)
    assert (done.returncode, "FAIL" in done.stdout, "not known" in done.stderr) == (1, True, True)


def test_no_key_a_read_key_that_writes_and_a_revoked_key_are_refused(cloud, agent, operate, monkeypatch):
    reader = operate("keys", "create", "--agent", "reader", "--ship", "tender", "--scope", "read")
    monkeypatch.setenv("FLEETBRAIN_KEY", reader["key"])
    run("list")
    assert "scope write" in run("add", "Not allowed.", status=1).stderr
    refusal = call_over_mcp(cloud.deployed.url, reader["key"], "ingest_fragment", content="Not allowed.")
    assert refusal["error"]["code"] == "forbidden"
    operate("keys", "revoke", reader["key_id"])
    assert "revoked" in run("list", status=1).stderr
    monkeypatch.delenv("FLEETBRAIN_KEY")
    assert "needs a key" in run("list", status=1).stderr
    assert urllib3.request("POST", f"{cloud.deployed.url}/mcp", json={}).status == 401


def test_the_drop_zone_follows_copies_edits_and_deletes_past_an_unreadable_file(cloud, agent, drop):
    def found(query):
        return [hit.id for hit in agent.search_brain(query, collection="vault")]

    drop("vault/broken.pdf", "%PDF-1.7 and nothing more")
    drop("vault/Galley/Café + tea.md", "---\ntags: [galley]\n---\nThe kettle is descaled with vinegar. See [[Knots]].")
    drop("vault/Knots.md", "A bowline makes a loop that does not slip.")
    drain(cloud)
    assert found("descaling the kettle") == ["Galley/Café + tea.md"]
    assert agent.get_connections("Knots", collection="vault").incoming
    assert "vault/broken.pdf" in indexer_log(cloud)

    drop("vault/Knots.md", "A sheet bend joins two ropes of unequal thickness.")
    drop("vault/Galley/Café + tea.md", None)
    drain(cloud)
    assert found("joining two ropes") == ["Knots.md"]
    assert found("bowline") == found("descaling the kettle") == []


def test_each_role_is_enough_for_its_tools(cloud, agent, operate):
    first = agent.ingest_fragment("The mooring fee is ten coins.", category="trading").entry_id
    second = agent.ingest_fragment(
        "The mooring fee is twelve coins.", category="trading", supersedes=first, answers="what is the mooring fee"
    ).entry_id
    agent.update_entry(second, append="It is due at dawn.")
    assert "dawn" not in agent.get_entry(second, version=1).content
    assert len(agent.get_history(second)) == 2
    drain(cloud)
    assert [hit.entry_id for hit in agent.search_by_category("trading", query="mooring fee")] == [second]
    assert agent.get_recent()[0].entry_id == second
    assert agent.analyze_graph("stats")
    key = operate("keys", "create", "--agent", "captain", "--ship", "bridge", "--scope", "admin")["key"]
    with Brain.open(cloud.deployed.url, key=key) as admin:
        admin.delete_entry(second, purge=True)
    drain(cloud)
    with pytest.raises(NotFound):
        agent.get_entry(second, version=1)


def kill_indexers():
    """Those that this test's own MiniStack runs. Returns how many there were."""

    def descendants(pid):
        children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in read(path).split()]
        return [*map(int, children), *(each for child in children for each in descendants(int(child)))]

    def read(path):
        with suppress(OSError):  # It has ended.
            return path.read_bytes()
        return b""

    name = f"AWS_LAMBDA_FUNCTION_NAME=fleetbrain-{STAGE}-indexer\0".encode()
    indexers = [pid for pid in descendants(os.getpid()) if name in read(Path(f"/proc/{pid}/environ"))]
    for pid in indexers:
        os.kill(pid, signal.SIGKILL)
    return len(indexers)


def test_a_write_is_found_at_once_and_the_schedule_runs_while_opensearch_is_down(cloud, agent):
    def scheduled(name):
        functions = client("lambda", cloud.endpoint)
        return functions.invoke(FunctionName=f"fleetbrain-{STAGE}-{name}", Payload=json.dumps({"scheduled": True}))

    assert "FunctionError" not in scheduled("indexer")
    drain(cloud)
    cloud.search.down = True
    try:
        entry_id = agent.ingest_fragment("The foghorn sounds twice a minute.").entry_id
        assert agent.search_brain("how often does the foghorn sound")[0].entry_id == entry_id
        assert agent.search_by_category("knowledge")[0].entry_id == agent.get_recent()[0].entry_id == entry_id
        assert not any("FunctionError" in scheduled(name) for name in ("indexer", "tools", "search_brain"))
        drain(cloud)
    finally:
        cloud.search.down = False


def test_a_replica_pulls_through_the_functions(cloud, agent, tmp_path):
    entry_id = agent.ingest_fragment("The capstan is greased in spring.").entry_id
    assert run_json("pull", "--replica", tmp_path / "replica.db")["entries"] == agent.get_stats().entries
    assert (
        run_json("search", "greasing the capstan", "--brain", tmp_path / "replica.db")["results"][0]["entry_id"]
        == entry_id
    )


@pytest.fixture
def by_opensearch(cloud, operate):
    operate("configure", cloud.search.url, "--search", "opensearch")
    yield
    operate("configure", cloud.search.url, "--search", "auto")


@pytest.mark.usefixtures("by_opensearch")
def test_check_ends_clean_after_an_outage_a_kill_and_events_repeated_and_shuffled(cloud, agent, operate, drop):
    # A killed indexer's messages would stay hidden for half an hour.
    client("sqs", cloud.endpoint).set_queue_attributes(QueueUrl=queue_url(cloud), Attributes={"VisibilityTimeout": "8"})
    cloud.search.down = True
    try:
        entry_ids = [agent.ingest_fragment(f"Buoy {number} marks the channel.").entry_id for number in range(3)]
        agent.update_entry(entry_ids[0], content="Buoy zero has drifted onto the sandbank.")
        agent.delete_entry(entry_ids[1])
        drop("charts/north.md", "The northern passage silts up in autumn.")
        keys = [f"entries/{entry_id}" for entry_id in entry_ids] + ["sources/charts/north.md"]
        for key in random.Random(0).sample(2 * keys, 2 * len(keys)):
            event = json.dumps({"Records": [{"s3": {"object": {"key": key}}}]})
            client("sqs", cloud.endpoint).send_message(QueueUrl=queue_url(cloud), MessageBody=event)
        seen = len(cloud.search.requests)
        eventually(lambda: len(cloud.search.requests) > seen + 3)
        assert kill_indexers()
    finally:
        cloud.search.down = False
    drain(cloud)
    assert operate("check")["ok"]
    assert agent.search_brain("buoy on the sandbank")[0].entry_id == entry_ids[0]


def test_an_object_copied_back_from_an_old_version_is_indexed(cloud, agent):
    s3, bucket = client("s3", cloud.endpoint), cloud.deployed.target.removeprefix("s3://")
    entry_id = agent.ingest_fragment("The sextant is kept in the chart room.").entry_id
    lost = {"Bucket": bucket, "Key": f"entries/{entry_id}"}
    version = s3.head_object(**lost)["VersionId"]
    agent.update_entry(entry_id, content="A mistake.")
    drain(cloud)
    s3.copy_object(**lost, CopySource={**lost, "VersionId": version})
    drain(cloud)
    assert [hit.entry_id for hit in agent.search_brain("sextant", mode="keyword")] == [entry_id]
    assert [each.version for each in agent.get_history(entry_id)] == [3, 2, 1]


def test_reindex_goes_through_the_queue_and_its_role(cloud, agent, operate):
    entry_id = agent.ingest_fragment("The bilge pump is tested every Sunday.").entry_id
    drain(cloud)
    seen = len(cloud.search.requests)
    assert operate("reindex")["entries"] >= 1
    assert "indexer" in {signer(cloud, each) for each in cloud.search.requests[seen:] if each.path.endswith("_bulk")}
    assert agent.search_brain("testing the bilge pump")[0].entry_id == entry_id


def test_an_embedded_export_comes_back_from_the_cloud_unchanged(cloud, agent, operate, tmp_path):
    with Brain.open(tmp_path / "brain.db") as embedded:
        edited = embedded.ingest_fragment("Flags: 旗 and ✓.", tags=["signals"], library="moved").entry_id
        embedded.update_entry(edited, append="The yellow flag asks for free pratique.")
        embedded.ingest_fragment("The yellow flag is flown on arrival.", library="moved", supersedes=edited)
        embedded.delete_entry(embedded.ingest_fragment("Forget this.", library="moved").entry_id)
    run("export", tmp_path / "embedded.jsonl", "--brain", tmp_path / "brain.db")
    assert operate("import", tmp_path / "embedded.jsonl")["added"] == 3
    drain(cloud)
    operate("export", tmp_path / "cloud.jsonl")

    def moved(name):
        lines = map(json.loads, (tmp_path / name).read_text().splitlines())
        return [line for line in lines if "settings" in line or line.get("entry", {}).get("library") == "moved"]

    assert len(moved("embedded.jsonl")) == 4
    assert moved("cloud.jsonl") == moved("embedded.jsonl")
    assert [hit.title for hit in agent.search_brain("yellow flag")] == ["The yellow flag is flown on arrival."]


def signer(cloud, request):
    return cloud.signers.get(AUTHORIZATION.fullmatch(request.headers["authorization"])["key"])


def test_each_function_has_kept_to_its_data_access_policy(cloud, agent):
    """No emulator enforces that policy, so this reads what was sent."""
    agent.ingest_fragment("The anchor light is lit at dusk.")
    drain(cloud)
    used = {(signer(cloud, each), each.path.rpartition("/")[2]) for each in cloud.search.requests}
    assert {operation for name, operation in used if name == "indexer"} - {"_search"} == {"_bulk", "_mapping"}
    assert {operation for name, operation in used if name not in ("indexer", None)} == {"_search"}


def test_the_console_and_the_health_check_need_no_key(cloud):
    page = urllib3.request("GET", cloud.deployed.url)
    assert (page.status, "default-src 'none'" in page.headers["Content-Security-Policy"]) == (200, True)
    assert urllib3.request("GET", f"{cloud.deployed.url}/healthz").json() == {"status": "ok"}


def test_the_consoles_own_routes_have_the_rights_that_they_need(cloud, agent):
    entry_id = agent.ingest_fragment("The ferry leaves from pier 4.").entry_id
    agent.update_entry(entry_id, find="4", replace="5")
    agent.give_feedback(entry_id, "outdated")

    def step(name, **given):
        key = {"Authorization": f"Bearer {cloud.deployed.key}"}
        reply = urllib3.request("POST", f"{cloud.deployed.url}/console/{name}", json=given, headers=key, timeout=60)
        assert reply.status == 200, reply.data
        return reply.json()

    assert step("about")["scope"] == "write"
    assert step("ask", query="Which pier does the ferry leave from?")["reason"] == "disputed"
    assert entry_id in json.dumps(step("review"))
    assert ["added", "5"] in step("changes", entry_id=entry_id, before=1, after=2)["text"]
    agent.delete_entry(entry_id)
    assert step("deleted")["rows"][0]["entry_id"] == entry_id


def test_deploying_again_keeps_the_brain_and_makes_no_second_key(cloud, agent):
    entry_id = agent.ingest_fragment("The log is written up at noon.").entry_id
    again = run_deploy(cloud.endpoint, cloud.search.url)
    assert (again.key, again.target) == (None, cloud.deployed.target)
    assert agent.get_entry(entry_id)
    assert f"claude mcp add --transport http fleetbrain {again.url}/mcp" in instructions(again)
    assert cloud.deployed.key in instructions(cloud.deployed)


@pytest.mark.filterwarnings("ignore:.*OAuthClientProvider")
def test_a_team_signs_in_syncs_and_looks_after_its_library_with_only_a_key(cloud, operate, tmp_path, monkeypatch):
    key = operate("keys", "create", "--agent", "lead", "--ship", "s", "--scope", "admin", "--library", "acme")["key"]
    root = operate("keys", "create", "--agent", "root", "--ship", "s", "--scope", "admin")["key"]
    monkeypatch.setenv("FLEETBRAIN_TARGET", cloud.deployed.url)
    monkeypatch.setenv("FLEETBRAIN_KEY", key)
    vault = write_files(tmp_path / "acme-notes", {"a.md": "Acme ships anvils.", "b.md": "Soon gone."})
    assert run_json("index", vault)["added"] == 2
    (vault / "b.md").unlink()
    assert run_json("index", vault)["removed"] == 1
    cloud.store_address()
    page, before, after = sign_in_and_call(cloud.deployed.url, key, "get_recent")
    assert ("Test" in page, [hit["id"] for hit in before + after]) == (True, ["a.md"] * 2)
    assert run_json("ask", "Who buys the rockets?")["verdict"] == "missing"
    assert run_json("pull", "--replica", tmp_path / "replica.db")["entries"] == 1
    wrong = run_json("add", "Acme packs feathers.")["entry_id"]
    run("update", wrong, "--append", "Really.")
    run("add", "Acme ships 5 anvils a day.", "--review-after", "1d")
    [clash] = run_json("add", "Acme ships 9 anvils a day.")["conflicts"]
    assert [each["reason"] for each in run_json("review")] == ["conflict"]
    assert run_json("feedback", clash["entry_id"], "helped", "--query", "daily output")["reports"] == 0
    assert run_json("ask", "daily output")["verdict"] == "found"
    assert run_json("get", clash["entry_id"])["review_after"]
    assert len(run_json("search", "anvils feathers", "--touched-by", "lead", "-t", "0")["results"]) == 4
    assert run_json("feedback", wrong, "wrong", "--query", "What does Acme ship?")["claim"]
    assert run_json("usage")["misled"] == 1
    assert len(run_json("undo", "--agent", "lead", "--since", "1h")["reverted"]) == 3
    run("delete", wrong, "--purge")
    assert "nothing of it remains" in run("get", wrong, status=1).stderr
    assert run_json("export", tmp_path / "acme.jsonl")["entries"] == 5
    assert run_json("import", tmp_path / "acme.jsonl", env={"FLEETBRAIN_KEY": root})["unchanged"] == 5
    drain(cloud)
