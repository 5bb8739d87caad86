"""Messages on stderr, and running a program so that a failure is one line.

`search-tool search` imports this module, so it must stay quick to load.
"""

import gc
import io
import os
import re
import sys
from collections.abc import Callable

from fleetbrain.core.errors import BrainError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Stored text with nothing left in it that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def notify(message: str) -> None:
    print(visible(" ".join(message.splitlines())), file=sys.stderr)


def run(program: Callable[[], int | None]) -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = exit_status(program)
    gc.freeze()  # So that exiting does not walk them all.
    sys.exit(status)


def exit_status(program: Callable[[], int | None]) -> int:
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
    return status
