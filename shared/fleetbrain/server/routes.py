"""Every HTTP route, as one ASGI app. `fleetbrain serve` runs it on uvicorn, and the Lambda functions through Mangum."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetbrain.auth.gate import Gate
from fleetbrain.auth.sign_in import SignIn
from fleetbrain.core import limits
from fleetbrain.core.errors import BrainError, Invalid, NotFound, Unauthorized, shown
from fleetbrain.server import api, console
from fleetbrain.server.call import SCOPE_KEY, SECONDS_KEY, Call
from fleetbrain.server.lanes import Lanes, lane_of
from fleetbrain.server.origins import refuse_foreign_origin
from fleetbrain.services import Services

_STEP_FRAME = 5
"""The levels of JSON that a step puts around an entry's metadata."""
_SMALL_BYTES = 32 * 1024

Answer = Callable[[Request, Call], Awaitable[ASGIApp]]


class Endpoint(NamedTuple):
    methods: str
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
    arguments = await _parsed(call, body) if body.strip() else {}
    return _response(api.json_reply(await call.run_tool(name, arguments)))


async def _feed(request: Request, call: Call) -> Response:
    from fleetbrain.replication.pages import served_page  # It loads numpy.

    asked = await _parsed(call, await _read_body(request))
    page = await call.in_lane("read", lambda: limits.dump_json(served_page(call.services, asked, call.admitted)))
    return _response(api.json_reply(page))


async def _operation(request: Request, call: Call) -> Response:
    name, asked = request.scope["path"].removeprefix("/"), await _parsed(call, await _read_body(request), _STEP_FRAME)

    def run() -> str:
        from fleetbrain.admin.operations import operate  # It loads the readers.

        return limits.dump_json(operate(call.services, call.admitted, name, asked))

    return _response(api.json_reply(await call.in_lane("write", run)))


async def _mcp(request: Request, call: Call) -> ASGIApp:
    from fleetbrain.server.mcp import over_http  # The SDK takes a second to load.

    return over_http


async def _oauth(request: Request, call: Call) -> ASGIApp:
    from fleetbrain.server.oauth.routes import REQUEST_BYTES, answer  # It loads the SDK too.

    return await answer(request, call, await _read_body(request, REQUEST_BYTES))


async def _console_step(request: Request, call: Call) -> Response:
    name, asked = request.path_params["step"], await _parsed(call, await _read_body(request))

    def run() -> str:
        from fleetbrain.server.console.steps import run_step  # It loads numpy and the Markdown parser.

        return limits.dump_json(run_step(call.services, call.admitted, name, asked))

    return _response(api.json_reply(await call.in_lane(lane_of(name, writes=False), run)))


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
    Endpoint("POST", "/sync/{step}", _operation),
    Endpoint("POST", "/admin/{step}", _operation),
    Endpoint("GET OPTIONS", "/.well-known/oauth-protected-resource", _oauth, keyed=False),
    Endpoint("GET OPTIONS", "/.well-known/oauth-protected-resource/mcp", _oauth, keyed=False),
    Endpoint("GET OPTIONS", "/.well-known/oauth-authorization-server", _oauth, keyed=False),
    Endpoint("GET POST OPTIONS", "/oauth/{step}", _oauth, keyed=False),
    Endpoint("GET", "/", _console_page, keyed=False),
    Endpoint("POST", "/console/{step}", _console_step),
    Endpoint("GET", "/console/{file}", _console_page, keyed=False),
)


def create_app(
    services: Services,
    gate: Gate,
    only_tool: str | None = None,
    *,
    sign_in: SignIn | None = None,
    lanes: Lanes | None = None,
) -> Starlette:
    """With `only_tool`, for a function whose role is enough for that tool alone."""
    endpoints = [Endpoint("POST", f"/v1/{only_tool}", _tool)] if only_tool else ENDPOINTS
    blank = Call(services, lanes=lanes, sign_in=sign_in or SignIn())
    routes = [Route(each.path, _Handler(each, gate, blank), methods=each.methods.split()) for each in endpoints]
    return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})


class _Handler:
    def __init__(self, endpoint: Endpoint, gate: Gate, blank: Call) -> None:
        self._endpoint = endpoint
        self._blank = blank
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        seconds = min(self._blank.seconds_left, scope.get(SECONDS_KEY, math.inf))
        call = scope[SCOPE_KEY] = replace(self._blank, seconds_left=seconds, hung_up=request.is_disconnected)
        try:
            if self._endpoint.answer is _mcp and "origin" in request.headers:
                await call.in_time(lambda: refuse_foreign_origin(call.sign_in, call.services.store, request.headers))
            if self._endpoint.keyed:  # Before the body is read, so a stranger cannot make the server hold 4 MiB.
                call.caller = await call.in_time(lambda: self._gate.admit(request.headers))
            reply = await self._endpoint.answer(request, call)
        except Exception as error:
            call.error = api.explained(error)
            reply = _response(api.error_reply(call.error))
            if isinstance(error, Unauthorized) and self._endpoint.answer is _mcp:
                reply.headers["WWW-Authenticate"] = await _challenge(request, call)
        await reply(scope, receive, send)


async def _challenge(request: Request, call: Call) -> str:
    """Tells an MCP client where to sign in, if it can."""
    try:
        address = await call.in_time(lambda: call.sign_in.address(call.services.store, request.headers))
    except BrainError:
        return "Bearer"
    return f'Bearer resource_metadata="{address}/.well-known/oauth-protected-resource/mcp"'


async def _parsed(call: Call, body: bytes, frame: int = 0) -> object:
    """Checking megabytes of JSON on the event loop would hold up every other request."""
    parse = partial(limits.load_json, body, "the request", frame=frame)
    return parse() if len(body) < _SMALL_BYTES else await call.in_lane("write", parse)


async def _read_body(request: Request, most: int = limits.REQUEST_BYTES) -> bytes:
    declared = request.headers.get("content-length", "")
    limits.check_size("the request", int(declared) if declared.isdecimal() else 0, most)
    body = bytearray()
    try:
        async for block in request.stream():
            body += block
            limits.check_size("the request", len(body), most)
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
