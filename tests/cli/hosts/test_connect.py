"""`fleetbrain connect`, in a home folder of its own."""

import json
import os
import subprocess
import tomllib

import anyio
import pytest
from mcp import Client, StdioServerParameters

from fleetbrain.cli.hosts import layouts
from fleetbrain.cli.hosts.jsonc import JsonFile
from tests.cli.hosts.test_hook import QUESTION, event
from tests.helpers import BIN, ROOT, run, run_json, serving, write_files

HOSTS = ["claude-code", "codex", "cursor", "gemini"]
JSON = """{ // Mine.
\t"theme": "dark /* not a comment */", /* ünï */
\t"mcpServers": {"other": {"command": "other"}},
\t"version": 1,
\t"hooks": {
\t\t"SessionStart": [{"hooks": [{"type": "command", "command": "echo fleetbrain hook | cat"}]}] // Last.
\t}
}
"""
TOML = '# Mine.\nmodel = "x"  # The best.\n\n[mcp_servers.other]\ncommand = "other"\n\n[tui]\nbell = true\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home" / ".config"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


def files_in(folder):
    return {each: each.is_file() and each.read_bytes() for each in folder.rglob("*")}


def servers(layout):
    text = layout.servers.read_bytes().removeprefix(b"\xef\xbb\xbf")
    return (
        tomllib.loads(text.decode())["mcp_servers"]
        if layout.servers.suffix == ".toml"
        else JsonFile(text).value["mcpServers"]
    )


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("saved", [None, "plainly", "on Windows"])
def test_it_keeps_what_is_there_repeats_harmlessly_and_is_undone_exactly(home, host, saved):
    layout = layouts.layout(host, None)
    for path in (layout.servers, layout.hooks) if saved else ():
        text = TOML if path.suffix == ".toml" else JSON
        write_files(home, {path: text if saved == "plainly" else "\ufeff" + text.replace("\n", "\r\n")})
    before, connect = files_in(home), ["connect", host, "--brain", "https://brain.example.org"]
    planned = run_json(*connect, "--dry-run", env={"FLEETBRAIN_KEY": "fb_secret"})["changes"]
    assert files_in(home) == before
    assert run_json(*connect, env={"FLEETBRAIN_KEY": "fb_secret"})["changes"] == planned
    assert set(servers(layout)) == ({"fleetbrain", "other"} if saved else {"fleetbrain"})
    assert not saved or "Mine." in layout.servers.read_text()
    assert run_json(*connect)["changes"] == []
    assert run_json("connect", host, env={"FLEETBRAIN_TARGET": ""})["changes"] == []
    run("connect", host, "--brain", "https://other.example.org")
    assert layout.hooks.read_text().count("--host") == len(layouts.hooks(host, ""))
    assert "brain.example.org" not in layout.hooks.read_text() + layout.servers.read_text()
    run("connect", host, "--remove")
    assert files_in(home) == before
    assert run_json("connect", host, "--remove")["changes"] == []


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": 5}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1,}'])
def test_a_file_that_it_cannot_edit_is_named_and_nothing_is_changed(home, text):
    before = files_in(write_files(home, {".claude/settings.json": text}))
    assert "settings.json cannot be edited" in run("connect", "claude-code", status=1).stderr
    assert files_in(home) == before


def test_a_project_gets_no_key_and_what_it_runs_works(home, path, tmp_path, monkeypatch):
    run("add", "The gateway timeout is 30 seconds.", "--brain", path)
    key = run_json("keys", "create", "--agent", "ada", "--ship", "s", "--brain", path)["key"]
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    (project := tmp_path / "my project").mkdir()
    with serving(path) as server:
        for host in HOSTS:
            run("connect", host, "--project", project, "--brain", server.url, env={"FLEETBRAIN_KEY": key})
        assert not any(
            key.encode() in text or str(home).encode() in text for text in files_in(project).values() if text
        )
        assert {each.stat().st_mode & 0o777 for each in home.rglob("*.json")} == {0o600}

        async def search():
            entry = json.loads((project / ".mcp.json").read_text())["mcpServers"]["fleetbrain"]
            async with Client(StdioServerParameters(**entry, env=dict(os.environ))) as client:
                return (await client.call_tool("search_first", {"query": QUESTION})).content[0].text

        assert json.loads(anyio.run(search))["verdict"] == "found"
        [group] = json.loads((project / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]

        def hook(command):
            return subprocess.check_output(
                command, shell=True, text=True, input=event("claude-code", QUESTION, session=command)
            )

        assert "deny" in hook(group["hooks"][0]["command"])
        assert hook(group["hooks"][0]["command"].replace("127.0.0.1", "localhost")) == "", "the key is for one address"


def test_comments_around_our_table_stay_where_they_are(home):
    mine = '[mcp_servers.other]\ncommand = "other"\n\n# On the bell.\n[tui]\nbell = true\n'
    config = write_files(home, {".codex/config.toml": mine}) / ".codex/config.toml"
    run("connect", "codex")
    assert config.read_text().startswith(mine)
    config.write_text(config.read_text() + "\n# Added later.\n[profiles.b]\n")
    for words in (["--brain", "https://brain.example.org"], ["--remove"]):
        run("connect", "codex", *words)
        assert "# Added later.\n[profiles.b]" in config.read_text()
    assert "fleetbrain" not in config.read_text()


def test_the_hook_asks_the_brain_that_an_entry_of_the_users_names(home):
    entry = {"command": "fleetbrain", "args": ["mcp"], "env": {"FLEETBRAIN_TARGET": "https://brain.example.org"}}
    write_files(home, {".cursor/mcp.json": json.dumps({"mcpServers": {"fleetbrain": entry}})})
    assert "brain.example.org" in run("connect", "cursor", env={"FLEETBRAIN_TARGET": ""}).stdout
    assert "--brain https://brain.example.org" in (home / ".cursor/hooks.json").read_text()


def test_a_linked_file_stays_a_link_and_the_users_additions_to_our_entry_stay(home):
    entry = {"command": "old", "env": {"FLEETBRAIN_AGENT": "scout"}}
    write_files(home, {"dotfiles/claude.json": json.dumps({"mcpServers": {"fleetbrain": entry}})})
    (home / ".claude.json").symlink_to(home / "dotfiles/claude.json")
    run("connect", "claude-code")
    written = servers(layouts.layout("claude-code", None))["fleetbrain"]
    assert ((home / ".claude.json").is_symlink(), written["env"], written["args"][0]) == (True, entry["env"], "mcp")


def test_the_plugin_has_the_same_hooks_and_skill_as_connect():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    hooks = layouts.hooks("claude-code", "fleetbrain hook --host claude-code")
    assert plugin["hooks"] == {event: [item] for event, item in hooks.items()}
    assert plugin["version"] in run("--version").stdout
    assert (ROOT / "skills/fleetbrain/SKILL.md").read_text() == (
        ROOT / "shared/fleetbrain/cli/hosts/SKILL.md"
    ).read_text()
