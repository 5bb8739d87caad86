"""The `fleetbrain` command, run as a user runs it."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests.helpers import BIN, run, run_json, write_files


def test_an_entrys_whole_life(path):
    brain = ["--brain", path]
    entry_id = run_json("add", "-", "--tags", "Ops,db", "--lifecycle", "draft", *brain, input="# Keys\nThey rotate.")[
        "entry_id"
    ]
    assert run_json("search", "key", "rotation", "--tags", '["ops","db"]', *brain)["results"][0]["entry_id"] == entry_id
    entry = run_json("update", entry_id, "--append", "Every 90 days.", "--lifecycle", "", *brain)
    assert (entry["version"], entry["tags"], "lifecycle" in entry) == (2, "ops,db", False)
    assert run("get", entry_id, *brain).stdout.endswith("# Keys\nThey rotate.\nEvery 90 days.\n")
    assert [hit["title"] for hit in run_json("list", *brain)] == ["Keys"]
    assert run_json("delete", entry_id, *brain) == {"entry_id": entry_id, "deleted": True}
    assert [version["version"] for version in run_json("history", entry_id, *brain)] == [3, 2, 1]
    assert run_json("search", "key rotation", *brain) == {"query": "key rotation", "results": []}


def test_people_see_score_title_section_path_and_excerpt(tmp_path):
    text = (
        f"# [bold]Runbook[/bold]\n\n{'Filler words. ' * 40}\n\n## Paging\n\nThe pelican \x1b[2Jrota changes on Monday."
    )
    write_files(tmp_path / "vault", {"ops/a.md": text, "p.png": "x"})
    done = run("index", tmp_path / "vault")
    assert (done.stdout, done.stderr) == (
        "1 added, 0 updated, 0 unchanged, 0 removed, 1 skipped.\n",
        "skipped p.png: binary file\n",
    )
    shown = run("search", "pelican").stdout
    for part in ("%  [bold]Runbook[/bold] > Paging", "vault/ops/a.md", "The pelican"):
        assert part in shown
    assert "\x1b" not in shown + run("get", "vault", "ops/a.md").stdout
    assert (
        "\x1b[1;36mpelican\x1b[0m"
        in run("search", "pelican", env={**os.environ, "FORCE_COLOR": "1", "TERM": "xterm"}).stdout
    )
    for command, part in [
        (["stats"], "vault (1"),
        (["connections", "a"], "Outgoing (0)"),
        (["connections", "--stats"], "total nodes"),
    ]:
        assert part in run(*command).stdout


def test_indexing_shows_progress_on_a_terminal(tmp_path):
    write_files(tmp_path / "vault", {"a.md": "a", "b.md": "b"})
    screen, terminal = pty.openpty()
    command = [BIN / "fleetbrain", "index", tmp_path / "vault", "--json"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True
    )
    assert json.loads(done.stdout)["added"] == 2
    assert b"Reading" in os.read(screen, 100_000)


def test_searching_a_folder_says_nothing_of_pictures_and_shows_no_fences(tmp_path):
    files = {"a.md": "# Walrus\nFeed it:\n\n```bash\nfeed --fish\n```\n", "p.png": "x", "broken.pdf": "x"}
    done = run("search", "--in", write_files(tmp_path / "zoo", files), "walrus")
    assert "Walrus Feed it: feed --fish" in done.stdout
    assert [line.partition(":")[0] for line in done.stderr.splitlines()] == ["skipped broken.pdf"]


def test_search_in_a_folder_never_publishes_it(tmp_path, path):
    folder = write_files(tmp_path / "diary", {"a.md": "A walrus."})
    assert run_json("search", "--in", folder, "walrus")["results"][0]["id"] == "a.md"
    write_files(folder, {"a.md": "A seal."})
    assert run_json("search", "--in", folder, "walrus", "--mode", "keyword")["results"] == []
    assert not os.path.exists(os.environ["FLEETBRAIN_TARGET"])
    assert os.listdir(folder) == ["a.md"]

    run("add", "Another seal.", "--brain", path)
    assert [hit["id"] for hit in run_json("search", "--in", folder, "seal", "--brain", path)["results"]] == ["a.md"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["search", "x"], 1, "default.db"),
        (["add", " "], 1, "empty"),
        (["add", "x", "--category", "nope"], 1, "'nope'"),
        (["add", "--file", "absent.md"], 1, "absent.md"),
        (["index", "absent"], 1, "absent"),
        (["check", "--brain", "http://127.0.0.1:9"], 1, "needs a file or an s3://"),
        (["stats", "--brain", "ftp://x"], 1, "not a target"),
        (["add", "x", "--brain", "localhost:8765"], 1, "http://"),
        (["get", "nonsense"], 1, "12 hex digits"),
        (["add"], 2, "one of TEXT"),
        (["search", "x", "--limt", "3"], 2, "--limit"),
        (["connections"], 2, "NOTE"),
        (["nope"], 2, "nope"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(arguments, status, message, tmp_path):
    done = run(*arguments, "--json", status=status, cwd=tmp_path)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert message in done.stderr
    assert not os.path.exists(os.environ["FLEETBRAIN_TARGET"])


def test_the_environment_names_the_brain_and_the_author(path, monkeypatch):
    monkeypatch.delenv("FLEETBRAIN_TARGET")
    for name, value in {
        "SP_CLOUD_UB_URL": path,
        "SP_AGENT_ID": "old",
        "FLEETBRAIN_AGENT": "ada",
        "SP_SHIP_ID": "ss1",
    }.items():
        monkeypatch.setenv(name, str(value))
    entry = run_json("get", run_json("add", "A walrus.")["entry_id"], "--brain", path)
    assert (entry["agent_id"], entry["source_ship"]) == ("ada", "ss1")


def test_what_a_library_prints_stays_out_of_the_json():
    done = subprocess.run(
        [sys.executable, "-m", "tests.noisy", "add", "A walrus.", "--json"], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["vectorized"]
    assert "loading" in done.stderr


def test_the_shell_completes_commands_and_options():
    script = f"""PATH={BIN}:$PATH; eval "$(fleetbrain completion bash)"
        COMP_WORDS=(fleetbrain search --thr); COMP_CWORD=2; _fleetbrain_completion fleetbrain
        echo "${{COMPREPLY[@]}}" """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout == "--threshold\n"


def loaded_by(module, *arguments):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    code += f"\nfrom {module} import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_heavy_libraries_load_only_on_use(path, tmp_path):
    records = write_files(tmp_path, {"r.jsonl": '{"id": 1, "body": "A walrus."}'}) / "r.jsonl"
    model = {"onnxruntime", "fastembed", "tokenizers"}
    assert not loaded_by("fleetbrain.cli.compat.search_tool", "index-jsonl", records, path) & model
    assert not loaded_by("fleetbrain.cli.compat.search_tool", "search", path, "walrus") & {
        "pydantic",
        "numpy",
        "boto3",
        "click",
        *model,
    }
    assert not loaded_by("fleetbrain.cli.main", "get", "r", "1", "--json", "--brain", path) & {
        "numpy",
        "mcp",
        "rich",
        *model,
    }
    assert loaded_by("fleetbrain.cli.main", "search", "walrus", "--brain", path) >= model
