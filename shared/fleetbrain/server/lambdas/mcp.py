"""One MCP request, played to the SDK's ASGI transport."""

import json
from contextlib import suppress

import anyio
from starlette.types import Message

from fleetbrain.core import limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Unavailable
from fleetbrain.server import api, mcp
from fleetbrain.server.lambdas.http import Call
from fleetbrain.tools import TOOLS


def exchange(gate: api.Gate, caller: Caller, call: Call) -> api.Reply:
    sent = anyio.run(_converse, gate, caller, call)
    if not sent:
        raise Unavailable(f"there was no answer within {limits.ANSWER_SECONDS} s; try again")
    start, *parts = sent
    headers = {name.decode().title(): value.decode() for name, value in start["headers"] if name != b"content-length"}
    body = b"".join(part.get("body", b"") for part in parts).decode()
    _note(call, body)
    return api.Reply(start["status"], {**headers, "Cache-Control": "no-store"}, body)


async def _converse(gate: api.Gate, caller: Caller, call: Call) -> list[Message]:
    headers = [(name.encode(), value.encode(errors="replace")) for name, value in call.headers.items()]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
    unread: list[Message] = [{"type": "http.request", "body": call.body}]
    sent: list[Message] = []

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()  # Anything else would say that the client has gone.
        return unread.pop()

    async def send(message: Message) -> None:
        sent.append(message)

    transport = mcp.http_transport(gate)  # A new one each time: it runs once, and Lambda freezes what is left running.
    with anyio.move_on_after(limits.ANSWER_SECONDS):
        async with transport.run():
            await transport.handle_request({**scope, mcp.CALLER: caller}, receive, send)
    return sent


def _note(call: Call, body: str) -> None:
    """A tool that fails still answers 200, so the log and the alarms must look inside."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        name = json.loads(call.body)["params"]["name"]
        call.notes["tool"] = name if name in TOOLS else None
        if (result := json.loads(body)["result"])["isError"]:
            error = json.loads(result["content"][0]["text"])["error"]
            call.notes["outcome"] = error["code"]
            call.notes["cause"] = error["message"] if error["code"] == Unavailable.code else None
