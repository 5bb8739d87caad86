"""The console's files and its own routes, without a browser."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from fleetbrain.auth.gate import Gate
from fleetbrain.auth.keys import create_key
from fleetbrain.server import console
from fleetbrain.server.console.changes import differences
from fleetbrain.server.console.marks import with_passage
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
    assert reply == {
        "nodes": [{"type": "p", "at": 0, "end": 17, "children": ["The ", emphasis, " code"]}],
        "next_offset": None,
        "lead": "",
    }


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
        ('{"entry_id": "ID", "passage": [1]}', 400),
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
        ("[[Plan#Risks|the risks]]", {"type": "note", "target": "Plan", "heading": "Risks", "children": ["the risks"]}),
        (
            "[plan](../My%20plan.md#top)",
            {"type": "note", "target": "../My plan.md", "heading": "top", "title": None, "children": ["plan"]},
        ),
        ("![[photo.png]]", {"type": "link", "href": "photo.png", "children": ["photo.png"]}),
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
    assert blocks(text) == [{"type": "plain", "at": 0, "end": len(text), "children": [text]}]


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
    nodes, used, _ = parse_part(text, 7, markdown=True, last=last)
    assert used == len(text) if last else 0 < used <= len(text)
    assert all(7 <= node["at"] < 7 + used for node in nodes)
    assert list(map(words, with_passage(nodes, text, 7, range(9, 20), ["a"]))) == list(map(words, nodes))


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\me\.ssh\_x",
        r"in C:\Program Files\.cache\_x now",
        r"\\host\share\_x",
        r"%APPDATA%\app\.config",
        "https://a.example/pkg/__init__.py and s3://bucket/_a_/*b*/c",
        "/pkg/__init__.py, __main__.py and a.__dict__",
        "[^1]: Ibid",
        "2*3*4, 2**3**4 and __init__",
        "[todo]: later",
    ],
)
def test_what_markdown_would_eat_is_shown_as_written(text):
    assert "".join(map(words, blocks(text))) == text


def test_markdown_still_works_beside_that_and_no_cell_or_footnote_is_dropped():
    assert words(blocks(r"**https://a.example/b** __so bold__ \*star\* [https://c.example](https://d.example)")[0]) == (
        "https://a.example/b so bold *star* https://c.example"
    )
    assert words(blocks("| a |\n|---|\n| b | c | d |")[0]) == "abcd"
    assert list(map(words, blocks("So[^1].\n\n[^1]: Ibid"))) == ["So[^1].", "[^1]: Ibid"]


@pytest.mark.parametrize(
    ("opening", "line", "kinds"),
    [("```log\n", "# {}\n", {"pre"}), ("> ```\n", "> # {}\n", {"blockquote"}), ("|n|\n|-|\n", "|{}|\n", {"table"})],
)
def test_a_block_that_is_longer_than_a_part_goes_on_as_itself(client, local, opening, line, kinds):
    rows = [f"{number:0>400}" for number in range(250)]
    entry_id = agent(local, "ada").ingest_fragment(opening + "".join(map(line.format, rows))).entry_id
    nodes, part = [], {"next_offset": 0, "lead": ""}
    while part["next_offset"] is not None:
        asked = {"entry_id": entry_id, "offset": part["next_offset"], "lead": part["lead"]}
        nodes += (part := client.post("/console/text", json=asked).json())["nodes"]
    assert ({node["type"] for node in nodes}, '"h1"' in json.dumps(nodes)) == (kinds, False)
    assert re.findall(r"\d{400}", "".join(map(words, nodes))) == rows


@pytest.mark.parametrize(
    "text",
    [
        "The walrus sleeps. A seal naps. The end.",
        "- One *seal*\n- Two\n  - A seal naps. More\n- Three",
        "| who | does |\n|---|---|\n| A seal | swims |\n| x | A seal naps. |\n| y | z |",
        "```\nA seal\n  A seal naps.\nend\n```",
        "Tom &amp; Jerry\n[a](https://a.example/seal) A seal naps. So.",
        "A seal naps. First of all.",
    ],
)
def test_exactly_the_passage_is_marked(text):
    def of_type(kind, node):
        if isinstance(node, str):
            return []
        return (
            [words(node)] if node["type"] == kind else [it for each in node["children"] for it in of_type(kind, each)]
        )

    start = text.index("A seal naps.")
    tree = {"type": "", "children": with_passage(blocks(text), text, 0, range(start, start + 12), ["nap"])}
    assert (of_type("passage", tree), of_type("mark", tree)) == (["A seal naps."], ["naps"])


@given(*[st.lists(st.sampled_from(["a", "b", " ", "\n", "é.", "\r\n"]), max_size=30).map("".join)] * 2)
def test_differences_hold_both_texts(old, new):
    pieces = list(differences(old, new))
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_a_small_change_in_a_long_text_is_all_that_differs():
    old = "word " * 200_000
    assert [each for each in differences(old + "30 " + old, old + "90 " + old) if each[0] != "same"] == [
        ("removed", "30"),
        ("added", "90"),
    ]
