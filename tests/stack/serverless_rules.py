"""What a NextGen vector collection of OpenSearch Serverless accepts, and how to say it to a plain OpenSearch.

Where AWS does not document a feature for such a collection, it is refused: passing tests must not rest on it.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from tests.stack.loopback import Request

Json = dict[str, Any]

MAX_BULK_BYTES = 5 * 1024 * 1024  # AWS states no limit; this is the size known to be safe
COMPRESSION_LEVELS = ("1x", "2x", "8x", "16x", "32x")
MANAGED_SETTINGS = ("number_of_shards", "number_of_replicas", "auto_expand_replicas", "refresh_interval")
CONCURRENCY_CONTROLS = {"version", "version_type", "if_seq_no", "if_primary_term"}


class RefusedError(Exception):
    """Serverless would answer this request with an error."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Operation(Enum):
    BULK = auto()
    WRITE = auto()
    GET = auto()
    SEARCH = auto()
    CREATE_INDEX = auto()
    PUT_MAPPING = auto()
    PUT_SETTINGS = auto()
    OTHER = auto()


_INDEX = r"/[^_/][^/]*"
_ANY_INDEX = rf"({_INDEX})?"
_NAME = r"/[^/]+"
_ROUTES = [
    (Operation.BULK, "POST", rf"{_ANY_INDEX}/_bulk"),
    (Operation.WRITE, "POST", rf"{_INDEX}/_doc"),
    (Operation.WRITE, "PUT POST DELETE", rf"{_INDEX}/_doc{_NAME}"),
    (Operation.GET, "GET HEAD", rf"{_INDEX}/_(doc|source){_NAME}"),
    (Operation.GET, "GET", rf"{_ANY_INDEX}/_mget"),
    (Operation.SEARCH, "GET", rf"{_INDEX}/_msearch"),
    (Operation.SEARCH, "GET POST", rf"{_ANY_INDEX}/_(search|count|rank_eval|validate/query)"),
    (Operation.SEARCH, "GET POST", rf"{_INDEX}/_explain{_NAME}"),
    (Operation.SEARCH, "POST", rf"{_INDEX}/_search/point_in_time"),
    (Operation.CREATE_INDEX, "PUT", _INDEX),
    (Operation.PUT_MAPPING, "PUT POST", rf"{_INDEX}/_mappings?"),
    (Operation.PUT_SETTINGS, "PUT", rf"{_ANY_INDEX}/_settings"),
    (Operation.OTHER, "GET HEAD DELETE", _INDEX),
    (Operation.OTHER, "GET", rf"{_ANY_INDEX}/_(mappings?|settings)"),
    (Operation.OTHER, "GET POST", rf"{_ANY_INDEX}/_(analyze|field_caps)"),
    (Operation.OTHER, "GET DELETE", r"/_search/point_in_time(/_all)?"),
    (Operation.OTHER, "GET", rf"/_resolve/index{_NAME}|/_cat/(indices|aliases|templates)({_NAME})?"),
    (Operation.OTHER, "POST", r"/_aliases"),
    (Operation.OTHER, "GET HEAD", rf"{_ANY_INDEX}/_alias({_NAME})?"),
    (Operation.OTHER, "PUT POST DELETE", rf"{_INDEX}/_alias(es)?{_NAME}"),
    (Operation.OTHER, "GET PUT DELETE", rf"/_(search|ingest)/pipeline({_NAME})?"),
    (Operation.OTHER, "GET HEAD PUT POST DELETE", rf"/_(index|component)_template({_NAME})?"),
]


@dataclass(frozen=True)
class BulkItem:
    action: str
    target: Json
    lines: bytes


def operation_of(request: Request) -> Operation:
    """Name the operation, or refuse it or its parameters."""
    for operation, methods, pattern in _ROUTES:
        if request.method in methods.split() and re.fullmatch(pattern, request.path):
            _check_params(operation, request.params)
            return operation
    raise RefusedError(404, f"{request.method} {request.path} is not an operation of OpenSearch Serverless")


def bulk_items(body: bytes) -> list[BulkItem]:
    if len(body) > MAX_BULK_BYTES:
        raise RefusedError(413, f"A bulk body of {len(body)} bytes is over the limit of {MAX_BULK_BYTES}")
    if not body.endswith(b"\n"):
        raise RefusedError(400, "The bulk request must be terminated by a newline")
    items = []
    lines = (line + b"\n" for line in body.split(b"\n") if line)
    for line in lines:
        ((action, target),) = json.loads(line).items()
        if action not in ("index", "delete"):
            raise RefusedError(400, f"The bulk action '{action}' is not supported")
        _check_write(target)
        items.append(BulkItem(action, target, line if action == "delete" else line + next(lines, b"")))
    return items


def local_index(definition: Json) -> Json:
    """The body that creates the same index locally, where only the proxy refreshes it."""
    settings = local_settings(definition.get("settings", {}))
    mappings = local_mappings(definition.get("mappings", {}))
    if any(vector_fields(mappings)) and settings.get("index.knn") not in (True, "true"):
        raise RefusedError(400, "A knn_vector field needs the setting index.knn: true")
    settings |= {"index.refresh_interval": "-1", "index.number_of_replicas": 0}
    return {**definition, "settings": settings, "mappings": mappings}


def local_settings(settings: Json) -> Json:
    flat = {f"index.{name.removeprefix('index.')}": value for name, value in _flatten(settings)}
    for name in MANAGED_SETTINGS:
        if f"index.{name}" in flat:
            raise RefusedError(400, f"The setting index.{name} is managed by the service")
    return flat


def local_mappings(mapping: Json) -> Json:
    if mapping.get("type") == "knn_vector":
        return _local_vector(mapping)
    if "properties" not in mapping:
        return mapping
    return {**mapping, "properties": {name: local_mappings(field) for name, field in mapping["properties"].items()}}


def vector_fields(mapping: Json, parent: str = "") -> Iterator[str]:
    for name, field in mapping.get("properties", {}).items():
        if field.get("type") == "knn_vector":
            yield parent + name
        yield from vector_fields(field, f"{parent}{name}.")


def named_fields(request: Request) -> set[str]:
    """The fields that a read asks for by name. `true` and wildcards name no vector."""
    params = request.params
    names = {name for key in ("_source", "_source_includes") for name in params.get(key, "").split(",")}
    bodies = request.body.strip().split(b"\n") if request.path.endswith("/_msearch") else [request.body]
    for clause in objects_with("_source", [json.loads(body or b"{}") for body in bodies]):
        source = clause["_source"]
        includes = source.get("includes", []) if isinstance(source, dict) else source
        names.update(includes if isinstance(includes, list) else [includes])
    return names


def objects_with(key: str, value: Any) -> Iterator[Json]:
    """Every object inside a JSON value that has this key, without looking under the key itself."""
    if isinstance(value, list):
        for item in value:
            yield from objects_with(key, item)
    elif isinstance(value, dict):
        if key in value:
            yield value
        yield from objects_with(key, [item for name, item in value.items() if name != key])


def drop_field(source: Any, path: str) -> None:
    if isinstance(source, list):
        for item in source:
            drop_field(item, path)
    elif isinstance(source, dict):
        source.pop(path, None)
        parent, _, rest = path.partition(".")
        drop_field(source.get(parent), rest)


def _check_params(operation: Operation, params: dict[str, str]) -> None:
    if (policy := params.get("refresh", "false")) != "false":
        raise RefusedError(400, f"{policy or 'true'} refresh policy is not supported")
    if "scroll" in params:
        raise RefusedError(404, "Scroll is not supported; page with search_after")
    if operation is Operation.WRITE:
        _check_write(params)


def _check_write(options: Json) -> None:
    if used := CONCURRENCY_CONTROLS & options.keys():
        raise RefusedError(400, f"Conditional writes are not supported: {', '.join(sorted(used))}")
    if options.get("op_type") == "create":
        raise RefusedError(400, "op_type=create is not supported")


def _local_vector(field: Json) -> Json:
    method = field.get("method", {})
    for name in ("engine", "mode"):
        if name in field or name in method:
            raise RefusedError(400, f"Field parameter '{name}' is not supported")
    if method.get("name", "hnsw") != "hnsw":
        raise RefusedError(400, f"The method '{method['name']}' is not supported")
    if field.get("compression_level", "32x") not in COMPRESSION_LEVELS:
        raise RefusedError(400, f"compression_level must be one of {', '.join(COMPRESSION_LEVELS)}")
    # Serverless uses Faiss, whose other parameters Lucene does not know.
    parameters = {
        name: value for name, value in method.get("parameters", {}).items() if name in ("m", "ef_construction")
    }
    portable = {name: value for name, value in field.items() if name != "compression_level"}
    return {**portable, "method": {**method, "name": "hnsw", "engine": "lucene", "parameters": parameters}}


def _flatten(settings: Json, parent: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{parent}{name}.")
        else:
            yield parent + name, value
