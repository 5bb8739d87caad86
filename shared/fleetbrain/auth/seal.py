"""Data that a client carries for us, and can neither read nor change: so the brain has nothing to store for it."""

import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from fleetbrain.core.documents import amend
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Store

_KEY = "seal"


class Seal:
    def __init__(self, store: Store) -> None:
        """The brain's secret is made on first use."""
        stored = amend(store, _KEY, lambda body: body or {"secret": Fernet.generate_key().decode()})
        self._fernet = Fernet(stored["secret"])

    def close(self, purpose: str, value: object) -> str:
        return self._fernet.encrypt(dump_json([purpose, value]).encode()).decode().rstrip("=")

    def open(self, purpose: str, sealed: str, seconds: int | None = None) -> Any:
        """None unless this brain has sealed it, for this purpose, and at most `seconds` ago."""
        try:
            sealed_for, value = json.loads(self._fernet.decrypt((sealed + "=" * (-len(sealed) % 4)).encode(), seconds))
        except (InvalidToken, ValueError):
            return None
        return value if sealed_for == purpose else None
