"""The OpenAPI document, from the table of tools."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from fleetbrain import __version__
from fleetbrain.core.errors import ERRORS
from fleetbrain.core.limits import dump_json
from fleetbrain.server.api import Reply, json_reply
from fleetbrain.server.schemas import Schema, Untitled, exact_schema
from fleetbrain.tools import TOOLS, Tool

_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": {"enum": [error.code for error in ERRORS]}, "message": {"type": "string"}},
        }
    },
}


def openapi_reply() -> Reply:
    return json_reply(dump_json(document()))


@cache
def document() -> dict[str, Any]:
    results, shared = TypeAdapter.json_schemas(
        [(name, "serialization", tool.result) for name, tool in TOOLS.items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=Untitled,
    )
    paths = {f"/v1/{name}": {"post": _operation(tool, results[name, "serialization"])} for name, tool in TOOLS.items()}
    alive = {"200": {"description": "The server is up.", **_json({"type": "object"})}}
    error_schema = {"$ref": "#/components/schemas/Error"}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "fleetbrain",
            "version": __version__,
            "description": "One shared memory for a fleet of agents.",
        },
        "security": [{"key": []}],
        "paths": {**paths, "/healthz": {"get": {"operationId": "healthz", "security": [], "responses": alive}}},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": {**shared["$defs"], "Error": _ERROR},
            "responses": {error.code: {"description": error.__doc__, **_json(error_schema)} for error in ERRORS},
        },
    }


def _operation(tool: Tool, result: Schema) -> dict[str, Any]:
    errors = {str(error.status): {"$ref": f"#/components/responses/{error.code}"} for error in ERRORS}
    arguments = exact_schema(tool)
    return {
        "operationId": tool.name,
        "description": f"{tool.description} Scope: {tool.scope}.",
        "requestBody": {"required": "required" in arguments, **_json(arguments)},
        "responses": {"200": {"description": "The result.", **_json(result)}, **errors},
    }


def _json(schema: Schema) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
