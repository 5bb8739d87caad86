"""What vaults hold besides plain notes: embedded data, JSON documents, Logseq's pages and leftovers."""

import base64
import json
import random
import textwrap
from dataclasses import replace

import pytest

from fleetbrain import Invalid
from fleetbrain.core.entry import Entry
from fleetbrain.indexing.chunking import passages
from fleetbrain.readers.files import read_note
from fleetbrain.readers.outline import outline
from tests.helpers import agent, index, write_files


def data(size):
    return base64.b64encode(random.Random(0).randbytes(size)).decode()


def as_json(name, document):
    return read_note(name, json.dumps(document).encode())


@pytest.mark.parametrize(
    ("name", "form", "image"),
    [
        ("a.md", "Before ![logo](data:image/png;base64,{}) after.", data(4_000_000)),
        ("a.md", "[logo]: data:image/png;base64,{}\nAfter", data(45_000)),
        ("a.md", '<img src="data:image/png;base64,{}"> after', "\n".join(textwrap.wrap(data(1_000), 76))),
        ("a.css", "a {{ background: url(data:image/svg+xml;charset=utf-8;base64,{}) }}", data(45_000)),
    ],
    ids=["large", "reference", "wrapped", "css"],
)
def test_a_data_uri_is_left_out_of_a_file(local, tmp_path, name, form, image):
    report = index(local, write_files(tmp_path / "vault", {name: form.format(image)}))
    assert (report.skipped, [entry.content for entry in local.ledger]) == ([], [form.format("…")])


@pytest.mark.parametrize("blob", [data(45_000), "\n".join(textwrap.wrap(data(4_800), 64))], ids=["line", "wrapped"])
def test_data_that_an_entry_keeps_is_not_embedded(model, blob):
    entry = Entry(entry_id="", identity="", title="Logo", content=f"Our logo: {blob} It is blue.")
    assert passages(entry, model) == [(0, len(entry.content), "Logo\nOur logo:  It is blue.")]
    digest = replace(entry, content=f"The digest is {data(48)}.")
    assert digest.content in passages(digest, model)[0].text


@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
@pytest.mark.parametrize("block", [f"compressed-json\n{data(900)}", 'json\n{\n\t"type": "excalidraw"\n}'])
def test_an_excalidraw_note_is_its_words(block, line_end):
    text = f"""---
excalidraw-plugin: parsed
---
==⚠  Switch to EXCALIDRAW VIEW in the MORE OPTIONS menu of this document. ⚠== You can decompress Drawing data.

# Excalidraw Data

## Text Elements
Load balancer ^a1B2c3D4

## Element Links
x9Y8z7W6: [[Gateway]]

%%
## Drawing
```{block}
```
%%"""
    note = read_note("Network.excalidraw.md", text.replace("\n", line_end).encode())
    assert (note.title, note.content, note.links) == ("Network", "Load balancer\n\n[[Gateway]]", ("Gateway",))


def test_a_drawing_is_its_words():
    shapes = [{"text": "Load\nbalancer", "originalText": "Load balancer"}, {"text": "Old", "isDeleted": True}, {"x": 1}]
    assert as_json("a.excalidraw", {"elements": shapes, "files": {"a": data(900)}}).content == "Load balancer"


def test_a_canvas_gives_its_cards_and_links():
    cards = [
        {"id": "b", "type": "file", "file": "ops/Backups.md", "y": 50},
        {"id": "a", "type": "text", "text": "# Plan\nSee [[Restore]] #ops", "y": -10},
        {"id": "c", "type": "link", "url": "https://example.org", "y": 90},
    ]
    note = as_json("a.canvas", {"nodes": cards, "edges": [{"fromNode": "a", "toNode": "b", "label": "needs"}]})
    assert (note.title, note.links, note.tags) == ("Plan", ("Restore", "ops/Backups.md"), ("ops",))
    assert note.content.split("\n\n")[1:] == [
        "[[ops/Backups.md]]",
        "https://example.org",
        "Plan → needs → [[ops/Backups.md]]",
    ]


@pytest.mark.parametrize("code", ["```py\n[[x]] = 1", "~~~~\n```\n[[x]]\n", "```\n[[x]]\n```", "- ```\n  [[x]]"])
def test_code_that_is_left_open_ends_with_its_card_or_cell(code):
    texts = [code, "See [[Restore]]"]
    documents = {
        "a.canvas": {"nodes": [{"id": at, "text": text} for at, text in enumerate(texts)]},
        "a.ipynb": {"cells": [{"cell_type": "markdown", "source": text} for text in texts]},
        "a.excalidraw": {"elements": [{"text": text} for text in texts]},
    }
    assert [as_json(name, document).links for name, document in documents.items()] == [("Restore",)] * 3


def test_a_notebook_gives_its_cells():
    outputs = [
        {"output_type": "stream", "text": ["\x1b[32m0.93\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": data(900), "text/plain": "<Figure>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'age'", "traceback": []},
        {"output_type": "display_data", "data": {"text/html": "<p>R<sup>2</sup></p>", "text/plain": "<HTML object>"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Churn\n", "Café data."]},
        {"cell_type": "code", "source": "# fit\nprint('```')", "outputs": outputs},
    ]
    note = as_json("a.ipynb", {"cells": cells, "metadata": {"language_info": {"name": "python"}}})
    assert (note.title, len(note.headings)) == ("Churn", 1)
    assert note.content.split("\n\n") == [
        "# Churn\nCafé data.",
        "````python\n# fit\nprint('```')\n````",
        "```\n0.93\n```",
        "```\nKeyError: 'age'\n```",
        "```\nR^2\n```",
    ]


@pytest.mark.parametrize("name", ["a.ipynb", "a.canvas", "a.excalidraw"])
@pytest.mark.parametrize("text", ['{"cells": [', "[1]", '{"cells": [1], "nodes": [1], "elements": [1]}'])
def test_a_json_document_of_another_shape_is_reported(name, text):
    with pytest.raises(Invalid, match="not a readable"):
        read_note(name, text.encode())


def test_a_logseq_graph_is_read_as_logseq_reads_it(local, tmp_path):
    page = "alias:: Dumps, [[Nightly, copies]]\ntags:: ops, [[Data safety]] #infra\nowner:: Ada\n\n- They run at three."
    files = {
        "pages/ops___backups.md": page,
        "pages/why%3F.md": "- Because.",
        "journals/2026_03_01.md": "- Checked [[ops/backups]], [[dumps]] and [[Why?]].\n  tags:: later",
        "logseq/bak/pages/ops___backups/2026-03-01.md": page,
        "logseq/version-files/base/a.md": page,
        "logseq/config.edn": "{}",
    }
    assert index(local, write_files(tmp_path / "graph", files)).added == 3
    brain = agent(local, "ada")
    [entry] = (entry for entry in local.ledger if entry.title == "ops/backups")
    assert (entry.aliases, entry.tags) == (("Dumps", "Nightly, copies"), ("ops", "data-safety", "infra"))
    assert [hit.title for hit in brain.get_recent(metadata={"owner": "Ada"})] == ["ops/backups"]
    write_files(tmp_path / "graph", {"pages/ops___backups.md": f"title:: Backups\n{page}"})
    index(local, tmp_path / "graph")
    links = brain.get_connections("2026_03_01", kind="explicit")
    assert ({edge.title for edge in links.outgoing}, links.unresolved) == ({"Backups", "why?"}, [])


def test_editors_leftovers_are_left_out(local, tmp_path):
    names = ["a.md", "a.md~", "#a.md#", "a.md.bak", "a.md.ORIG", "a.md.swp", "~WRL0001.tmp", "desktop.ini", "bak/b.md"]
    report = index(local, write_files(tmp_path / "vault", dict.fromkeys([*names, ".env.bak"], "walrus")))
    assert sorted(entry.id for entry in local.ledger) == ["a.md", "bak/b.md"]
    assert [each["path"] for each in report.skipped] == [".env.bak"]


def test_a_note_that_is_only_in_icloud_is_kept_and_reported(local, tmp_path):
    vault = write_files(tmp_path / "vault", {"sub/a.md": "walrus", "b.md": "seal", ".b.md.icloud": "bplist"})
    assert index(local, vault).skipped == []
    (vault / "sub/a.md").rename(vault / "sub/.a.md.icloud")
    report = index(local, vault)
    [skipped] = report.skipped
    assert (report.removed, skipped["path"], "iCloud" in skipped["reason"]) == (0, "sub/a.md", True)
    (vault / "sub/.a.md.icloud").unlink()
    assert index(local, vault).removed == 1


def test_a_newer_reader_reads_again_and_that_is_no_edit(local, tmp_path, monkeypatch):
    vault = write_files(tmp_path / "vault", {"a.md": "walrus", "r.jsonl": '{"id": 1, "body": "seal"}'})
    with monkeypatch.context() as before:
        before.setattr("fleetbrain.readers.records.READER_VERSION", "1")
        index(local, vault)
    assert (index(local, vault).updated, index(local, vault).updated) == (2, 0)
    assert [entry.updated_at for entry in local.ledger] == [None, None]


@pytest.mark.parametrize("noise", ["[[walrus [a](", "[a][", "[[[[[[[[]]]]]]]] "])
def test_links_are_found_among_idle_brackets(noise):
    assert outline(f"{noise * 100} [[One]] [![x](p.png) (y)](two_(2).md) {noise * 100}").links == (
        "One",
        "./two_(2).md",
        "./p.png",
    )


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("![](DATA:image/png;BASE64,{})", "![](DATA:image/png;BASE64,…)"),
        ("![](data:image/png;base64,\n{})", "![](data:image/png;base64,…)"),
        (r'"data:image\/png;base64,ab\/{}"', r'"data:image\/png;base64,…"'),
        ("logo=data:image/png;base64,{}\nlimit=5", "logo=data:image/png;base64,…\nlimit=5"),
    ],
)
def test_a_data_uri_is_cut_however_it_is_written_and_nothing_else_is(form, text):
    assert read_note("a.md", form.format("a1B2" * 100).encode()).content == text


def test_an_arrow_reads_the_way_it_points():
    edge = {"fromNode": "a", "toNode": "b", "label": "blocks", "fromEnd": "arrow", "toEnd": "none"}
    canvas = {"nodes": [{"id": "a", "text": "Launch"}, {"id": "b", "text": "Audit"}], "edges": [edge]}
    assert as_json("a.canvas", canvas).content.endswith("Audit → blocks → Launch")
