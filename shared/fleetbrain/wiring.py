"""The one place where a target and the environment become `Services`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from fleetbrain import environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.embedding import load_embedder
from fleetbrain.services import Backend, Services

if TYPE_CHECKING:
    from fleetbrain.backends.remote import Remote
    from fleetbrain.replication.replica import Replica


def is_remote(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def open_target(target: str, key: str | None = None, replica: str | None = None) -> Services | Remote | Replica:
    """A file needs no replica. One that the environment names is then left unused."""
    if not (is_remote(target) or target.lower().startswith("s3://")):
        if replica:
            raise Invalid(f"a replica is for an http(s):// or s3:// target, and {shown(target)} is a file")
        return open_services(target)
    if path := replica or environment.replica():
        from fleetbrain.replication.replica import Replica

        return Replica(open_directly(target, key), target.rstrip("/"), path, _models())
    return open_directly(target, key)


def _models() -> Callable[[str], Embedder]:
    return partial(load_embedder, cache_dir=environment.model_cache())


def open_directly(target: str, key: str | None) -> Services | Remote:
    if is_remote(target):
        from fleetbrain.backends.remote import Remote

        return Remote(target, key or environment.key())
    return open_services(target)


def open_services(target: str) -> Services:
    """A brain that this process reaches directly."""
    return Services(_backend(target), _models(), environment.model())


def bucket_of(target: str) -> str:
    if not target.lower().startswith("s3://"):
        raise Invalid(f"this command needs an s3:// target, and {shown(target)} is none; name one with --brain")
    return target[len("s3://") :].removesuffix("/")


def require_aws() -> None:
    if not (find_spec("boto3") and find_spec("opensearchpy")):
        raise Invalid("an s3:// target needs more libraries; install them with `pip install 'fleetbrain[aws]'`")


def _backend(target: str) -> Backend:
    if is_remote(target):
        raise Invalid(
            f"this command needs a file or an s3:// target, and {shown(target)} is a server; name one with --brain"
        )
    if target.lower().startswith("s3://"):
        require_aws()
        from fleetbrain.backends.aws.backend import CloudBackend

        return CloudBackend(bucket_of(target))
    if not target.strip() or "\0" in target or re.match(r"[A-Za-z][A-Za-z0-9+.-]+://|[\w.-]{2,}:[0-9]+(/|$)", target):
        raise Invalid(
            f"{shown(target)} is not a target; give a file path, an http:// or https:// address or s3://BUCKET"
        )
    return SqliteBackend(target)
