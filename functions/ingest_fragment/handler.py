"""`POST /v1/ingest_fragment`. It stores the entry; the bucket's event gets it indexed."""

from fleetbrain.server.lambdas.http import http_handler
from fleetbrain.server.lambdas.runtime import preload_for_snapshot

preload_for_snapshot()
handler = http_handler("ingest_fragment")
