"""One process at a time embeds what is pending in a file. The lock only saves work, and dies with its process."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import platformdirs

from fleetbrain.core.identity import digest


@contextmanager
def embedding_turn(path: str | None, patience: float = 0) -> Iterator[bool]:
    """False if another has the turn for longer than `patience` seconds."""
    from filelock import FileLock, Timeout  # It loads asyncio.

    ours = True
    with ExitStack() as stack:
        with suppress(OSError):  # Without a place for the lock, each works for itself.
            try:
                if path:
                    name = f"{digest(os.path.realpath(path))[:24]}.lock"
                    stack.enter_context(FileLock(platformdirs.user_cache_path("fleetbrain") / "locks" / name, patience))
            except Timeout:
                ours = False
        yield ours
