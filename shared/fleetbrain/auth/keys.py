"""API keys. A key is 256 random bits, so a plain SHA-256 of it is all that needs storing."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from fleetbrain.core import limits
from fleetbrain.core.access import Access, library_name
from fleetbrain.core.documents import amend, scan
from fleetbrain.core.entry import SCOPES, Caller, Scope
from fleetbrain.core.errors import Invalid, NotFound, Unauthorized, shown
from fleetbrain.core.formats import known_fields
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import now, parse_deadline, to_epoch

_PREFIX = "keys/"
_MOST_LIBRARIES = 100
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
    libraries: Sequence[str] | None = None
    read_shared: bool | None = None
    expires_at: str | None = None
    rate: int | None = None
    """Calls a minute."""

    @property
    def caller(self) -> Caller:
        access = Access(tuple(self.libraries), bool(self.read_shared)) if self.libraries else None
        return Caller(self.agent_id, self.ship, self.scope, access=access, key_id=self.key_id)

    def to_json(self) -> Body:
        """Without the limits that it does not have, so that release 1.0.0 can read an unlimited key."""
        return {name: value for name, value in asdict(self).items() if value is not None or name == "revoked_at"}


def create_key(
    store: Store,
    agent_id: str,
    ship: str,
    scope: Scope,
    *,
    libraries: Sequence[str] = (),
    read_shared: bool = False,
    expires: str | None = None,
    rate: int | None = None,
) -> tuple[Key, str]:
    """The key's description, and the secret itself, which cannot be had again."""
    _check_name("agent", agent_id)
    _check_name("ship", ship)
    if read_shared and not libraries:
        raise Invalid("--read-shared goes with --library; a key without libraries reads everything")
    draft = Key("", agent_id.strip(), ship.strip(), scope, now(), None, _libraries(libraries), read_shared or None)
    draft = replace(draft, expires_at=None if expires is None else parse_deadline(expires, "--expires"), rate=rate)
    if _has_expired(draft):
        raise Invalid(f"--expires {shown(expires)} has passed already; give a span such as 30d")
    store.create()
    while True:
        key = replace(draft, key_id=secrets.token_hex(6))
        secret = f"fb_{key.key_id}_{secrets.token_urlsafe(32)}"
        if store.put(_PREFIX + key.key_id, {**key.to_json(), "hash": hashed(secret)}, None):
            return key, secret


def list_keys(store: Store) -> list[Key]:
    return sorted(map(_described, scan(store, _PREFIX)), key=lambda key: key.created_at)


def revoke_key(store: Store, key_id: str) -> Key:
    """The key's document stays: a brain that has ever had a key never opens to the keyless again."""
    _require(store, key_id)
    return _described(amend(store, _PREFIX + key_id, lambda key: {**key, "revoked_at": key["revoked_at"] or now()}))


def narrow_key(
    store: Store, key_id: str, *, libraries: Sequence[str] = (), scope: Scope | None = None, no_shared: bool = False
) -> Key:
    """Take rights away. Nothing gives a key more than it was made with."""
    _require(store, key_id)

    def edit(body: Body) -> Body:
        key = _described(body)
        kept = _libraries(libraries) or key.libraries
        if scope and SCOPES.index(scope) > SCOPES.index(key.scope):
            raise Invalid(f"the key has the scope {key.scope}, and cannot be widened; create another")
        if key.libraries and not set(kept or ()) <= set(key.libraries):
            raise Invalid(f"the key has only {', '.join(key.libraries)}, and cannot be widened; create another")
        if no_shared and not kept:
            raise Invalid("a key without libraries reads everything; name those that it keeps with --library")
        shared = False if no_shared else key.read_shared
        return body | replace(key, libraries=kept, scope=scope or key.scope, read_shared=shared).to_json()

    return _described(amend(store, _PREFIX + key_id, edit))


def ever_had_keys(store: Store) -> bool:
    return next(store.keys(_PREFIX), None) is not None


def authenticate(store: Store, secret: str | None) -> Caller:
    return key_of(store, secret).caller


def key_of(store: Store, secret: str | None) -> Key:
    """Read from the Store on every call, so a revocation holds at once."""
    if not secret:
        raise Unauthorized("this brain needs a key; send `Authorization: Bearer KEY`, or set FLEETBRAIN_KEY")
    match = _KEY.fullmatch(secret)
    document = store.get(_PREFIX + match[1]) if match else None
    if not document or not hmac.compare_digest(document.body["hash"], hashed(secret)):
        raise Unauthorized("the key is not known to this brain; an operator makes one with `fleetbrain keys create`")
    return _valid(_described(document.body))


def key_by_id(store: Store, key_id: str) -> Key:
    """For a token, which dies with its key."""
    if not (document := store.get(_PREFIX + key_id)):
        raise Unauthorized("the key that signed in is not known to this brain; sign in again")
    return _valid(_described(document.body))


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _valid(key: Key) -> Key:
    if key.revoked_at or _has_expired(key):
        end = "was revoked" if key.revoked_at else f"expired at {key.expires_at}"
        raise Unauthorized(f"the key {key.key_id} {end}; an operator makes another with `fleetbrain keys create`")
    return key


def _has_expired(key: Key) -> bool:
    return key.expires_at is not None and to_epoch(key.expires_at) <= time.time()


def _require(store: Store, key_id: str) -> None:
    if not (_KEY_ID.fullmatch(key_id) and store.get(_PREFIX + key_id)):
        raise NotFound(f"there is no key with the id {shown(key_id, 18)}; `fleetbrain keys list` shows the ids")


def _libraries(given: Sequence[str]) -> list[str] | None:
    names = list(dict.fromkeys(map(library_name, given)))
    for name in names:
        _check_name("library", name)
    if len(names) > _MOST_LIBRARIES:
        raise Invalid(f"{len(names)} libraries are over a key's limit of {_MOST_LIBRARIES}")
    return names or None


def _check_name(what: str, name: str) -> None:
    if not name.strip() or len(name) > limits.LABEL_CHARS or not name.isprintable():
        raise Invalid(f"{what} {shown(name)} will not do; give a name of 1 to {limits.LABEL_CHARS} characters")


def _described(body: Body) -> Key:
    return Key(**known_fields(Key, body))
