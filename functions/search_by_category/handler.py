"""`POST /v1/search_by_category`."""

from fleetbrain.server.lambdas.http import one_tool
from fleetbrain.server.lambdas.runtime import preload_for_snapshot

preload_for_snapshot()
handler = one_tool("search_by_category")
