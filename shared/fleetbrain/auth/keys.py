"""API keys. A key is 256 random bits, so a plain SHA-256 of it is all that needs storing."""

import hashlib
import hmac
import re
import secrets
from dataclasses import asdict, dataclass

from fleetbrain.core import limits
from fleetbrain.core.documents import amend, scan
from fleetbrain.core.entry import Caller, Scope
from fleetbrain.core.errors import Invalid, NotFound, Unauthorized, shown
from fleetbrain.core.formats import known_fields
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import now

_PREFIX = "keys/"
_KEY_ID = re.compile(r"[0-9a-f]{12}")
_KEY = re.compile(rf"fb_({_KEY_ID.pattern})_[A-Za-z0-9_-]{{43}}")


@dataclass(frozen=True)
class Key:
    key_id: str
    agent_id: str
    ship: str
    scope: Scope
    created_at: str
    revoked_at: str | None = None


def create_key(store: Store, agent_id: str, ship: str, scope: Scope) -> tuple[Key, str]:
    """The key's description, and the secret itself, which cannot be had again."""
    for name, value in (("agent", agent_id), ("ship", ship)):
        if not value.strip() or len(value) > limits.LABEL_CHARS or not value.isprintable():
            raise Invalid(f"{name} {shown(value)} will not do; give a name of 1 to {limits.LABEL_CHARS} characters")
    store.create()
    while True:
        key = Key(secrets.token_hex(6), agent_id.strip(), ship.strip(), scope, now())
        secret = f"fb_{key.key_id}_{secrets.token_urlsafe(32)}"
        if store.put(_PREFIX + key.key_id, {**asdict(key), "hash": _hash(secret)}, None):
            return key, secret


def list_keys(store: Store) -> list[Key]:
    return sorted(map(_described, scan(store, _PREFIX)), key=lambda key: key.created_at)


def revoke_key(store: Store, key_id: str) -> Key:
    """The key's document stays: a brain that has ever had a key never opens to the keyless again."""
    if not (_KEY_ID.fullmatch(key_id) and store.get(_PREFIX + key_id)):
        raise NotFound(f"there is no key with the id {shown(key_id, 18)}; `fleetbrain keys list` shows the ids")
    return _described(amend(store, _PREFIX + key_id, lambda key: {**key, "revoked_at": key["revoked_at"] or now()}))


def ever_had_keys(store: Store) -> bool:
    return next(store.keys(_PREFIX), None) is not None


def authenticate(store: Store, secret: str | None) -> Caller:
    """Read from the Store on every call, so a revocation holds at once."""
    if not secret:
        raise Unauthorized("this brain needs a key; send `Authorization: Bearer KEY`, or set FLEETBRAIN_KEY")
    match = _KEY.fullmatch(secret)
    document = store.get(_PREFIX + match[1]) if match else None
    if not document or not hmac.compare_digest(document.body["hash"], _hash(secret)):
        raise Unauthorized("the key is not known to this brain; an operator makes one with `fleetbrain keys create`")
    key = _described(document.body)
    if key.revoked_at:
        raise Unauthorized(f"the key {key.key_id} was revoked; an operator makes another with `fleetbrain keys create`")
    return Caller(key.agent_id, key.ship, key.scope)


def _described(body: Body) -> Key:
    return Key(**known_fields(Key, body))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
