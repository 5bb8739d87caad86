"""What other MCP clients need, and what they do to arguments."""

import json
import subprocess
from pathlib import Path

import pytest

from fleetbrain.auth.sign_in import SignIn
from fleetbrain.tools import TOOLS
from tests.auth.site import URL, Site
from tests.helpers import BIN, agent, index, write_files
from tests.stack import install
from tests.stack.fixtures import skip_if_unavailable

TEXT = "Signing keys rotate every 90 days."
ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.mark.slow
@pytest.mark.parametrize(("client", "way"), [("sdk", "http"), ("gemini", "http"), ("gemini", "stdio")])
def test_a_typescript_client_calls_every_tool(server, path, client, way):
    library = f"{client} over {way}"
    calls = [
        ("ingest_fragment", {"content": TEXT, "library": library}),
        ("search_brain", {"query": "signing keys", "library": library}),
        ("search_first", {"query": "How often do signing keys rotate?", "library": library}),
        ("search_by_category", {"category": "trading"}),
        ("get_recent", {}),
        ("get_entry", {"entry_id": "ENTRY"}),
        ("get_history", {"entry_id": "ENTRY"}),
        ("update_entry", {"entry_id": "ENTRY", "tags": ["keys"]}),
        ("give_feedback", {"entry_id": "ENTRY", "outcome": "helped"}),
        ("get_gaps", {}),
        ("get_connections", {"note": "ENTRY"}),
        ("analyze_graph", {"report": "hubs"}),
        ("get_stats", {}),
        ("delete_entry", {"entry_id": "ENTRY"}),
    ]
    place = {
        "http": {"url": f"{server.url}/mcp", "key": server.keys["write"]},
        "stdio": {"command": str(BIN / "fleetbrain"), "args": ["mcp", "--brain", str(path)]},
    }[way]
    job = {"client": client, **place, "calls": [*calls, ("get_recent", {"limt": 1}), ("quokka", {})]}
    with skip_if_unavailable():
        node, folder = install.cdk() / "bin/node", install.mcp_clients()
    script = Path(__file__).with_name("mcp_client.mjs").read_text()
    command = [node, "--input-type=module", "--eval", script, json.dumps(job)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    tools, (*results, misspelt, unknown) = json.loads(done.stdout).values()

    assert {tool["name"] for tool in tools} == {name for name, _ in calls}
    for result in results:
        assert result.get("isError") is False, result
        text = json.loads(result["content"][0]["text"])
        assert result["structuredContent"] == ({"results": text} if isinstance(text, list) else text)
    assert [hit["content"] for hit in results[1]["structuredContent"]["results"]] == [TEXT]
    assert (misspelt["isError"], unknown) == (True, {"code": -32602})


class Client:
    """Sends JSON as it is given, which no SDK would."""

    def __init__(self, services, **options):
        self.site = Site(services, **options)
        self.key = self.site.key("ada")

    def post(self, method, params, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.site.post(self.key, "/mcp", body, **ACCEPT, **headers)

    def result(self, tool, **arguments):
        return self.post("tools/call", {"name": tool, "arguments": arguments}).json()["result"]

    def __call__(self, tool, **arguments):
        return json.loads(self.result(tool, **arguments)["content"][0]["text"])


@pytest.fixture
def call(local):
    return Client(local)


@pytest.fixture
def entry_id(call):
    return call("ingest_fragment", content=TEXT, title="Keys", tags=["ops"], category="project_doc")["entry_id"]


def filled(tool, blank, **arguments):
    return dict.fromkeys(TOOLS[tool].arguments.model_fields, blank) | arguments


def test_values_in_another_type_are_understood(call, local, tmp_path):
    notes = {f"{name}.md": f"---\nstatus: {name}\n---\nError 404 in {name}." for name in ("draft", "final", "old")}
    index(local, write_files(tmp_path / "notes", notes))
    for limit in ("2", 2.0, "2.0"):
        assert len(call("search_brain", query=404, limit=limit, threshold="0.1", full="True")) == 2
    for metadata in ('{"status": "draft"}', {"status": "draft", "year": None}):
        assert [hit["id"] for hit in call("get_recent", metadata=metadata, toolCallId="call_1")] == ["draft.md"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"limt": 5}, "did you mean limit"),
        ({"limt": None}, "did you mean limit"),
        ({"limit": 2.5}, "limit should be a valid integer"),
        ({"limit": "many"}, "limit should be a valid integer"),
        ({"limit": "true"}, "limit should be a valid integer"),
        ({"limit": "1e999"}, "not a finite number"),
        ({"full": "yes"}, "full should be a valid boolean"),
        ({"metadata": "[" * 100_000}, "metadata should be a valid dictionary"),
        ({"query": None}, "query should be a valid string"),
        ({"query": 1.10}, "query should be a valid string"),
    ],
)
def test_a_mistake_is_still_an_error(call, arguments, cause):
    assert cause in call("search_brain", **{"query": "keys"} | arguments)["error"]["message"]


@pytest.mark.parametrize("blank", [None, "", "null"])
def test_an_argument_that_is_filled_with_a_blank_is_absent(call, entry_id, blank):
    calls = {
        "search_first": {"query": "signing keys"},
        "search_brain": {"query": "signing keys"},
        "search_by_category": {"category": "project_doc"},
        "get_recent": {},
        "get_entry": {"entry_id": entry_id},
        "ingest_fragment": {"content": TEXT},
        "get_connections": {"note": entry_id},
        "analyze_graph": {},
        "get_gaps": {},
    }
    for tool, arguments in calls.items():
        plain = call.result(tool, **arguments)
        assert not plain["isError"]
        assert call.result(tool, **filled(tool, blank, **arguments)) == plain

    def updated(**arguments):
        entry = call("update_entry", **filled("update_entry", blank, entry_id=entry_id, **arguments))
        return entry["content"].removeprefix(TEXT), entry["title"], entry["tags"], entry["category"]

    assert updated(append="Or null.") == ("\nOr null.", "Keys", "ops", "project_doc")
    assert updated(find="null", replace="so") == ("\nOr so.", "Keys", "ops", "project_doc")
    assert updated(find="\nOr so.", replace="") == ("", "Keys", "ops", "project_doc")
    assert updated(title="Rotation") == ("", "Rotation", "ops", "project_doc")
    assert updated(tags=[]) == ("", "Rotation", "", "project_doc")


def test_a_null_still_clears_a_field_and_beside_an_append_says_so(call, entry_id, local):
    nulls = dict.fromkeys(("title", "category", "subcategory", "tags", "lifecycle", "expires_at", "source_url"))
    kept = call.result("update_entry", entry_id=entry_id, append="One.", **nulls)["structuredContent"]
    assert (kept["title"], kept["tags"], "taken as unused" in kept["warnings"][0]) == ("Keys", "ops", True)
    assert call("update_entry", entry_id=entry_id, category=None)["category"] == "knowledge"
    [warning] = agent(local, "ada").update_entry(entry_id, append="Two.", **nulls).warnings
    assert "cleared title, tags, which version 3 still has" in warning


def test_the_types_that_are_no_longer_listed_are_still_taken(call, entry_id, local, tmp_path):
    index(local, write_files(tmp_path, {"faq.jsonl": '{"id": 5, "body": "Five."}'}) / "faq.jsonl")
    assert {call("get_entry", collection="faq", id=name)["content"] for name in (5, 5.0, "5")} == {"Five."}
    fields = dict.fromkeys(("subcategory", "lifecycle", "source_url", "answers", "tags", "title"), "a, b")
    fields |= {"expires_at": "9d", "review_after": "9d", "category": "media"}
    assert call("update_entry", entry_id=entry_id, **fields)["tags"] == "a,b"
    assert [hit["entry_id"] for hit in call("get_recent", tags="a, b")] == [entry_id]
    cleared = call("update_entry", entry_id=entry_id, if_version=None, idempotency_key=None, **dict.fromkeys(fields))
    left = {name: cleared[name] for name in fields if cleared.get(name)}
    assert left == {"title": TEXT, "category": "knowledge"}


def test_the_word_null_can_be_searched_for(call):
    entry_id = call("ingest_fragment", content="The field is null.")["entry_id"]
    assert [hit["entry_id"] for hit in call("search_brain", query="null")] == [entry_id]


def test_the_word_null_can_be_the_text(call, entry_id):
    assert call("ingest_fragment", content="null")["title"] == "null"
    assert call("update_entry", entry_id=entry_id, append="null")["content"] == f"{TEXT}\nnull"
    assert call("update_entry", entry_id=entry_id, content="null")["content"] == "null"


def test_nulls_beside_a_new_title_clear_nothing(call, entry_id):
    nulls = dict.fromkeys(("category", "subcategory", "tags", "lifecycle", "expires_at", "source_url"))
    kept = call.result("update_entry", entry_id=entry_id, title="Rotation", **nulls)["structuredContent"]
    assert (kept["title"], kept["tags"], "taken as unused" in kept["warnings"][0]) == ("Rotation", "ops", True)


def test_tags_as_clients_send_them(call, entry_id):
    assert call("update_entry", entry_id=entry_id, append="More.", content="", tags="[]")["tags"] == "ops"
    for tags, stored in (([2024, "x", None], "2024,x"), (2025, "2025"), ("[1.10]", "1.10"), ("[]", "")):
        assert call("update_entry", entry_id=entry_id, tags=tags)["tags"] == stored


def test_a_large_result_is_not_sent_twice(call, local):
    agent(local, "ada").ingest_fragment("walrus " + "=" * 600_000)
    reply = call.post("tools/call", {"name": "search_brain", "arguments": {"query": "walrus", "full": True}})
    assert 600_000 < len(reply.content) < 610_000
    assert "read the text" in reply.json()["result"]["structuredContent"]["warnings"][0]


def test_the_list_has_plain_types_and_may_be_kept(call):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"}
    listed = call.post("tools/list", {"_meta": meta}, **headers).json()["result"]
    assert (listed["ttlMs"], listed["cacheScope"]) == (3_600_000, "private")
    assert {tool["annotations"]["openWorldHint"] for tool in listed["tools"]} == {False}
    fields = [field for tool in listed["tools"] for field in tool["inputSchema"]["properties"].values()]
    assert {field["type"] for field in fields} == {"string", "integer", "number", "boolean", "array", "object"}
    assert not any(word in json.dumps(listed) for word in ("anyOf", "$ref", "additionalProperties"))


@pytest.mark.parametrize("name", ["quokka", "get_usage"])
def test_a_tool_that_mcp_lacks_is_a_protocol_error(call, name):
    error = call.post("tools/call", {"name": name}).json()["error"]
    assert (error["code"], "search_first" in error["message"]) == (-32602, True)


def test_a_foreign_page_is_refused_with_a_key_or_without(local):
    call = Client(local, sign_in=SignIn("https://brain.example"))

    def statuses(*origins):
        return {call.post("tools/list", {}, Origin=origin).status_code for origin in origins}

    foreign = ("https://page.example", "null", "", "http://127.0.0.1:1", "https://claude.ai.page.example")
    assert (statuses(URL, "https://brain.example", "https://claude.ai"), statuses(*foreign)) == ({200}, {403})
    call.key = "none"
    assert (statuses(URL), statuses(*foreign)) == ({401}, {403})
