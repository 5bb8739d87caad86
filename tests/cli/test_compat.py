"""`search-tool` and `local-brain-search`, with the arguments and JSON that their users' scripts expect."""

import json
import os

import pytest

from tests.helpers import run, run_json, write_files

RECORDS = [
    {
        "collection": "docs",
        "id": 1,
        "title": "Authentication guide",
        "slug": "auth-guide",
        "path": "/docs/auth",
        "body": "Use tokens.",
    },
    {
        "collection": "docs",
        "id": 2,
        "title": "Billing",
        "slug": "authors-billing",
        "body": "Invoices are sent monthly.",
    },
    {"collection": "news", "id": 1, "title": "Crème brûlée", "body": f"{'Filler. ' * 60}The new auth service is live."},
]


def search_tool(*arguments, **options):
    return run_json(*arguments, program="search-tool", **options)


def test_search_tool_matches_parts_of_names_and_whole_words_of_bodies(tmp_path):
    records, index = tmp_path / "records.txt", tmp_path / "search.idx"
    records.write_text("\n".join(map(json.dumps, RECORDS)))
    assert search_tool("index-jsonl", records, index)["added"] == 3

    def found(query, *more):
        return [(row["collection"], row["id"]) for row in search_tool("search", index, query, *more)["results"]]

    assert found("auth") == [("docs", "1"), ("docs", "2"), ("news", "1")]
    assert found("thentic") == found("auth", "--limit", "1") == found("auth-guide")[:1] == [("docs", "1")]
    assert found("invoice") == [("docs", "2")]
    assert found("brul") == [("news", "1")]
    assert found('"; DROP') == found("???") == []
    row = search_tool("search", index, "service")["results"][0]
    assert {"score", "collection", "id", "title", "slug", "excerpt"} <= set(row)
    assert row["excerpt"].endswith("The new auth service is live.")

    record = search_tool("get", index, "docs", "1")
    assert (record["title"], record["slug"], record["path"], record["body"]) == (
        "Authentication guide",
        "auth-guide",
        "/docs/auth",
        "Use tokens.",
    )
    records.write_text("garbage")
    assert "records.txt:1" in run("index-jsonl", records, index, program="search-tool", status=1).stderr
    records.write_text(json.dumps(RECORDS[0]))
    assert search_tool("index-jsonl", records, index)["removed"] == 2
    search_tool("index-files", write_files(tmp_path / "site", {"a/deploying.md": "How."}), index)
    assert found("ploy") == [("site", "a/deploying.md")]
    assert (search_tool("stats", index)["records"], search_tool("stats", index)["collections"]) == (
        2,
        {"docs": 1, "site": 1},
    )
    assert "docs/1  Authentication guide" in run("search", index, "auth", program="search-tool").stdout


@pytest.mark.parametrize(
    ("arguments", "status"), [(["search", "absent.idx", "x"], 1), (["stats", "absent.idx"], 1), (["search"], 2)]
)
def test_search_tool_fails_in_one_line(arguments, status, tmp_path):
    assert len(run(*arguments, program="search-tool", status=status, cwd=tmp_path).stderr.splitlines()) == 1
    assert os.listdir(tmp_path) == []


def test_local_brain_search_keeps_its_shapes(tmp_path, monkeypatch):
    def local(*arguments):
        return run_json(*arguments, program="local-brain-search")

    assert "BRAIN_PATH" in run("search", "x", program="local-brain-search", status=1).stderr
    notes = {
        "Notes/Dopamine.md": "# Dopamine\nDopamine signals reward prediction errors. [[Habits]]",
        "Habits.md": "Loops. [[Sleep]]",
        "v1.2/Sleep.md": "Rest.",
    }
    vault = write_files(
        tmp_path / "Brain",
        {**notes, "templates/t.md": "Dopamine", ".trash/t.md": "Dopamine", "Notes/x.py": "dopamine = 1"},
    )
    monkeypatch.setenv("BRAIN_PATH", str(vault))
    assert run("index", "--max-embed-notes", "1", program="local-brain-search").stdout.endswith("remaining=2\n")

    found = local("search", "reward and dopamine", "-n", "5", "--no-track")
    [row] = found["results"]
    assert (list(found), found["mode"]) == (["query", "mode", "results", "metadata"], "static")
    assert set(row) == {"similarity", "raw_similarity", "title", "heading", "filepath", "note_id", "content"}
    assert (row["note_id"], row["filepath"]) == ("Notes/Dopamine.md", str(vault / "Notes/Dopamine.md"))

    spread = local("search", "reward and dopamine", "--mode", "spreading", "--intent", "factual")["results"]
    assert [each["note_id"] for each in spread] == list(notes)
    assert spread[2]["activation"] == pytest.approx(row["similarity"] * 0.8 * 0.8, abs=1e-3)

    around = local("connections", "dopa", "--depth", "2")
    assert {"note_id": "Habits.md", "title": "Habits", "type": "explicit", "weight": 1.0}.items() <= around["outgoing"][
        0
    ].items()
    assert around["paths"]["v1.2/Sleep.md"]["path"] == list(notes)
    assert local("connections", "--stats")["total_nodes"] == 3
    assert (
        local("connections", "--bridges")[0]["note_id"] == local("connections", "--hubs")[0]["note_id"] == "Habits.md"
    )
    run("connections", "absent", program="local-brain-search", status=1)
    assert not os.path.exists(os.environ["FLEETBRAIN_TARGET"])
