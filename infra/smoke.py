"""`python -m infra.smoke URL`: the search-first flow against a running brain. It stores one entry, and deletes it."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import anyio
import click
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from fleetbrain import Brain, environment
from fleetbrain.cli import terminal
from fleetbrain.cli.main import invoke
from fleetbrain.core.errors import BrainError, Invalid, Unauthorized, Unavailable, shown
from fleetbrain.wiring import is_remote

_TEXT = "# Smoke test\n\nThe lighthouse keeper trims the lamp's wick every four hours. This entry is safe to delete."
_QUESTION = "How often is the wick of the lighthouse lamp trimmed?"


@click.command()
@click.argument("url", required=False)
@click.option("--wait", default=120, hidden=True, expose_value=False)  # Search no longer trails a write.
@click.option("--bucket", envvar="BUCKET", help="Also try this brain's OpenSearch, as an operator. [default: $BUCKET]")
def command(url: str | None, bucket: str | None) -> None:
    """Try the brain at URL (by default $FLEETBRAIN_TARGET) with the write key in $FLEETBRAIN_KEY."""
    url, key = (url or environment.target()).rstrip("/").removesuffix("/mcp"), environment.key()
    if not is_remote(url):
        raise Invalid(f"{shown(url)} is not a running brain; give its http(s):// address")
    if not key:
        raise Invalid("the smoke test needs a write key; set FLEETBRAIN_KEY")
    with _step("a wrong key is refused"), Brain.open(url, key="wrong") as stranger:
        _expect(_refused(stranger), "it was let in")
    with Brain.open(url, key=key) as brain:
        _search_first(brain, url, key)
    if bucket:
        _opensearch_features(bucket)


def _opensearch_features(bucket: str) -> None:
    """Searches need these, and AWS does not say that a NextGen collection has them. A small brain would never ask."""
    from fleetbrain.backends.aws.backend import CloudBackend

    with closing(CloudBackend(bucket)) as cloud:
        live = cloud.store.registry.present().live
        knn = {"knn": {"vector": {"vector": [1.0] + [0.0] * (live.dimensions - 1), "k": 4}}}
        composite = {"composite": {"size": 1, "sources": [{"id": {"terms": {"field": "entry_id"}}}]}}
        searches: dict[str, dict[str, Any]] = {
            "collapse over knn": {"query": knn, "collapse": {"field": "entry_id"}},
            "named queries": {"query": {"bool": {"should": [{"term": {"kind": {"value": "entry", "_name": "e"}}}]}}},
            "composite aggregations": {"size": 0, "aggs": {"groups": composite}},
        }
        for feature, body in searches.items():
            with _step(f"OpenSearch has {feature}"):
                hits = cloud.engine().search(live.name, body, time.monotonic() + 60)["hits"]["hits"]
                _expect(
                    feature != "named queries" or all("matched_queries" in hit for hit in hits), "no name came back"
                )


def _search_first(brain: Brain, url: str, key: str) -> None:
    library = f"smoke-{secrets.token_hex(4)}"  # New, so the outcome cannot depend on what the brain holds.
    question = f"{_QUESTION} {library}"
    with _step("search_first finds nothing, and gives a claim"):
        asked = brain.search_first(question, library=library)
        _expect(asked.verdict == "missing" and asked.claim, f"the verdict is {asked.verdict}; is it a write key?")
    with _step("ingest_fragment stores the answer"):
        entry_id = brain.ingest_fragment(_TEXT, library=library, answers=question).entry_id
    try:
        with _step("get_entry sees it at once"):
            _expect(brain.get_entry(entry_id).content == _TEXT, "the text differs")
        with _step("search_first finds it at once"):
            _expect(brain.search_first(question, library=library).verdict == "found", "it was not found")
        with _step("search_brain finds it at once"):
            _expect(brain.search_brain(_QUESTION, library=library, threshold=0), "it was not found")
        with _step("an MCP client finds it"):
            hits = call_over_mcp(url, key, "search_brain", query=_QUESTION, library=library)
            _expect(isinstance(hits, list) and [hit["entry_id"] for hit in hits] == [entry_id], f"it got {shown(hits)}")
        with _step("the question is no longer a gap"):
            _expect(question not in [gap.query for gap in brain.get_gaps(100)], "it is still listed")
    finally:
        with _step("delete_entry removes it"):
            brain.delete_entry(entry_id)


def call_over_mcp(url: str, key: str, tool: str, **arguments: Any) -> Any:
    """The tool's result or error, through the official client."""

    async def call() -> Any:
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            return (await client.call_tool(tool, arguments)).content[0]

    try:
        return json.loads(anyio.run(call).text)
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise Unavailable(f"the MCP client gave up: {error}") from None


def _refused(stranger: Brain) -> bool:
    try:
        stranger.get_recent()
    except Unauthorized:
        return True
    return False


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unavailable(otherwise)


@contextmanager
def _step(promise: str) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except BrainError:
        click.echo(f"FAIL  {promise}")
        raise
    click.echo(f"ok    {promise} ({time.monotonic() - started:.1f} s)")


if __name__ == "__main__":
    terminal.run(partial(invoke, command, "python -m infra.smoke"))
