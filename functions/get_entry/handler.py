"""`POST /v1/get_entry`. It reads the bucket only: no model, no OpenSearch."""

from fleetbrain.server.lambdas.http import http_handler

handler = http_handler("get_entry")
