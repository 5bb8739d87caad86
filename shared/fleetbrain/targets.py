"""The one place where a target becomes adapters."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from fleetbrain import environment
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.ports import Backend
from fleetbrain.retrieval.embedding import load_embedder
from fleetbrain.service.home import Home

if TYPE_CHECKING:
    from fleetbrain.backends.remote import Remote


def is_remote(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def open_target(target: str, key: str | None = None) -> Home | Remote:
    if is_remote(target):
        from fleetbrain.backends.remote import Remote

        return Remote(target, key or environment.key())
    return open_home(target)


def open_home(target: str) -> Home:
    """A brain that this process reaches directly."""
    return Home(_backend(target), partial(load_embedder, cache_dir=environment.model_cache()), environment.model())


def _backend(target: str) -> Backend:
    if is_remote(target):
        raise Invalid(
            f"this command needs a file or an s3:// target, and {shown(target)} is a server; name one with --brain"
        )
    if not target.strip() or "\0" in target or re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", target):
        raise Invalid(f"{shown(target)} is not a target; give a file path, an http(s):// address or s3://BUCKET")
    from fleetbrain.backends.embedded.backend import EmbeddedBackend

    return EmbeddedBackend(target)
