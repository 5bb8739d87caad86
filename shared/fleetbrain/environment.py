"""Everything that fleetbrain reads from the environment."""

import getpass
import os
import platform
from pathlib import Path

import platformdirs

from fleetbrain.core.entry import Caller

_STARTED = os.urandom(6).hex()


def target() -> str:
    return _first("FLEETBRAIN_TARGET", "SP_CLOUD_UB_URL") or str(platformdirs.user_data_path("fleetbrain") / "brain.db")


def names_target() -> bool:
    return _first("FLEETBRAIN_TARGET", "SP_CLOUD_UB_URL") is not None


def replica() -> str | None:
    return _first("FLEETBRAIN_REPLICA")


def key() -> str | None:
    return _first("FLEETBRAIN_KEY", "SP_API_KEY")


def client_hosts() -> tuple[str, ...]:
    """For a function: whose OAuth client metadata it trusts."""
    return tuple((_first("FLEETBRAIN_CLIENT_HOSTS") or "").lower().split())


def opensearch_login() -> str | None:
    """USER:PASSWORD, for a self-hosted OpenSearch."""
    return _first("FLEETBRAIN_OPENSEARCH_LOGIN")


def model() -> str | None:
    """None leaves the choice to the brain: the model that its index was built with, else the default."""
    return _first("FLEETBRAIN_MODEL")


def model_cache() -> Path:
    # With the user's data, not in a cache folder that the system may clear: the machine may be offline by then.
    return Path(_first("FLEETBRAIN_MODEL_CACHE") or platformdirs.user_data_path("fleetbrain") / "models").expanduser()


def private_brains() -> Path:
    return platformdirs.user_cache_path("fleetbrain") / "folders"


def vault() -> Path | None:
    """The folder that `local-brain-search` works on."""
    return Path(path).expanduser().absolute() if (path := _first("BRAIN_PATH")) else None


def caller() -> Caller:
    """The author of writes that come without a key."""
    agent = _first("FLEETBRAIN_AGENT", "SP_AGENT_ID") or _user()
    return Caller(agent, _first("FLEETBRAIN_SHIP", "SP_SHIP_ID") or platform.node() or "unknown")


def machine(target: str) -> str:
    """Whose folders a sync reads. A file serves one machine, whose name may change, as a container's does."""
    return _first("FLEETBRAIN_SHIP", "SP_SHIP_ID") or (caller().ship if "://" in target else "localhost")


def this_process() -> str:
    """A name for it among the clients of a brain. Containers share process ids, and a fork shares the random part."""
    return f"{os.getpid()}-{_STARTED}"


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def _first(*names: str) -> str | None:
    return next((value for name in names if (value := os.environ.get(name, "").strip())), None)
