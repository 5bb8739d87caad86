"""`POST /v1/search_by_category`."""

from fleetbrain.server.lambdas.http import http_handler
from fleetbrain.server.lambdas.runtime import preload_for_snapshot

preload_for_snapshot()
handler = http_handler("search_by_category")
