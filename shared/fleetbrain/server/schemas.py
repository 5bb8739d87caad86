"""JSON Schemas of the tools' arguments: exact for OpenAPI, and brief for MCP, where agents pay for every byte."""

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


def brief_schema(tool: Tool) -> Schema:
    """Without length limits, which errors state; and without null, except where it clears a field."""
    schema = exact_schema(tool)
    fields = {
        name: _brief(field, keep_null=tool.name == "update_entry") for name, field in schema["properties"].items()
    }
    return {**schema, "properties": fields}


def _brief(field: Schema, *, keep_null: bool) -> Schema:
    options = [option for option in field.get("anyOf", [field]) if keep_null or option.get("type") != "null"]
    merged = {key: value for option in (*options, field) for key, value in option.items() if value is not None}
    types = [option["type"] for option in options]
    merged["type"] = types if len(types) > 1 else types[0]
    return {key: value for key, value in merged.items() if key not in ("anyOf", "maxLength", "additionalProperties")}
