"""Every HTTP route, as one ASGI app. `fleetbrain serve` runs it on uvicorn, and the Lambda functions through Mangum."""

import math
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetbrain.auth.gate import Gate
from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.server import api, console
from fleetbrain.server.call import SCOPE_KEY, SECONDS_KEY, Call
from fleetbrain.services import Services
from fleetbrain.tools import TOOLS

Answer = Callable[[Request, Call], Awaitable[ASGIApp]]


class Endpoint(NamedTuple):
    method: str
    path: str
    answer: Answer
    keyed: bool = True
    """Whether the caller must pass the gate."""


async def _health(request: Request, call: Call) -> Response:
    return _response(api.health())


async def _openapi(request: Request, call: Call) -> Response:
    from fleetbrain.server.openapi import openapi_reply  # It loads Pydantic's schema generator.

    return _response(openapi_reply())


async def _tool(request: Request, call: Call) -> Response:
    name, body = request.scope["path"].rpartition("/")[2], await _read_body(request)
    call.tool = name if name in TOOLS else None
    return _response(await call.in_time(lambda: api.answer(call.brain, name, body)))


async def _feed(request: Request, call: Call) -> Response:
    from fleetbrain.replication.pages import served_page  # It loads numpy.

    asked = limits.load_json(await _read_body(request), "the request")
    return _response(api.json_reply(await call.in_time(lambda: limits.dump_json(served_page(call.services, asked)))))


async def _mcp(request: Request, call: Call) -> ASGIApp:
    from fleetbrain.server.mcp import over_http  # The SDK takes a second to load.

    return over_http


async def _console_text(request: Request, call: Call) -> Response:
    body = await _read_body(request)
    return _response(await call.in_time(lambda: console.entry_text(call.services, body)))


async def _console_page(request: Request, call: Call) -> Response:
    if not (reply := console.page(request.scope["path"])):
        raise NotFound(_no_such_route(request))
    return _response(reply)


ENDPOINTS = (
    Endpoint("GET", "/healthz", _health, keyed=False),
    Endpoint("GET", "/v1/openapi.json", _openapi, keyed=False),
    Endpoint("POST", "/v1/{tool}", _tool),
    Endpoint("POST", "/mcp", _mcp),  # Its 405 tells a client that there is no stream to GET and no session to DELETE.
    Endpoint("POST", "/feed", _feed),
    Endpoint("GET", "/", _console_page, keyed=False),
    Endpoint("POST", "/console/text", _console_text),
    Endpoint("GET", "/console/{file}", _console_page, keyed=False),
)


def create_app(services: Services, gate: Gate, only_tool: str | None = None) -> Starlette:
    """With `only_tool`, for a function whose role is enough for that tool alone."""
    endpoints = [Endpoint("POST", f"/v1/{only_tool}", _tool)] if only_tool else ENDPOINTS
    routes = [Route(each.path, _Handler(each, services, gate), methods=[each.method]) for each in endpoints]
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})


class _Handler:
    def __init__(self, endpoint: Endpoint, services: Services, gate: Gate) -> None:
        self._endpoint = endpoint
        self._services = services
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        call = scope[SCOPE_KEY] = Call(self._services)
        call.seconds_left = min(call.seconds_left, scope.get(SECONDS_KEY, math.inf))
        try:
            if self._endpoint.keyed:  # Before the body is read, so a stranger cannot make the server hold 4 MiB.
                call.caller = await call.in_time(lambda: self._gate.admit(request.headers))
            reply = await self._endpoint.answer(request, call)
        except Exception as error:
            call.error = api.explained(error)
            reply = _response(api.error_reply(call.error))
        await reply(scope, receive, send)


async def _read_body(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    limits.check_size("the request", int(declared) if declared.isdecimal() else 0, limits.REQUEST_BYTES)
    body = bytearray()
    try:
        async for block in request.stream():
            body += block
            limits.check_size("the request", len(body), limits.REQUEST_BYTES)
    except ClientDisconnect:
        raise Invalid("the request ended before its body did") from None
    return bytes(body)


async def _no_route(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405:
        reply = api.json_reply(api.error_json(Invalid(_no_such_route(request))), 405)
        return _response(reply._replace(headers={**reply.headers, **(error.headers or {})}))
    return _response(api.error_reply(NotFound(_no_such_route(request))))


def _no_such_route(request: Request) -> str:
    return f"there is no {request.method} {shown(request.scope['path'])}; call a tool with POST /v1/<tool>"


def _response(reply: api.Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers)
