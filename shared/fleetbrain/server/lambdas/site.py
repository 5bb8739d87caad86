"""Every route that has no function of its own: the other tools, MCP, the API's description and the console."""

import re

from fleetbrain.server import api, console
from fleetbrain.server.lambdas import runtime
from fleetbrain.server.lambdas.http import Answer, Call, call_tool, no_route, routed


def every_route() -> runtime.Handler:
    routes: dict[tuple[str, str], Answer] = {
        ("GET", "/healthz"): lambda _: api.health(),
        ("HEAD", "/healthz"): lambda _: api.health()._replace(body=""),
        ("GET", "/v1/openapi.json"): _openapi,
        ("POST", "/v1/<tool>"): call_tool,
        ("POST", "/mcp"): _mcp,
        ("POST", "/console/text"): _entry_text,
    }
    return routed(routes, _page)


def _openapi(_: Call) -> api.Reply:
    from fleetbrain.server.openapi import openapi_reply

    return openapi_reply()


def _mcp(call: Call) -> api.Reply:
    gate, caller = call.admit()
    from fleetbrain.server.lambdas.mcp import exchange

    return exchange(gate, caller, call)


def _entry_text(call: Call) -> api.Reply:
    gate, _ = call.admit()
    return console.entry_text(gate.home, call.body)


def _page(call: Call) -> api.Reply:
    page = console.page(call.path)
    if page and call.method == "GET":
        return page
    if page or call.path in ("/healthz", "/v1/openapi.json"):
        return no_route(call, "GET")
    # For MCP, 405 tells a client that there is no stream to GET and no session to DELETE.
    return no_route(call, "POST" if re.fullmatch("/mcp|/console/text|/v1/[^/]+", call.path) else None)
