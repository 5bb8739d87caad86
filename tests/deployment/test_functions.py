"""Each function, from the real bundle, under Lambda's own runtime client: read-only, offline, with nothing else."""

import base64
import io
import json
import time
import zipfile
from contextlib import ExitStack
from functools import cache

import pytest
from reportlab.pdfgen.canvas import Canvas

from fleetbrain import Brain
from fleetbrain.core import limits
from fleetbrain.core.errors import TooLarge
from fleetbrain.tools import TOOLS
from infra import bundle
from infra.rights import OWN_FUNCTION
from tests.helpers import OPERATOR
from tests.stack.aws import client
from tests.stack.fixtures import skip_if_unavailable
from tests.stack.sandbox import EVENTS, built_bundle, sandbox

REPLIES = {
    "search_brain/question": (200, "ninety days"),
    "search_brain/nothing_found": (200, "[]"),
    "search_brain/base64_body": (200, "ninety days"),
    "search_brain/broken_json": (400, "not valid JSON"),
    "search_brain/no_key": (401, "needs a key"),
    "get_entry/by_id": (200, "ninety days"),
    "get_entry/unknown_id": (404, "no entry ub-000000000000"),
    "get_entry/no_body": (400, "entry_id"),
    "get_entry/not_utf8": (400, "not valid JSON"),
    "search_by_category/browse": (200, "Signing keys"),
    "search_by_category/with_query": (200, "Signing keys"),
    "search_by_category/unknown_category": (400, "unknown category"),
    "ingest_fragment/text": (200, '"vectorized":false'),
    "ingest_fragment/server_path": (400, "send content"),
    "ingest_fragment/lone_surrogate": (400, "lone surrogate"),
    "tools/search_first": (200, '"verdict":"found"'),
    "tools/graph": (200, "nodes"),
    "tools/unknown_tool": (404, "no tool 'quokka'"),
    "tools/wrong_method": (405, "POST /v1/<tool>"),
    "tools/odd_path": (404, "POST /v1/<tool>"),
    "tools/health": (200, '"ok"'),
    "tools/openapi": (200, "/v1/search_brain"),
    "tools/console": (200, "<title>"),
    "tools/console_text": (200, "ninety days"),
    "tools/mcp_call": (200, "ninety days"),
    "tools/mcp_initialize_2025": (200, "search_first"),
    "tools/mcp_notification": (202, ""),
    "tools/mcp_malformed": (400, '"error"'),
    "tools/mcp_stream": (405, "no GET"),
}
FAILURES = {
    "indexer/entry_written": [],
    "indexer/stale_delete": [],
    "indexer/encoded_key": [],
    "indexer/vanished_file": [],
    "indexer/unreadable_files": [],
    "indexer/test_event": [],
    "indexer/repair_batch": [],
    "indexer/one_bad_message": ["message-2"],
}
KEYED_PATHS = [*(f"/v1/{name}" for name in TOOLS), "/mcp", "/feed", "/console/text"]


@pytest.fixture(scope="module")
def box(ministack_url, opensearch_url):
    with skip_if_unavailable(), sandbox(ministack_url, opensearch_url) as box:
        yield box


@pytest.fixture(scope="module")
def warm(box):
    """A function by name, started once."""
    with ExitStack() as running:
        yield cache(lambda name: running.enter_context(box.start(name)))


@pytest.fixture
def post(box, warm):
    def post(path, arguments, key):
        event = box.event("tools/mcp_initialize_2025") | {"rawPath": path, "body": json.dumps(arguments)}
        event["requestContext"]["http"]["path"] = path
        del event["headers"]["authorization"]
        event["headers"] |= {"authorization": f"Bearer {key}"} if key else {}
        name = path.removeprefix("/v1/")
        return warm(name if name in OWN_FUNCTION else "tools").invoke(event).payload

    return post


def replay(box, warm, name):
    function = warm(name.partition("/")[0])
    reply = function.invoke(box.event(name))
    assert not reply.failed, function.log
    return reply.payload


def mcp_call(tool, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def total(function, metric):
    return sum(sum(record[metric]) for record in function.records if metric in record)


def test_every_sample_event_has_an_expectation():
    samples = {path.relative_to(EVENTS).with_suffix("").as_posix() for path in EVENTS.rglob("*.json")}
    assert samples == REPLIES.keys() | FAILURES.keys()


@pytest.mark.parametrize("name", REPLIES)
def test_a_sample_request_gets_its_reply(box, warm, name):
    reply, (status, text) = replay(box, warm, name), REPLIES[name]
    assert (reply["statusCode"], text in (reply["body"] or "")) == (status, True), reply


@pytest.mark.parametrize("name", FAILURES)
def test_a_sample_batch_fails_only_its_bad_messages_and_loses_nothing(box, warm, name):
    failures = replay(box, warm, name)["batchItemFailures"]
    assert [each["itemIdentifier"] for each in failures] == FAILURES[name]
    assert "ninety days" in replay(box, warm, "search_brain/question")["body"]


def test_an_encoded_key_finds_its_file(box, warm):
    replay(box, warm, "indexer/encoded_key")
    assert Brain(box.services, OPERATOR).get_entry(collection="vault", id="Café notes + more.md").title == "Café"


def test_an_unreadable_file_is_logged_and_counted_and_its_good_records_are_kept(box, warm):
    before = total(warm("indexer"), "UnreadableFiles")
    replay(box, warm, "indexer/unreadable_files")
    problems = " ".join(each["problem"] for each in warm("indexer").records if each.get("message") == "unreadable")
    assert "vault/broken.pdf" in problems
    assert "faq.jsonl" in problems
    assert total(warm("indexer"), "UnreadableFiles") > before
    assert Brain(box.services, OPERATOR).get_entry(collection="faq", id="1").title == "Refunds"


def test_the_bundle_reads_pdf_and_html(box, warm):
    canvas = Canvas(pdf := io.BytesIO())
    canvas.drawString(72, 720, "Ballast is pumped aft.")
    canvas.save()
    event = box.event("indexer/entry_written")
    for name, content in {"a.pdf": pdf.getvalue(), "a.html": b"<h1>Trim</h1><p>Ballast is pumped aft.</p>"}.items():
        client("s3", box.endpoint).put_object(Bucket=box.bucket, Key=f"sources/manuals/{name}", Body=content)
        event["Records"][0]["body"] = json.dumps({"files": [f"manuals/{name}"]})
        assert warm("indexer").invoke(event).payload == {"batchItemFailures": []}
        assert "pumped aft" in Brain(box.services, OPERATOR).get_entry(collection="manuals", id=name).content


def test_a_failed_message_comes_back_in_seconds(box, warm):
    sqs = client("sqs", box.endpoint)
    url = sqs.create_queue(QueueName=f"{box.bucket}-retry", Attributes={"VisibilityTimeout": "1800"})["QueueUrl"]
    sqs.send_message(QueueUrl=url, MessageBody="not JSON")
    (message,) = sqs.receive_message(QueueUrl=url)["Messages"]
    event = box.event("indexer/entry_written")
    arn = f"arn:aws:sqs:us-east-1:000000000000:{box.bucket}-retry"
    event["Records"][0] |= {"body": message["Body"], "receiptHandle": message["ReceiptHandle"], "eventSourceARN": arn}
    assert warm("indexer").invoke(event).payload["batchItemFailures"]
    assert sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages")


def test_an_indexer_that_is_short_of_time_hands_its_messages_back(box):
    with box.start("indexer", timeout=14) as indexer:
        reply = indexer.invoke(box.event("indexer/entry_written"))
    assert reply.payload == {"batchItemFailures": [{"itemIdentifier": "message-1"}]}


@pytest.mark.parametrize("path", KEYED_PATHS)
def test_a_route_refuses_a_missing_wrong_or_revoked_key(box, post, path):
    wrong = box.keys["admin"][:-4] + "AAAA"
    for key, reason in {None: "needs a key", wrong: "not known", box.keys["revoked"]: "revoked"}.items():
        reply = post(path, {}, key)
        assert (reply["statusCode"], reply["headers"]["www-authenticate"].split()[0]) == (401, "Bearer")
        assert reason in reply["body"]


@pytest.mark.parametrize("tool", [name for name, tool in TOOLS.items() if tool.scope == "write"])
def test_a_read_key_cannot_write(box, post, tool):
    assert post(f"/v1/{tool}", {}, box.keys["read"])["statusCode"] == 403
    refusal = "there is no tool" if TOOLS[tool].operator else "forbidden"
    assert refusal in post("/mcp", mcp_call(tool), box.keys["read"])["body"]


def test_a_write_key_cannot_purge(box, post):
    arguments = json.loads(box.event("get_entry/by_id")["body"]) | {"purge": True}
    assert post("/v1/delete_entry", arguments, box.keys["write"])["statusCode"] == 403


def test_a_function_serves_only_its_own_tool(box, warm):
    assert warm("get_entry").invoke(box.event("ingest_fragment/text")).payload["statusCode"] == 404


def test_logs_and_traces_hold_no_key_and_no_text(box, warm):
    for name in [*REPLIES, *FAILURES]:
        replay(box, warm, name)
    for name in (*OWN_FUNCTION, "tools", "indexer"):
        function = warm(name)
        assert function.records
        assert function.traces
        written = function.log + json.dumps(function.traces)
        for secret in ("quokka", "ninety", "sourdough", "espresso", *(key[-43:] for key in box.keys.values())):
            assert secret not in written, name


def test_a_call_is_logged_with_its_agent_tool_and_outcome_even_inside_mcp(box, warm, post):
    before = total(warm("tools"), "Refused")
    post("/mcp", mcp_call("delete_entry"), box.keys["read"])
    line = [record for record in warm("tools").records if record.get("message") == "answered"][-1]
    assert [line[name] for name in ("agent", "tool", "status", "outcome")] == ["read", "delete_entry", 200, "forbidden"]
    assert total(warm("tools"), "Refused") == before + 1


def test_neither_get_entry_nor_a_stranger_loads_the_model_or_wakes_the_index(box, warm):
    requests = len(box.search.requests)
    replay(box, warm, "get_entry/by_id")
    replay(box, warm, "tools/health")
    with box.start("search_brain") as search:
        search.invoke(box.event("search_brain/no_key"))
        for function in (search, warm("get_entry")):
            assert "numpy" not in function.libraries
            assert "onnxruntime" not in function.libraries
    assert len(box.search.requests) == requests


def test_a_snapshot_holds_the_model_and_nothing_from_the_network(box):
    nowhere = {"FLEETBRAIN_TARGET": "s3://no-such-bucket"}
    with box.start("tools", AWS_LAMBDA_INITIALIZATION_TYPE="snap-start", **nowhere) as function:
        assert "onnxruntime" in function.libraries


def test_a_sleeping_collection_delays_no_write_and_a_search_says_so_before_lambda_ends_it(box, warm):
    for name in ("ingest_fragment/text", "search_brain/question"):
        replay(box, warm, name)
    before = total(warm("search_brain"), "Unavailable")
    box.search.sleep()
    try:
        assert json.loads(replay(box, warm, "ingest_fragment/text")["body"])["similar"] is None
        assert replay(box, warm, "get_entry/by_id")["statusCode"] == 200
        started = time.monotonic()
        reply = replay(box, warm, "search_brain/question")
    finally:
        box.search.wake()
    assert time.monotonic() - started < limits.ANSWER_SECONDS + 4
    assert (reply["statusCode"], reply["headers"]["retry-after"]) == (503, "1")
    assert total(warm("search_brain"), "Unavailable") == before + 1


def test_the_largest_reply_fits_through_lambda(box, post):
    text = "a" + '"' * (limits.TEXT_BYTES // 2)  # Each layer of JSON doubles it.
    entry_id = json.loads(post("/v1/ingest_fragment", {"content": text}, box.keys["write"])["body"])["entry_id"]
    reply = post("/mcp", mcp_call("get_entry", entry_id=entry_id), box.keys["read"])
    body = base64.b64decode(reply["body"])
    assert len(body) > 0.9 * limits.REPLY_BYTES
    assert text.startswith(json.loads(json.loads(body)["result"]["content"][0]["text"])["content"])


def test_the_bundle_fits_lambda_and_a_larger_one_is_refused(tmp_path):
    with skip_if_unavailable():
        assert bundle.check_size(built_bundle()) < bundle.LIMIT_BYTES
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large:
        large.writestr("weights", bytes(bundle.LIMIT_BYTES + 1))
    with pytest.raises(TooLarge, match="Lambda takes 250"):
        bundle.check_size(tmp_path / "large.zip")
