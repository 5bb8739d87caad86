"""`fleetbrain serve`, and the client of it."""

import json
import socket

import httpx2
import pytest

from fleetbrain import Brain, Conflict, Invalid, NotFound, RateLimited, TooLarge, Unauthorized, Unavailable
from fleetbrain.tools import TOOLS
from tests.helpers import ids, run, run_json, serving, web_server, write_files


def post(server, tool, key="write", **options):
    return httpx2.post(
        f"{server.url}/v1/{tool}", headers={"Authorization": f"Bearer {server.keys[key]}"}, timeout=30, **options
    )


def code(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_remote_brain_behaves_like_a_local_one(server, tmp_path):
    with Brain.open(server.url, key=server.keys["write"]) as there, Brain.open(server.path) as here:
        stored = there.ingest_fragment(
            path=write_files(tmp_path, {"n.md": "# Otters\nThey hold hands."}) / "n.md", lifecycle="new"
        )
        assert there.update_entry(stored.entry_id, lifecycle=None).lifecycle is None
        assert there.get_entry(stored.entry_id).agent_id == "write-agent"
        for tool, argument in [
            ("search_brain", "otters"),
            ("search_first", "otters"),
            ("search_by_category", "knowledge"),
            ("get_recent", 5),
            ("get_entry", stored.entry_id),
            ("get_history", stored.entry_id),
            ("get_connections", "Otters"),
            ("analyze_graph", "stats"),
        ]:
            assert getattr(there, tool)(argument) == getattr(here, tool)(argument), tool
        with pytest.raises(Conflict, match="version 2"):
            there.update_entry(stored.entry_id, title="x", if_version=1)
        with pytest.raises(NotFound, match="ub-000000000000"):
            there.get_entry("ub-000000000000")
    found = run_json("search", "otters", "--brain", server.url, env={"SP_API_KEY": server.keys["read"]})
    assert found["results"][0]["entry_id"] == stored.entry_id


@pytest.mark.parametrize("tags", [["ops", "db"], "ops, db", '["ops","db"]', ["ops,db"]], ids=repr)
def test_tags_arrive_in_any_shape(server, tags):
    entry_id = post(server, "ingest_fragment", json={"content": f"Tagged {tags!r}", "tags": tags}).json()["entry_id"]
    [newest] = post(server, "get_recent", json={"tags": tags, "limit": 1}).json()
    assert (newest["entry_id"], newest["tags"]) == (entry_id, ["ops", "db"])
    with Brain.open(server.path) as brain:
        assert ids(brain.get_recent(1, tags=tags)) == [entry_id]


@pytest.mark.parametrize(
    "route",
    [*(f"/v1/{name}" for name in TOOLS), "/v1/absent", "/mcp", "/feed", "/console/text", "/sync/put", "/admin/export"],
)
def test_every_route_refuses_no_key_a_wrong_key_and_a_revoked_key(server, route):
    good = server.keys["admin"]
    for header in (
        None,
        "Bearer nonsense",
        f"Bearer {good[:-4]}AAAA",
        f"Basic {good}",
        f"Bearer {server.keys['revoked']}",
    ):
        response = httpx2.post(server.url + route, json={}, headers={"Authorization": header} if header else {})
        assert code(response) == (401, "unauthorized")
        assert good[16:-4] not in response.text


def test_a_key_can_do_no_more_than_its_scope(server):
    writing = {name for name in TOOLS if post(server, name, "read", json={}).status_code == 403}
    assert writing == {
        "ingest_fragment",
        "update_entry",
        "delete_entry",
        "restore_entry",
        "release_claim",
        "give_feedback",
        "accept_both",
    }
    purge = {
        "entry_id": post(server, "ingest_fragment", json={"content": "To be purged."}).json()["entry_id"],
        "purge": True,
    }
    assert code(post(server, "delete_entry", json=purge)) == (403, "forbidden")
    assert post(server, "delete_entry", "admin", json=purge).json()["deleted"]


@pytest.mark.parametrize(
    ("tool", "body", "expected"),
    [
        ("search_brain", b"{", (400, "invalid")),
        ("search_brain", b"\xff\x00\xfe", (400, "invalid")),
        ("search_brain", b"[]", (400, "invalid")),
        ("search_brain", b"[" * 100_000, (400, "invalid")),
        ("search_brain", b'{"query": "x", "self": 1, "brain": 2}', (400, "invalid")),
        ("search_brain", b'{"query": "x", "threshold": NaN}', (400, "invalid")),
        ("ingest_fragment", b'{"content": "x", "agent_id": "someone"}', (400, "invalid")),
        ("ingest_fragment", b'{"content": "\\ud800"}', (400, "invalid")),
        ("ingest_fragment", b" " * (4 * 2**20 + 1), (413, "too_large")),
        ("get_recent", json.dumps({"metadata": dict.fromkeys(map(str, range(50_000)), 1)}).encode(), (400, "invalid")),
        ("close", b"{}", (404, "not_found")),
        ("search_brain/more", b"{}", (404, "not_found")),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_request_gets_its_error(server, tool, body, expected):
    assert code(post(server, tool, content=body)) == expected


def test_a_server_reads_no_file_and_fetches_no_page(server, tmp_path):
    write_files(tmp_path, {"n.md": "Private."})
    for arguments in ({"path": str(tmp_path / "n.md")}, {"path": f"{server.url}/healthz", "input_type": "url"}):
        response = post(server, "ingest_fragment", json=arguments)
        assert code(response) == (400, "invalid")
        assert "send content" in response.text


def test_health_and_openapi_need_no_key(server):
    assert httpx2.get(f"{server.url}/healthz").json() == {"status": "ok"}
    assert set(httpx2.get(f"{server.url}/v1/openapi.json").json()["paths"]) == {
        "/healthz",
        *(f"/v1/{name}" for name in TOOLS),
    }


def test_a_keyless_server_is_closed_to_web_pages_and_closes_for_good_with_the_first_key(path):
    assert "keys create" in run("serve", "--host", "0.0.0.0", "--port", "0", "--brain", path, status=1).stderr
    with serving(path) as server:

        def status(route="/v1/get_stats", **headers):
            return httpx2.post(server.url + route, content=b"{}", headers=headers).status_code

        assert status() == status(Origin=server.url) == status(Host="localhost:1") == 200
        for route in ("/v1/get_stats", "/mcp"):
            for headers in (
                {"Host": "rebound.example"},
                {"Origin": "https://page.example"},
                {"Origin": "null"},
                {"X-Forwarded-For": "203.0.113.9"},
                {"X-Forwarded-Proto": "https"},
                {"Forwarded": "for=203.0.113.9"},
                {"X-Real-IP": "203.0.113.9"},
                {"Via": "1.1 proxy"},
                {"Origin": "http://localhost:1"},
            ):
                assert status(route, **headers) == 403

        made = run_json("keys", "create", "--agent", "ada", "--ship", "ss1", "--brain", path)
        assert (status(), status(Authorization=f"Bearer {made['key']}")) == (401, 200)
        run("keys", "revoke", made["key_id"], "--brain", path)
        assert (status(), status(Authorization=f"Bearer {made['key']}")) == (401, 401)
    [listed] = run_json("keys", "list", "--brain", path)
    assert (listed["scope"], bool(listed["revoked_at"]), "hash" in listed) == ("write", True, False)
    assert made["key"][16:].encode() not in b"".join(each.read_bytes() for each in path.parent.glob("brain.db*"))


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", (taken := []).append)
    return taken


def test_the_client_retries_with_backoff_under_one_request_id(pauses):
    error = json.dumps({"error": {"code": "unavailable", "message": "asleep"}})
    replies = [
        (503, {}, error),
        (429, {"Retry-After": "3"}, '{"message": "Too Many Requests"}'),
        (502, {}, "<html>"),
        (200, {}, "[]"),
    ]
    with web_server(lambda request: replies.pop(0)) as site, Brain.open(site.url) as brain:
        assert brain.search_brain("x") == []
    assert pauses[1] == 3
    assert pauses[0] < pauses[2]
    assert len({request.headers["Idempotency-Key"] for request in site.requests}) == 1


@pytest.mark.parametrize(
    ("reply", "error", "tries"),
    [
        ((429, {}, ""), RateLimited, 6),
        ((401, {}, ""), Unauthorized, 1),
        ((413, {}, ""), TooLarge, 1),
        ((200, {}, "<html>"), Invalid, 1),
        ((200, {}, "{}"), Invalid, 1),
    ],
)
@pytest.mark.usefixtures("pauses")
def test_the_client_gives_up_with_the_right_error(reply, error, tries):
    with web_server(lambda request: reply) as site, Brain.open(site.url) as brain, pytest.raises(error):
        brain.search_brain("x")
    assert len(site.requests) == tries


@pytest.mark.usefixtures("pauses")
def test_a_brain_that_cannot_be_reached_is_never_an_empty_result():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            Brain.open(f"http://127.0.0.1:{closed.getsockname()[1]}") as brain,
            pytest.raises(Unavailable, match="cannot reach"),
        ):
            brain.search_brain("x")


def test_a_large_request_is_sent_so_that_a_gateway_does_not_escape_it():
    with web_server(lambda _: (400, {}, "")) as server, Brain.open(server.url) as brain, pytest.raises(Invalid):
        brain.ingest_fragment('"' * 1_000_000)
    assert server.requests[0].headers["Content-Type"] == "application/octet-stream"
