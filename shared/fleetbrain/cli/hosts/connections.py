"""The keys that `connect` has been given. They stay in one private file of the user's, and out of every host's."""

import json
from pathlib import Path

import platformdirs


def file_of(connection: str) -> Path:
    return platformdirs.user_config_path("fleetbrain") / "connections" / f"{Path(connection).name}.json"


def saved_key(connection: str | None, target: str) -> str | None:
    """Only for the address that it was given with, so that no project's settings can send it elsewhere."""
    if not (connection and file_of(connection).is_file()):
        return None
    saved = json.loads(file_of(connection).read_text("utf-8"))
    return str(saved["key"]) if saved["target"] == target else None
