"""What every command shares: `--brain` and `--json`, opening the brain, and printing the result."""

from __future__ import annotations

import dataclasses
import functools
import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import click

from fleetbrain import environment
from fleetbrain.cli.progress_bar import ProgressBar
from fleetbrain.cli.terminal import notify, visible
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import check_data
from fleetbrain.services import Services
from fleetbrain.wiring import open_directly, open_services, open_target

if TYPE_CHECKING:
    from fleetbrain.backends.remote import Remote
    from fleetbrain.brain import Brain

T = TypeVar("T")
Function = Callable[..., Any]


class Session:
    def __init__(
        self, named_target: str | None, replica: str | None, as_json: bool, out: TextIO, stack: ExitStack
    ) -> None:
        self.named_target = named_target
        self.target = environment.target() if named_target is None else named_target
        self.named_replica = replica
        self.replica = replica or environment.replica()
        self.key: str | None = None
        """In place of the environment's."""
        self.as_json = as_json
        self.caller = environment.caller()
        self.progress_bar = stack.enter_context(closing(ProgressBar()))
        self._out = out
        self._stack = stack

    def services(self, target: str | None = None) -> Services:
        """For commands that need a file or an `s3://` target."""
        services = self._stack.enter_context(closing(open_services(target or self.target)))
        services.progress = self.progress_bar
        return services

    def destination(self) -> Services | Remote:
        """For commands that do their own reading and writing, with a server too. A replica takes no part."""
        place = self._stack.enter_context(closing(open_directly(self.target, None)))
        place.progress = self.progress_bar
        return place

    def salvaged(self) -> tuple[Services, list[str]]:
        """A temporary brain with what can be read of a damaged one, and the names of the rest."""
        from fleetbrain.backends.sqlite.damage import salvage

        if "://" in self.target:
            raise Invalid("--salvage is for a brain in a file; name it with --brain")
        copy = os.path.join(self._stack.enter_context(tempfile.TemporaryDirectory()), "salvaged.db")
        lost = salvage(self.target, copy)
        return self.services(copy), lost

    def brain(self, services: Services | None = None) -> Brain:
        from fleetbrain.brain import Brain

        if services:
            return Brain(services, self.caller)
        place = self._stack.enter_context(closing(open_target(self.target, self.key, replica=self.named_replica)))
        if isinstance(place, Services):
            place.progress = self.progress_bar
        return Brain(place, self.caller)

    def show(self, result: T, view: Callable[[T], Any], *, document: Any = None) -> None:
        """Print one JSON document (`document`, if it is not just the result), or the view for people."""
        self.progress_bar.close()
        for warning in getattr(result, "warnings", None) or ():
            notify(f"warning: {warning}")
        if self.as_json:
            text = json.dumps(result if document is None else document, default=_plain, ensure_ascii=False)
            self._out.buffer.write(text.encode(errors="backslashreplace") + b"\n")  # JSON is UTF-8 in any locale.
        elif isinstance(shown := view(result), str):
            print(visible(shown), file=self._out)
        else:
            from rich.console import Console

            Console(file=self._out, highlight=False, markup=False, emoji=False).print(shown)
        self._out.flush()


def command(function: Function) -> Function:
    """Give a command `--brain`, `--replica` and `--json`, and pass it a `Session`."""

    @click.option(
        "--brain", metavar="TARGET", help="A file, http(s):// address or s3://BUCKET. [default: $FLEETBRAIN_TARGET]"
    )
    @click.option("--replica", metavar="FILE", help="Answer reads from a local copy. [default: $FLEETBRAIN_REPLICA]")
    @click.option("--json", "-j", "as_json", is_flag=True, help="Print one JSON document.")
    @functools.wraps(function)
    def run(brain: str | None, replica: str | None, as_json: bool, **arguments: Any) -> None:
        check_data(list(arguments.values()))
        before = click.get_current_context().find_root().params
        with ExitStack() as stack:
            session = Session(
                before.get("brain") if brain is None else brain,
                replica or before.get("replica"),
                as_json or bool(before.get("as_json")),
                sys.stdout,
                stack,
            )
            with redirect_stdout(sys.stderr):  # Whatever a library prints stays out of the result.
                function(session, **arguments)

    return run


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Several options as one decorator, in this order."""
    return lambda function: functools.reduce(lambda done, decorate: decorate(done), reversed(decorators), function)


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """The options that were used, so that each default is stated once, by its tool."""
    return {
        name: value for name, value in arguments.items() if value is not None and value is not False and value != ()
    }


def _plain(result: Any) -> object:
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return dataclasses.asdict(result)
    return result.model_dump()
