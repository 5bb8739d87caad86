"""`fleetbrain hook`: one event from a host, and one reply. It never grants a permission, and never fails.

It is imported before every web search, so it loads neither click nor an HTTP library.
"""

import argparse
import hashlib
import http.client
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import platformdirs

from fleetbrain import environment
from fleetbrain.cli.hosts import messages
from fleetbrain.cli.hosts.connections import saved_key

HOSTS = ("claude-code", "gemini", "codex", "cursor")

_SECONDS = 2.5
_REMEMBERED_SECONDS = 3_600
_SEARCH_TOOLS = ("WebSearch", "web_search", "google_web_search")
_MOMENTS = {"pretooluse": "before", "beforetool": "before", "posttooluse": "after", "aftertool": "after"}
_CONTEXT_BEFORE_A_TOOL = ("claude-code", "codex")

Json = dict[str, Any]
Call = Callable[[str, Json], Any]


def run(words: list[str]) -> NoReturn:
    replies: list[Json] = []

    def work() -> None:
        try:
            options = _parser().parse_args(words)
            replies.append(reply_to(json.loads(sys.stdin.buffer.read()), options.host, _brain(options)))
        except BaseException as error:  # Even wrong usage: to a host, its exit code 2 would mean "block".
            print(f"fleetbrain hook: {ascii(str(error))[:300]}", file=sys.stderr)

    out, sys.stdout = sys.stdout, sys.stderr
    worker = threading.Thread(target=work, daemon=True)  # No timeout covers a name lookup, or a silent stdin.
    worker.start()
    worker.join(_SECONDS)
    with suppress(OSError, ValueError):
        if worker.is_alive():
            print(f"fleetbrain hook: no answer within {_SECONDS} s", file=sys.stderr, flush=True)
        if replies and replies[0]:
            print(json.dumps(replies[0]), file=out, flush=True)
    os._exit(0)


def reply_to(event: Json, host: str, call: Call) -> Json:
    name = event["hook_event_name"]
    if name.lower() == "sessionstart":
        return _context(host, name, messages.AT_THE_START)
    if name.lower() not in _MOMENTS or event.get("tool_name") not in _SEARCH_TOOLS:
        return {}
    query = str(event["tool_input"].get("query") or event["tool_input"].get("search_term") or "").strip()
    if not query:
        return {}
    memory = _Memory(event, query)
    if _MOMENTS[name.lower()] == "after":
        known = memory.read()
        if known.get("context"):
            memory.write({})
        return _context(host, name, known.get("context", "") + messages.after_search(query, known.get("denied")))
    if memory.read().get("denied"):
        return {}
    # No claim: others would wait for an answer that this agent has not promised to store.
    verdict = call("search_first", {"query": query, "claim": False})
    if verdict["verdict"] == "found":
        hit = verdict["results"][0]
        entry = call("get_entry", {"entry_id": hit["entry_id"], **messages.part_to_read(hit)})
        memory.write({"denied": hit["entry_id"]})  # If this fails, a retry would be denied too; so then nothing is.
        return _denial(host, name, messages.found(query, hit, entry))
    if verdict["verdict"] != "weak":
        return {}
    if host in _CONTEXT_BEFORE_A_TOOL:
        return _context(host, name, messages.weak(verdict))
    memory.write({"context": f"{messages.weak(verdict)}\n\n"})
    return {}


def _context(host: str, event: str, text: str) -> Json:
    if host == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _denial(host: str, event: str, text: str) -> Json:
    if host == "cursor":
        return {"permission": "deny", "agent_message": text}
    if host == "gemini":
        return {"decision": "deny", "reason": text}
    return {
        "hookSpecificOutput": {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": text}
    }


class _Memory:
    """What the hook did about one search of one conversation, for an hour."""

    def __init__(self, event: Json, query: str) -> None:
        asker = [event.get(name) for name in ("session_id", "conversation_id", "agent_id")]
        name = hashlib.sha256(json.dumps([asker, query.casefold().split()]).encode()).hexdigest()[:32]
        self._file = platformdirs.user_cache_path("fleetbrain") / "hooks" / name

    def read(self) -> Json:
        with suppress(OSError, ValueError):
            return {} if _is_old(self._file) else dict(json.loads(self._file.read_text()))
        return {}

    def write(self, what: Json) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in self._file.parent.iterdir():
            with suppress(OSError):
                if _is_old(other):
                    other.unlink()
        self._file.write_text(json.dumps(what))


def _is_old(file: Path) -> bool:
    return file.stat().st_mtime < time.time() - _REMEMBERED_SECONDS


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("fleetbrain hook", add_help=False)
    parser.add_argument("--host", choices=HOSTS, default=HOSTS[0])
    for name in ("--brain", "--replica", "--connection"):
        parser.add_argument(name)
    return parser


def _brain(options: argparse.Namespace) -> Call:
    target = options.brain or environment.target()
    key = saved_key(options.connection, target) or environment.key()

    def over_http(tool: str, arguments: Json) -> Any:
        url = urlsplit(target.rstrip("/").removesuffix("/mcp"))
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        connection = connect(url.netloc, timeout=_SECONDS)
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        connection.request("POST", f"{url.path}/v1/{tool}", json.dumps(arguments).encode(), headers)
        if (response := connection.getresponse()).status != 200:
            raise OSError(f"the brain answered {response.status} {response.reason}")
        return json.load(response)

    def in_this_process(tool: str, arguments: Json) -> Any:
        from fleetbrain import Brain

        with Brain.open(target, key=key, replica=options.replica) as brain:
            return getattr(brain, tool)(**arguments).model_dump()

    is_served = target.lower().startswith(("http://", "https://"))
    return over_http if is_served and not (options.replica or environment.replica()) else in_this_process
