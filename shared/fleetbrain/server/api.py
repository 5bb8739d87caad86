"""`POST /v1/<tool>` and the checks before it, as functions from a request's parts to a reply."""

import ipaddress
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from fleetbrain.brain import Brain
from fleetbrain.core import limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Forbidden, Invalid, RateLimited, Unauthorized, Unavailable, shown
from fleetbrain.core.identity import digest
from fleetbrain.fleet.keys import authenticate, ever_had_keys
from fleetbrain.service.home import Home
from fleetbrain.tools import tool_named

log = logging.getLogger("fleetbrain")

Headers = Mapping[str, str]
"""Looked up by lowercase name."""

_JSON = {"Content-Type": "application/json", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str


@dataclass(frozen=True)
class Gate:
    """Decides who is calling. It loads no model, and never touches the index."""

    home: Home
    keyless: Caller | None = None
    """Who a caller without a key is, on a loopback server, for as long as the brain has never had a key."""

    def admit(self, headers: Headers) -> Caller:
        if self.keyless and not ever_had_keys(self.home.store):
            _refuse_web_pages(headers)
            caller = self.keyless
        else:
            scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
            caller = authenticate(self.home.store, secret.strip() if scheme.lower() == "bearer" else None)
        request = headers.get("idempotency-key")
        return replace(caller, request=digest(caller.agent_id, request)[:16]) if request else caller

    def brain(self, caller: Caller) -> Brain:
        return Brain(self.home, caller, on_callers_side=False)


def run_tool(brain: Brain, name: str, arguments: Any) -> str:
    """The result as JSON."""
    tool = tool_named(name)
    if not isinstance(arguments, dict):
        raise Invalid(f"the arguments must be a JSON object, not {shown(arguments, 40)}")
    return tool.to_json(getattr(brain, name)(**arguments))


def answer(brain: Brain, name: str, body: bytes) -> Reply:
    limits.check_size("the request", len(body), limits.REQUEST_BYTES)
    return json_reply(run_tool(brain, name, limits.load_json(body, "the request") if body.strip() else {}))


def guarded(work: Callable[[], Reply]) -> Reply:
    try:
        return work()
    except Exception as error:
        return error_reply(explained(error))


def explained(error: Exception) -> BrainError:
    """Any failure as one of ours. An unforeseen one is logged without its message, which could quote a user's text."""
    if isinstance(error, BrainError):
        return error
    log.error("unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Unavailable(f"the server failed unexpectedly ({type(error).__name__}); its log has the place")


def json_reply(body: str, status: int = 200) -> Reply:
    return Reply(status, dict(_JSON), body)


def error_json(error: BrainError) -> str:
    message = str(error).encode(errors="backslashreplace").decode()
    return limits.dump_json({"error": {"code": error.code, "message": message}})


def error_reply(error: BrainError) -> Reply:
    reply = json_reply(error_json(error), error.status)
    if isinstance(error, Unavailable | RateLimited):
        reply.headers["Retry-After"] = "1"
    if isinstance(error, Unauthorized):
        reply.headers["WWW-Authenticate"] = "Bearer"
    return reply


def health() -> Reply:
    """That the process is up. Asking the index would keep a serverless collection from ever sleeping."""
    return json_reply('{"status":"ok"}')


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _refuse_web_pages(headers: Headers) -> None:
    """A page can make a browser post to loopback, or rebind its own name to it. These two headers give it away."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname) and "@" not in host
    except ValueError:
        local = False
    if not local:
        raise Forbidden(f"without keys this server answers only to localhost, not {shown(host)}; create a key")
    if origin is not None and origin != f"http://{host}":
        raise Forbidden(f"without keys this server refuses web pages such as {shown(origin)}; create a key")
