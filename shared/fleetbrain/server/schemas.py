"""JSON Schemas of the tools' arguments: exact for OpenAPI, and brief for MCP, where agents pay for every byte."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from fleetbrain.tools import Tool

Schema = dict[str, Any]


class Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def exact_schema(tool: Tool) -> Schema:
    schema = tool.arguments.model_json_schema(schema_generator=Untitled)
    del schema["title"]
    return schema


@cache
def brief_schema(tool: Tool) -> Schema:
    """One type for each argument, since some Gemini clients reject a list. Errors state what else is left out."""
    schema = exact_schema(tool)
    del schema["additionalProperties"]
    return {**schema, "properties": {name: _brief(field) for name, field in schema["properties"].items()}}


def _brief(field: Schema) -> Schema:
    merged = field.get("anyOf", [field])[0] | field
    left_out = ("anyOf", "maxLength", "additionalProperties")
    return {key: value for key, value in merged.items() if key not in left_out and value is not None}
