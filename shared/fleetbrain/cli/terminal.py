"""Progress and messages on stderr, and running a command so that a failure is one line."""

from __future__ import annotations

import io
import logging
import os
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from fleetbrain.core.errors import BrainError

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Stored text with nothing left in it that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def notify(message: str) -> None:
    print(visible(" ".join(message.splitlines())), file=sys.stderr)


def run(program: Callable[[], int | None]) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    try:
        status = program() or 0
        sys.stdout.flush()
    except BrainError as error:
        notify(f"error: {error}")
        status = 1
    except KeyboardInterrupt:
        notify("interrupted; what was done is kept, and the same command carries on from there")
        status = 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    sys.exit(status)


class Meter:
    """A progress bar, on a terminal only."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty() or total == 1:
            return
        if not self._bars:
            from rich import progress
            from rich.console import Console

            columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
            self._bars = progress.Progress("{task.description}", *columns, console=Console(stderr=True), transient=True)
            self._bars.start()
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage)
        self._bars.update(self._tasks[stage], completed=done, total=total)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars, self._tasks = None, {}
