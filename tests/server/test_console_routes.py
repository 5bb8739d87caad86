"""The console's files and its one route, without a browser."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from fleetbrain.auth.gate import Gate
from fleetbrain.auth.keys import create_key
from fleetbrain.server import console
from fleetbrain.server.console.tree import parse_part
from fleetbrain.server.routes import create_app
from tests.helpers import OPERATOR, agent, index, write_files


@pytest.fixture
def client(local):
    return TestClient(create_app(local, Gate(local.store, OPERATOR)), base_url="http://localhost")


def blocks(text):
    return parse_part(text, 0, markdown=True, last=True)[0]


def words(node):
    return node if isinstance(node, str) else "".join(map(words, node["children"]))


def test_every_file_that_the_page_names_is_served_under_the_policy_without_a_key(client, local):
    create_key(local.store, "ada", "ship", "read")
    wanted, seen = ["/"], set()
    while wanted:
        seen.add(path := wanted.pop())
        reply = client.get(path)
        assert reply.status_code == 200, path
        assert reply.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in reply.headers["content-security-policy"]
        assert reply.headers["x-content-type-options"] == "nosniff"
        wanted += {f"/console/{name}" for name in re.findall(r'"(?:console|\.)/([\w.]+)"', reply.text)} - seen
    assert seen | {"/console/consent.css"} == set(console._files())


@pytest.mark.parametrize("path", ["/console/", "/console/tree.py", "/console/../__init__.py", "/console/\0", "/x", ""])
def test_no_other_path_is_a_file(path):
    assert console.page(path) is None


def test_a_missing_file_is_not_found(client):
    assert client.get("/console/nothing.js").json()["error"]["code"] == "not_found"


def test_text_needs_a_key_and_a_read_key_will_do(client, local):
    request = {"entry_id": agent(local, "ada").ingest_fragment("The *launch* code").entry_id}
    _, key = create_key(local.store, "bob", "ship", "read")
    assert client.post("/console/text", json=request).status_code == 401
    reply = client.post("/console/text", json=request, headers={"Authorization": f"Bearer {key}"}).json()
    emphasis = {"type": "em", "children": ["launch"]}
    assert reply == {"nodes": [{"type": "p", "at": 0, "children": ["The ", emphasis, " code"]}], "next_offset": None}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ("[]", 400),
        ("{}", 400),
        ('{"text": "# Hello"}', 400),
        ('{"entry_id": "ID", "offset": -1}', 400),
        ('{"entry_id": "ID", "offset": 99}', 400),
        ('{"entry_id": "ID", "version": "one"}', 400),
        ('{"entry_id": "ID", "version": 2}', 404),
        pytest.param(" " * 2000, 413, id="large"),
    ],
)
def test_a_bad_request_for_text_is_refused(client, local, body, status):
    entry_id = agent(local, "ada").ingest_fragment("Short").entry_id
    assert client.post("/console/text", content=body.replace("ID", entry_id)).status_code == status


@pytest.mark.parametrize(("name", "kind"), [("long.md", "pre"), ("long.py", "plain")])
def test_long_text_comes_in_parts_that_lose_nothing_and_cut_no_block(client, local, tmp_path, name, kind):
    text = "".join(f"```\n# {number} 🚀\n\n{'x' * 900}\n```\n" for number in range(100))
    index(local, write_files(tmp_path / "notes", {name: text}))
    (hit,) = agent(local, "ada").get_recent()
    nodes, offsets = [], [0]
    while offsets[-1] is not None:
        part = client.post("/console/text", json={"entry_id": hit.entry_id, "offset": offsets[-1]}).json()
        nodes += part["nodes"]
        offsets.append(part["next_offset"])
    assert len(offsets) == 4
    assert {node["type"] for node in nodes} == {kind}
    assert "".join(map(words, nodes)) == (text if kind == "plain" else text.replace("```\n", ""))


@pytest.mark.parametrize(
    ("source", "node"),
    [
        ("[[Plan#Risks|the risks]]", {"type": "note", "target": "Plan", "children": ["the risks"]}),
        ("[plan](../My%20plan.md#top)", {"type": "note", "target": "../My plan.md", "children": ["plan"]}),
        ("![[photo.png]]", {"type": "note", "target": "", "children": ["photo.png"]}),
        (
            "https://a.example/b_(c).",
            {"type": "link", "href": "https://a.example/b_(c)", "children": ["https://a.example/b_(c)"]},
        ),
        ("`[[not a link]]`", {"type": "code", "children": ["[[not a link]]"]}),
        (r"$a*b*c \{x\}$", {"type": "code", "children": [r"$a*b*c \{x\}$"]}),
        ("From $5 to $10", "From $5 to $10"),
        ("<b>bold</b>", "<b>bold</b>"),
    ],
)
def test_inline_forms(source, node):
    assert blocks(source)[0]["children"][0] == node


@pytest.mark.parametrize(
    "text",
    [("|a" * 250 + "\n" + "|-" * 250 + "\n" + "b\n" * 250 + "\n") * 20, f"[a]: /{'x' * 10_000}\n\n" + "[a] " * 5000],
    ids=["cells", "references"],
)
def test_markdown_that_would_swell_is_shown_as_written(text):
    assert blocks(text) == [{"type": "plain", "at": 0, "children": [text]}]


@pytest.mark.parametrize("opener", ["> ", "- "])
def test_no_depth_of_blocks_loses_their_text(opener):
    assert all("end" in words(blocks(opener * depth + "end")[0]) for depth in range(60))


def test_deep_emphasis_is_flattened():
    (block,) = blocks("*a " * 3000 + "b" + " a*" * 3000)
    assert "b" in words(json.loads(json.dumps(block)))


PIECES = [
    "\n",
    "\n\n",
    "\r",
    "- ",
    "1. ",
    "> ",
    "# ",
    "```",
    "|",
    "|-|",
    "[a]: b",
    "[[",
    "]]",
    "![",
    "](",
    ")",
    "*",
    "$",
    "a",
    "    ",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join), st.booleans())
def test_any_text_parses_and_moves_the_reader_on(text, last):
    nodes, used = parse_part(text, 7, markdown=True, last=last)
    assert used == len(text) if last else 0 < used <= len(text)
    assert all(7 <= node["at"] < 7 + used for node in nodes)
