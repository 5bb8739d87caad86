"""`POST /v1/ingest_fragment`. It stores the entry; the bucket's event gets it indexed."""

from fleetbrain.server.lambdas.http import one_tool
from fleetbrain.server.lambdas.runtime import preload_for_snapshot

preload_for_snapshot()
handler = one_tool("ingest_fragment")
