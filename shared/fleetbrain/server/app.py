"""`fleetbrain serve`: the tools over HTTP and MCP, and the console, on Starlette and uvicorn."""

import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from fleetbrain.core import limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Invalid, NotFound, shown
from fleetbrain.core.filters import Filters
from fleetbrain.fleet.keys import ever_had_keys
from fleetbrain.server import api, console, mcp
from fleetbrain.server.deadline import in_time
from fleetbrain.server.openapi import openapi_reply
from fleetbrain.service.home import Home
from fleetbrain.service.searching import search


def create_app(gate: api.Gate) -> Starlette:
    transport = mcp.http_transport(gate)

    async def admitted(request: Request, answer: Callable[[Caller, bytes], api.Reply]) -> Response:
        try:
            # The caller is known before the body is read, so a stranger cannot make the server hold 4 MiB.
            caller = await in_time(lambda: gate.admit(request.headers))
            body = await _read_body(request)
            return _response(await in_time(lambda: answer(caller, body)))
        except Exception as error:
            return _response(api.error_reply(api.explained(error)))

    async def call_tool(request: Request) -> Response:
        tool = request.path_params["tool"]
        return await admitted(request, lambda caller, body: api.answer(gate.brain(caller), tool, body))

    async def console_text(request: Request) -> Response:
        return await admitted(request, lambda _, body: console.entry_text(gate.home, body))

    class McpEndpoint:
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            try:
                scope[mcp.CALLER] = await in_time(lambda: gate.admit(Request(scope).headers))
            except Exception as error:
                return await _response(api.error_reply(api.explained(error)))(scope, receive, send)
            await transport.handle_request(scope, receive, send)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with transport.run():
            yield

    async def health(_: Request) -> Response:
        return _response(api.health())

    routes = [
        Route("/healthz", health),
        Route("/v1/openapi.json", lambda _: _response(openapi_reply())),
        Route("/v1/{tool}", call_tool, methods=["POST"]),
        Route("/mcp", McpEndpoint()),
        Route("/", _console_page),
        Route("/console/text", console_text, methods=["POST"]),
        Route("/console/{file}", _console_page),
    ]
    return Starlette(routes=routes, lifespan=lifespan, exception_handlers={HTTPException: _no_route})


def listen(home: Home, host: str, port: int) -> socket.socket:
    home.store.create()
    if not api.is_loopback(host) and not ever_had_keys(home.store):
        raise Invalid(f"serving on {host} needs a key, or anyone could write; make one with `fleetbrain keys create`")
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise Invalid(f"cannot listen on {host}:{port}: {error.strerror}; choose another --host or --port") from None


def serve(home: Home, keyless: Caller, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM, which let the requests under way finish."""
    listener.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # Connections inherit it; replies wait 40 ms without.
    # A search lets go of the interpreter hundreds of times, and beside a long ingest would wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    home.fill_in_background()
    threading.Thread(target=_warm_up, args=[home], daemon=True).start()
    gate = api.Gate(home, keyless if api.is_loopback(listener.getsockname()[0]) else None)
    config = uvicorn.Config(
        create_app(gate), log_level="warning", access_log=False, timeout_graceful_shutdown=limits.ANSWER_SECONDS + 1
    )
    uvicorn.Server(config).run([listener])


def _warm_up(home: Home) -> None:
    with suppress(BrainError):  # The first real search will say what is wrong.
        search(home, "warm up", Filters())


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


async def _console_page(request: Request) -> Response:
    file = request.path_params.get("file")
    if not (reply := console.page(f"/console/{file}" if file else "/")):
        raise HTTPException(404)
    return _response(reply)


async def _no_route(request: Request, error: Exception) -> Response:
    problem = f"there is no {request.method} {shown(request.scope['path'])}; call a tool with POST /v1/<tool>"
    if isinstance(error, HTTPException) and error.status_code == 405:
        reply = api.json_reply(api.error_json(Invalid(problem)), 405)
        return _response(reply._replace(headers={**reply.headers, **(error.headers or {})}))
    return _response(api.error_reply(NotFound(problem)))


def _response(reply: api.Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers)
