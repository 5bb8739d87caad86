"""Undoes what MCP clients do to arguments. Whatever is still wrong afterwards is refused, as it is over HTTP."""

import json
from contextlib import suppress
from typing import Any

from fleetbrain.core.notices import notice
from fleetbrain.server.schemas import brief_schema
from fleetbrain.tools import Arguments, Tool

_ADDED_BY_CLIENTS = ("toolCallId", "sessionId", "chatInput", "action", "wait_for_previous")
"""n8n's, and Gemini CLI's."""
_BLANKS: tuple[object, ...] = (None, "", "null", [], {})
_TEXT_EDITS = ("content", "append", "find", "replace")
_NOT_CHANGES = ("entry_id", "if_version", "idempotency_key")
_MOST_CLEARED = 4


def as_meant(tool: Tool, sent: Arguments) -> Arguments:
    schema = brief_schema(tool)
    given = {name: value for name, value in sent.items() if name not in _ADDED_BY_CLIENTS}
    types = {name: field["type"] for name, field in schema["properties"].items()}
    optional = types.keys() - schema.get("required", ())
    given |= {name: _as_list(given[name]) for name in given if types.get(name) == "array"}
    unused = {name for name in given.keys() & optional if given[name] in _BLANKS}
    if isinstance(given.get("id"), float):  # Listed as a text, but a record's may be a number.
        types["id"] = "integer"
    if tool.name == "update_entry":
        unused -= _meant_blanks(given, unused)
    if tool.name == "ingest_fragment" and given.get("content") == "null" and given.get("path") in _BLANKS:
        unused.remove("content")  # One of the two is required.
    return {name: _as_type(value, types.get(name)) for name, value in given.items() if name not in unused}


def _meant_blanks(given: Arguments, blank: set[str]) -> set[str]:
    """In an update a blank clears a field, unless the client fills every argument that it does not use."""
    changes = {name: value for name, value in given.items() if name not in _NOT_CHANGES}
    if changes in ({"content": "null"}, {"append": "null"}):  # Nothing else is filled, so it is the text.
        return set(changes)
    find, replace = given.get("find"), given.get("replace")
    replaces = find and replace is not None and not find == replace == "null"
    text = {"find", "replace"} if replaces else set()  # With nothing, or with the word null.
    cleared = {name for name in blank.difference(_TEXT_EDITS, _NOT_CHANGES) if given[name] != "null"}
    fillers = [given[name] for name in blank.intersection(_TEXT_EDITS) - text]
    if not (text or changes.keys() - blank):  # Clearing is all that the call can be for.
        return {name for name in cleared if given[name] not in fillers}
    if cleared and (fillers or len(cleared) > _MOST_CLEARED):
        notice("Blank arguments were taken as unused. To clear a field, send its blank in a call of its own.")
        return text
    return text | cleared


def _as_list(value: Any) -> Any:
    """Of texts. The tools themselves take a comma string or a JSON string, but an empty one must count as a blank."""
    if value == "[]":
        return []
    if isinstance(value, list):
        return [_as_type(each, "string") for each in value if each is not None]
    return _as_type(value, "string")


def _as_type(value: Any, wanted: str | None) -> Any:
    if isinstance(value, str) and wanted in ("integer", "number", "boolean", "object"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value.lower() if wanted == "boolean" else value)
    if isinstance(value, float) and value.is_integer() and wanted == "integer":
        return int(value)
    if type(value) is int and wanted == "string":  # Not a fraction: version 1.10 would arrive as 1.1.
        return str(value)
    if isinstance(value, dict) and wanted == "object":
        return {name: each for name, each in value.items() if each is not None}
    return value
