"""The other tools, `/mcp`, `/healthz`, `/v1/openapi.json` and the console."""

from fleetbrain.server.lambdas.runtime import preload_for_snapshot
from fleetbrain.server.lambdas.site import every_route

preload_for_snapshot("fleetbrain.server.lambdas.mcp")
handler = every_route()
