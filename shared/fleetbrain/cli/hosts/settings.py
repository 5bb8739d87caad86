"""What `connect` changes in a host's files. All of it is worked out before the first is written."""

import difflib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from fleetbrain.cli.hosts import layouts
from fleetbrain.cli.hosts.connections import file_of
from fleetbrain.cli.hosts.jsonc import JsonFile
from fleetbrain.core.errors import Invalid
from fleetbrain.core.identity import digest

_NAME = "fleetbrain"
_OUR_HOOK = re.compile(r"""fleetbrain(\.exe)?['"]? hook( --\S+ ('[^']*'|"[^"]*"|\S+))*$""")
_BOM = b"\xef\xbb\xbf"

Changes = dict[Path, bytes | None]
"""The new content of each file that differs. None deletes it."""


@dataclass(frozen=True)
class Connection:
    host: str
    project: Path | None
    program: str
    target: str | None
    """None leaves it to the environment."""
    key: str | None
    replica: str | None

    @property
    def name(self) -> str:
        return f"{self.host}-{digest(str(self.project))[:8]}" if self.project else self.host

    @property
    def options(self) -> list[str]:
        given = {
            "--brain": self.target,
            "--replica": self.replica,
            "--connection": self.name if self.is_served else None,
        }
        return [word for name, value in given.items() if value for word in (name, value)]

    @property
    def is_served(self) -> bool:
        return (self.target or "").lower().startswith(("http://", "https://"))


def as_before(connection: Connection) -> Connection:
    """One that names no brain keeps the one that the host's entry has, so that the hook and the server agree."""
    path = layouts.layout(connection.host, connection.project).servers
    text = (_read(path) or b"").removeprefix(_BOM)
    try:
        servers: Any = (
            tomlkit.parse(text).unwrap()["mcp_servers"]
            if path.suffix == ".toml"
            else JsonFile(text).get(["mcpServers"])
        )
        options, env = dict(pairwise(servers[_NAME].get("args", []))), servers[_NAME].get("env", {})
    except (Invalid, ValueError, LookupError, TypeError, AttributeError):  # No entry; or a fault that `plan` will name.
        return connection
    # A value such as `$NAME` is the host's to fill in.
    stated = {name: value for name, value in env.items() if "$" not in str(value)}
    return replace(
        connection,
        target=options.get("--brain") or stated.get("FLEETBRAIN_TARGET"),
        replica=connection.replica or options.get("--replica"),
        key=stated.get("FLEETBRAIN_KEY") or connection.key,
    )


def plan(connection: Connection, *, remove: bool) -> Changes:
    host, layout = connection.host, layouts.layout(connection.host, connection.project)
    entry = layouts.server(host, connection.program, ["mcp", *connection.options], needs_key=connection.is_served)
    words = [connection.program, "hook", "--host", host, *connection.options]
    hooks = layouts.hooks(host, subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words))
    new: Changes = {}
    with _editing(new, layout.servers) as text:
        edit = _with_toml_server if host == "codex" else _with_server
        new[layout.servers] = edit(text, None if remove else entry)
    with _editing(new, layout.hooks) as text:
        new[layout.hooks] = _with_hooks(text, hooks, versioned=host == "cursor", remove=remove)
    new[layout.skills / _NAME / "SKILL.md"] = None if remove else (files(__package__) / "SKILL.md").read_bytes()
    if remove or not connection.is_served:
        new[file_of(connection.name)] = None
    elif connection.key:
        new[file_of(connection.name)] = json.dumps({"target": connection.target, "key": connection.key}).encode()
    return {path: content for path, content in new.items() if content != _read(path)}


def apply(changes: Changes, project: Path | None) -> None:
    for named, content in changes.items():
        path = named.resolve()  # A link into someone's dotfiles stays a link.
        try:
            if content is None and not named.is_symlink():
                path.unlink()
                _remove_empty_folders(path.parent, project or Path.home().resolve())
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}")
            draft.touch(0o644 if project and path.is_relative_to(project) else 0o600)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.write_bytes(content or (b"{}\n" if path.suffix == ".json" else b""))
            draft.replace(path)
        except OSError as error:
            raise Invalid(f"cannot write {path}: {error.strerror}; mend that, and run this again") from None


@contextmanager
def _editing(new: Changes, path: Path) -> Iterator[bytes]:
    stored = (new[path] if path in new else _read(path)) or b""
    try:
        yield stored.removeprefix(_BOM)
    except (Invalid, TOMLKitError, ValueError) as error:
        raise Invalid(f"{path} cannot be edited, so nothing was changed: {error}") from None
    if (content := new[path]) and stored.startswith(_BOM):
        new[path] = _BOM + content
    elif content == b"" and path.exists() and not stored:  # It was empty, and we have added nothing.
        new[path] = b""
    elif content == b"":
        new[path] = None


def _with_server(text: bytes, entry: dict[str, Any] | None) -> bytes:
    file, place = JsonFile(text), ["mcpServers", _NAME]
    known = file.get(place)
    if entry is None and known is None:
        return text
    if entry is None:
        file.remove(place)
    else:
        file.set(place, _merged(known, entry))
    return b"" if file.text.strip() == b"{}" else file.text


def _with_toml_server(text: bytes, entry: dict[str, Any] | None) -> bytes:
    document: Any = tomlkit.parse(text.decode())
    if not isinstance(servers := document.get("mcp_servers", {}), dict):
        raise Invalid("its mcp_servers is not a table")
    known = servers[_NAME].unwrap() if _NAME in servers else None
    if known == (wanted := entry and _merged(known, entry)):
        return text
    if known is None and not isinstance(servers, InlineTable):  # At the end, where it parts no comment from its table.
        return text + (b"\n" if text else b"") + tomlkit.dumps({"mcp_servers": {_NAME: wanted}}).encode()
    if wanted:
        document["mcp_servers"][_NAME] = wanted
    elif len(servers) > 1:
        del document["mcp_servers"][_NAME]
    else:
        del document["mcp_servers"]
    # To tomlkit, the comments above the next table are part of ours, and go with it.
    lines = difflib.ndiff(text.decode().splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True))
    kept = "".join(line[2:] for line in lines if line[0] in " +" or re.match(r"- \s*#", line))
    return re.sub(rb"(\r?\n)\s*\Z", rb"\1", kept.encode()).lstrip(b"\n")


def _merged(known: object, entry: dict[str, Any]) -> dict[str, Any]:
    """What the user has added to our entry stays, such as the agent's name in `env`."""
    if not isinstance(known, dict) or "command" not in known:
        return entry
    return known | entry | ({"env": entry["env"] | known["env"]} if "env" in entry and "env" in known else {})


def _with_hooks(text: bytes, hooks: dict[str, dict[str, Any]], *, versioned: bool, remove: bool) -> bytes:
    file = JsonFile(text)
    before = file.text
    for event, item in hooks.items():
        place = ["hooks", event]
        if not isinstance(known := file.get(place) or [], list):
            raise Invalid(f"its {event} is not an array")
        if remove or list(filter(_is_ours, known)) != [item]:
            file.remove_items(place, _is_ours)
            if not remove:
                file.add_item(place, item)
    if versioned and not remove and file.get(["version"]) is None:
        file.set(["version"], 1)
    if file.text == before:
        return text
    return b"" if re.fullmatch(rb'\{\s*("version": 1\s*)?\}', file.text.strip()) else file.text


def _is_ours(item: object) -> bool:
    """A group that also runs something else is the user's."""
    runs = item.get("hooks", [item]) if isinstance(item, dict) else []
    return bool(runs) and all(isinstance(it, dict) and _OUR_HOOK.search(str(it.get("command"))) for it in runs)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None


def _remove_empty_folders(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while folder != root and folder.is_relative_to(root):
            folder.rmdir()
            folder = folder.parent
