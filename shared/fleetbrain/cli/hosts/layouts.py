"""Where each host keeps its MCP servers, hooks and skills, and which hooks it can have."""

import os
from pathlib import Path
from typing import Any, NamedTuple

_TIMEOUT_SECONDS = 5


class Layout(NamedTuple):
    servers: Path
    hooks: Path
    skills: Path


def layout(host: str, project: Path | None) -> Layout:
    root = project or Path.home()
    if host == "claude-code":
        moved = None if project else os.environ.get("CLAUDE_CONFIG_DIR")
        folder = Path(moved) if moved else root / ".claude"
        servers = root / ".mcp.json" if project else Path(moved or root) / ".claude.json"
        return Layout(servers, folder / "settings.json", folder / "skills")
    if host == "codex":
        folder = Path((not project and os.environ.get("CODEX_HOME")) or root / ".codex")
        return Layout(folder / "config.toml", folder / "hooks.json", root / ".agents" / "skills")
    if host == "cursor":
        return Layout(root / ".cursor" / "mcp.json", root / ".cursor" / "hooks.json", root / ".cursor" / "skills")
    return Layout(root / ".gemini" / "settings.json", root / ".gemini" / "settings.json", root / ".gemini" / "skills")


def hooks(host: str, command: str) -> dict[str, dict[str, Any]]:
    """Our item in each event's list."""
    if host == "cursor":
        run = {"command": command, "timeout": _TIMEOUT_SECONDS}
        return {
            "sessionStart": run,
            **{event: run | {"matcher": "WebSearch"} for event in ("preToolUse", "postToolUse")},
        }
    timeout = _TIMEOUT_SECONDS * (1_000 if host == "gemini" else 1)
    group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    if host == "codex":  # Its web search runs on OpenAI's side, where no hook reaches.
        return {"SessionStart": group}
    if host == "gemini":
        return {
            "SessionStart": group,
            **{event: {"matcher": "google_web_search"} | group for event in ("BeforeTool", "AfterTool")},
        }
    return {
        "SessionStart": group,
        **{event: {"matcher": "WebSearch"} | group for event in ("PreToolUse", "PostToolUse")},
    }


def server(host: str, program: str, arguments: list[str], *, needs_key: bool) -> dict[str, Any]:
    """Two hosts hide the user's environment from a server, unless it names the variable."""
    entry: dict[str, Any] = {"command": program, "args": arguments}
    if needs_key and host == "codex":
        entry["env_vars"] = ["FLEETBRAIN_KEY"]
    if needs_key and host == "gemini":
        entry["env"] = {"FLEETBRAIN_KEY": "$FLEETBRAIN_KEY"}
    return entry
