"""A warning about a result that has no field for one, such as a list. It is logged, and MCP passes it on."""

import logging
from contextvars import ContextVar

log = logging.getLogger("fleetbrain")

collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notice(text: str) -> None:
    log.warning("%s", text)
    if (notices := collected.get()) is not None:
        notices.append(text)
