"""The public surface, one promise to a line. `python -m tests.proof.surface` adds new lines to `surface.txt`."""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import click
from pydantic import BaseModel

import fleetbrain
from fleetbrain.cli import main
from fleetbrain.cli.compat import local_brain_search, search_tool
from fleetbrain.server.openapi import document
from fleetbrain.server.schemas import brief_schema
from fleetbrain.tools import TOOLS

PINNED = Path(__file__).with_name("surface.txt")


def surface():
    programs = [*command_lines("fleetbrain", main.cli), *command_lines("local-brain-search", local_brain_search.cli)]
    return {*python_lines(), *programs, *search_tool_lines(), *http_lines(), *mcp_lines()}


def widens(new, old):
    """Whether a line keeps an older one's promise: it takes longer text, or more choices or optional arguments."""
    if old.startswith("python ") and new.startswith(old.removesuffix(")") + ", "):
        return all("=" in each for each in new[len(old) + 1 :].split(", "))
    if choices := re.search(r"enum:\[[^\]]*(?=\])", old):
        new = re.sub(re.escape(choices[0]) + r",[^\]]*", lambda _: choices[0], new)
    if old.startswith("mcp "):  # MCP now names one type of several. `test_mcp_clients.py` sends the others.
        old = re.sub(r"type:\[(\w+),[\w,]+\]", r"type:\1", old)
    length = re.compile(r"(?<=maxLength:)\d+")
    lengths = zip(length.findall(new), length.findall(old), strict=False)
    return length.sub("", new) == length.sub("", old) and all(int(now) >= int(then) for now, then in lengths)


def python_lines():
    for name in fleetbrain.__all__:
        value = getattr(fleetbrain, name)
        yield f"python {name}"
        if inspect.isfunction(value):
            yield from signature_lines(name, value)
        elif issubclass(value, BaseModel):
            yield from (f"python {name}.{field}" for field in value.model_fields)
        elif dataclasses.is_dataclass(value):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(value))
        elif issubclass(value, Exception):
            yield f"python {name} is {value.__base__.__name__} {value.code} {value.status}"
        else:
            for member, method in inspect.getmembers(value, callable):
                if not member.startswith("_"):
                    yield from signature_lines(f"{name}.{member}", method)


def signature_lines(name, function):
    """What may be passed by position. The tools' other arguments are in the HTTP lines."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    shown = [each for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD or function.__name__ not in TOOLS]
    yield f"python {name}({', '.join(str(each.replace(annotation=each.empty)) for each in shown)})"


def command_lines(path, command):
    arguments = [
        each.name + ("" if each.required else "?") for each in command.params if isinstance(each, click.Argument)
    ]
    yield " ".join(["cli", path, *map(str.upper, arguments)])
    for option in command.params:
        if isinstance(option, click.Option):
            value = "" if option.is_flag else " " + "|".join(getattr(option.type, "choices", ["VALUE"]))
            yield f"cli {path} {' '.join(option.opts + option.secondary_opts)}{value}"
    for name, each in getattr(command, "commands", {}).items():
        yield from command_lines(f"{path} {name}", each)


def search_tool_lines():
    for name, positional in search_tool._COMMANDS.items():
        options = sorted(vars(search_tool._parse([name, *positional])).keys() - {"command", *positional})
        yield f"cli search-tool {name} {' '.join(positional).upper()} {' '.join(f'--{option}' for option in options)}"


def http_lines():
    for path, methods in document()["paths"].items():
        for method, operation in methods.items():
            result = operation["responses"]["200"]["content"]["application/json"]["schema"]
            yield f"http {method} {path} -> {brief(result)}"
            if body := operation.get("requestBody"):
                yield from field_lines(f"http {path}", body["content"]["application/json"]["schema"])
    for name, schema in document()["components"]["schemas"].items():
        yield from field_lines(f"http {name}", schema)


def mcp_lines():
    for name, tool in TOOLS.items():
        if tool.operator:
            continue
        yield f"mcp {name} {tool.scope}{' destructive' if tool.destructive else ''}"
        yield from field_lines(f"mcp {name}", brief_schema(tool))


def field_lines(owner, schema):
    for name, field in schema["properties"].items():
        yield f"{owner} {name}{'' if name in schema.get('required', ()) else '?'} {brief(field)}"


def brief(schema):
    return (
        json.dumps(schema, sort_keys=True, separators=(",", ":")).replace('"', "").replace("#/components/schemas/", "")
    )


if __name__ == "__main__":
    pinned = set(PINNED.read_text().splitlines()) if PINNED.exists() else set()
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned | surface())))
