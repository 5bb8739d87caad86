"""The other tools, `/mcp`, `/healthz`, `/v1/openapi.json` and the console."""

from fleetbrain.server.lambdas.http import http_handler
from fleetbrain.server.lambdas.runtime import preload_for_snapshot

preload_for_snapshot("fleetbrain.server.mcp")
handler = http_handler()
