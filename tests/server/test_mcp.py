"""The official MCP client against both transports, speaking the 2025 and the 2026 protocol."""

import json
import os
import subprocess
import sys

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from fleetbrain.tools import TOOLS
from tests.helpers import BIN


def over_http(server, key):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.keys[key]}"}, timeout=30)
    return streamable_http_client(f"{server.url}/mcp", http_client=http)


def over_stdio(target, **environment):
    return StdioServerParameters(
        command=str(BIN / "fleetbrain"), args=["mcp", "--brain", str(target)], env={**os.environ, **environment}
    )


async def call(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == failing, result
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("way", ["stdio", "http", "stdio to a server"])
def test_the_search_first_flow(server, path, way, mode):
    transport = {
        "stdio": lambda: over_stdio(path),
        "http": lambda: over_http(server, "write"),
        "stdio to a server": lambda: over_stdio(server.url, FLEETBRAIN_KEY=server.keys["write"]),
    }[way]()
    question = {"query": "how often do signing keys rotate", "library": f"{way} {mode}"}

    async def flow():
        async with Client(transport, mode=mode) as client:
            assert client.protocol_version.startswith("2025" if mode == "legacy" else "2026")
            assert "search_first" in client.instructions
            assert await call(client, "search_brain", **question) == []
            text = "Signing keys rotate every 90 days."
            stored = await call(
                client, "ingest_fragment", content=text, library=question["library"], tags='["sec","keys"]'
            )
            [hit] = await call(client, "search_brain", **question, tags="sec, keys")
            assert (hit["entry_id"], hit["tags"]) == (stored["entry_id"], ["sec", "keys"])
            assert (await call(client, "get_entry", entry_id=hit["entry_id"]))["content"] == text
            assert (await call(client, "search_brain", True, query="x", limt=1))["error"]["code"] == "invalid"

    anyio.run(flow)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("way", ["stdio", "http", "stdio to a server"])
def test_two_clients_with_one_name_do_not_share_a_claim(server, path, way, mode):
    transport = {
        "stdio": lambda: over_stdio(path),
        "http": lambda: over_http(server, "write"),
        "stdio to a server": lambda: over_stdio(server.url, FLEETBRAIN_KEY=server.keys["write"]),
    }[way]
    question = {"query": "who waters the plants", "library": f"{way} {mode}"}

    async def verdicts():
        async with Client(transport(), mode=mode) as first, Client(transport(), mode=mode) as second:
            return [(await call(each, "search_first", **question))["verdict"] for each in (first, second, first)]

    assert anyio.run(verdicts) == ["missing", "claimed", "missing"]


def test_the_tool_list_is_small_hinted_and_fits_the_key(server):
    async def listed(key):
        async with Client(over_http(server, key)) as client:
            refused = await call(client, "ingest_fragment", True, path=__file__)
            return await client.list_tools(), refused["error"]["code"]

    (everything, unread), (readable, forbidden) = anyio.run(listed, "admin"), anyio.run(listed, "read")
    assert (unread, forbidden) == ("invalid", "forbidden")
    assert len(json.dumps(everything.model_dump(by_alias=True, exclude_none=True))) < 12_000
    assert [tool.name for tool in everything.tools] == [name for name, tool in TOOLS.items() if not tool.operator]
    assert readable.tools == [tool for tool in everything.tools if tool.annotations.read_only_hint]
    assert {tool.name for tool in everything.tools if tool.annotations.destructive_hint} == {
        "update_entry",
        "delete_entry",
    }


def test_nothing_but_json_rpc_reaches_stdout(path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search_brain", "arguments": {"query": "walrus"}}},
    ]
    command = [sys.executable, "-m", "tests.noisy", "mcp", "--brain", path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        print(
            *(json.dumps({"jsonrpc": "2.0", **message}) for message in messages),
            sep="\n",
            file=process.stdin,
            flush=True,
        )
        replies = [json.loads(process.stdout.readline()) for _ in range(2)]
        rest, noise = process.communicate(timeout=30)
    assert ([reply["id"] for reply in replies], rest) == ([1, 2], "")
    assert replies[1]["result"]["content"][0]["text"] == "[]"
    assert "loading" in noise
