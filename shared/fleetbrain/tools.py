"""The table of tools, filled by `Brain`'s methods. HTTP, OpenAPI, MCP and the remote client all read it."""

import difflib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic_core import ErrorDetails

from fleetbrain.core import limits
from fleetbrain.core.entry import Caller, Scope
from fleetbrain.core.errors import Forbidden, Invalid, NotFound, shown

Arguments = dict[str, Any]

_STRICT = ConfigDict(strict=True, extra="forbid")


@dataclass(frozen=True)
class Tool:
    method: Callable[..., Any]
    scope: Scope
    destructive: bool
    operator: bool
    """For people and programs. MCP leaves it out, since agents pay for each tool that is listed."""

    @property
    def name(self) -> str:
        return self.method.__name__

    @property
    def description(self) -> str:
        return " ".join((self.method.__doc__ or "").split())

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """The method's parameters as a model, with the keys of its `**` dictionary laid flat beside them."""
        hints = get_type_hints(self.method, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in list(inspect.signature(self.method).parameters.items())[1:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                keys = get_type_hints(get_args(hints[name])[0], include_extras=True)
                # A factory, so that the schema states no default: an omitted key is not passed on at all.
                fields |= {key: (hint, Field(default_factory=lambda: None)) for key, hint in keys.items()}
            else:
                fields[name] = (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        return create_model(self.name, __config__=_STRICT, **fields)

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(get_type_hints(self.method)["return"])

    def check(self, given: Mapping[str, Any]) -> Arguments:
        """The arguments that were given, validated."""
        limits.check_data(given)
        try:
            model = self.arguments.model_validate(given)
        except ValidationError as error:
            raise Invalid(self._explain(error.errors()[0])) from None
        return {name: getattr(model, name) for name in given}

    def authorize(self, caller: Caller) -> None:
        if not caller.may(self.scope):
            raise Forbidden(f"{self.name} needs a key with scope {self.scope}, and this one has {caller.scope}")

    def to_json(self, result: object) -> str:
        return self.result.dump_json(result).decode()

    def from_json(self, value: object) -> object:
        try:
            return self.result.validate_python(value)
        except ValidationError:
            raise Invalid(f"{shown(value, 60)} is no result of {self.name}; check that the target is a brain") from None

    def _explain(self, error: ErrorDetails) -> str:
        name = str(error["loc"][0])
        if error["type"] == "missing":
            return f"{self.name} needs the argument {name}"
        if error["type"] == "extra_forbidden":
            known = list(self.arguments.model_fields)
            close = difflib.get_close_matches(name[:100], known, 1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known) or 'none'}"
            return f"{self.name} has no argument {shown(name)}; {advice}"
        rule = error["msg"].removeprefix("Input ").removeprefix("String ")
        return f"{name} {rule}, but is {shown(error['input'], 60)}"


TOOLS: dict[str, Tool] = {}


def tool_named(name: str) -> Tool:
    if name not in TOOLS:
        raise NotFound(f"there is no tool {shown(name)}; the tools are {', '.join(TOOLS)}")
    return TOOLS[name]
