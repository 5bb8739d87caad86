"""HTTP API events to replies, through the same gate and tools as `fleetbrain serve`."""

import base64
import json
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.utilities.typing import LambdaContext

from fleetbrain.core import limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import ERRORS, Invalid, NotFound, Unavailable, shown
from fleetbrain.server import api
from fleetbrain.server.lambdas import runtime
from fleetbrain.server.lambdas.runtime import logger
from fleetbrain.tools import TOOLS

# Lambda returns 6 MiB, counted after it has escaped the body as JSON, which can double it. Base64 always fits.
_PLAIN_BYTES = 2 * limits.MIB
_CODES = {error.status: error.code for error in ERRORS}


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    notes: dict[str, Any] = field(default_factory=dict)
    """For the call's one line in the log."""

    def admit(self) -> tuple[api.Gate, Caller]:
        gate = api.Gate(runtime.home())
        caller = gate.admit(self.headers)
        self.notes["agent"] = caller.agent_id
        limits.check_size("the request", len(self.body), limits.REQUEST_BYTES)
        return gate, caller


Answer = Callable[[Call], api.Reply]


def one_tool(name: str) -> runtime.Handler:
    """The handler of a function that serves `POST /v1/<name>`, and nothing else."""
    return routed({("POST", f"/v1/{name}"): call_tool}, no_route)


def routed(routes: dict[tuple[str, str], Answer], otherwise: Answer) -> runtime.Handler:
    app = APIGatewayHttpResolver()
    for (method, rule), answer in routes.items():
        app.route(rule, method)(_endpoint(app, answer))
    app.not_found(_endpoint(app, otherwise))

    def handler(event: runtime.Event, context: LambdaContext) -> Any:
        return app.resolve(event, context)

    return runtime.observed(handler)


def call_tool(call: Call) -> api.Reply:
    name = call.path.rpartition("/")[2]
    call.notes["tool"] = name if name in TOOLS else None
    gate, caller = call.admit()
    return api.answer(gate.brain(caller), name, call.body)


def no_route(call: Call, allowed: str | None = None) -> api.Reply:
    problem = f"there is no {call.method} {shown(call.path)}; call a tool with POST /v1/<tool>"
    if not allowed:
        raise NotFound(problem)
    reply = api.json_reply(api.error_json(Invalid(problem)), 405)
    reply.headers["Allow"] = allowed
    return reply


def _endpoint(app: APIGatewayHttpResolver, answer: Answer) -> Callable[..., Response[str | bytes]]:
    def endpoint(*_: object, **__: object) -> Response[str | bytes]:
        event, started = app.current_event, time.monotonic()
        text = event.body or ""
        body = base64.b64decode(text) if event.is_base64_encoded else text.encode(errors="surrogatepass")
        headers = {name.lower(): value for name, value in event.headers.items()}
        call = Call(event.http_method, event.path, headers, body)
        reply = _in_time(lambda: api.guarded(lambda: answer(call)))
        _record(call, reply, event.request_context.request_id, time.monotonic() - started)
        content = reply.body.encode()
        return Response(
            reply.status, body=content if len(content) > _PLAIN_BYTES else reply.body, headers=reply.headers
        )

    return endpoint


def _in_time(work: Callable[[], api.Reply]) -> api.Reply:
    """A retryable answer before the gateway gives up, whatever the work is waiting for."""
    replies: queue.SimpleQueue[api.Reply] = queue.SimpleQueue()
    threading.Thread(target=lambda: replies.put(work()), daemon=True).start()
    try:
        return replies.get(timeout=limits.ANSWER_SECONDS - 0.25)
    except queue.Empty:
        return api.error_reply(Unavailable(f"there was no answer within {limits.ANSWER_SECONDS} s; try again"))


def _record(call: Call, reply: api.Reply, request_id: str, seconds: float) -> None:
    notes = {"outcome": "ok" if reply.status < 400 else _CODES.get(reply.status, Invalid.code), **call.notes}
    if reply.status == Unavailable.status:  # The other errors quote the caller's input.
        notes["cause"] = json.loads(reply.body)["error"]["message"]
    logger.info("answered", extra={"request_id": request_id, "status": reply.status, "ms": int(seconds * 1e3), **notes})
    runtime.count("Unavailable", int(notes["outcome"] == "unavailable"))
    runtime.count("Refused", int(notes["outcome"] in ("unauthorized", "forbidden")))
