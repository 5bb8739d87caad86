"""Running a tool for a server, and putting results and errors into replies. It knows no web framework."""

import logging
import traceback
from typing import NamedTuple

from fleetbrain.brain import Brain
from fleetbrain.core import limits
from fleetbrain.core.errors import BrainError, Invalid, RateLimited, Unauthorized, Unavailable, shown
from fleetbrain.tools import tool_named

log = logging.getLogger("fleetbrain")

_JSON = {"Content-Type": "application/json", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str


def run_tool(brain: Brain, name: str, arguments: object) -> str:
    """The result as JSON."""
    tool = tool_named(name)
    if not isinstance(arguments, dict):
        raise Invalid(f"the arguments must be a JSON object, not {shown(arguments, 40)}")
    return tool.to_json(getattr(brain, name)(**arguments))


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
        reply.headers["Retry-After"] = str(error.retry_after or 1)
    if isinstance(error, Unauthorized):
        reply.headers["WWW-Authenticate"] = "Bearer"
    return reply


def health() -> Reply:
    """That the process is up. Asking the index would keep a serverless collection from ever sleeping."""
    return json_reply('{"status":"ok"}')
