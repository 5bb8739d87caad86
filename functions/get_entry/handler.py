"""`POST /v1/get_entry`. It reads the bucket only: no model, no OpenSearch."""

from fleetbrain.server.lambdas.http import one_tool

handler = one_tool("get_entry")
