"""What a person has allowed an OAuth client: the rights of one key, as tokens that are stored hashed.

A key's grants are rows of one document, so they are bounded, and one compare-and-swap spends a code or a refresh token.
"""

import re
import secrets
import time
from dataclasses import dataclass, replace
from typing import Literal

from fleetbrain.auth.keys import Key, hashed, key_by_id
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import SCOPES
from fleetbrain.core.errors import Unauthorized
from fleetbrain.core.ports import Body, Store

ACCESS_SECONDS = 3_600
CODE_SECONDS = 300
_REFRESH_SECONDS = 30 * 86_400
_GRANTS_OF_A_KEY = 50
_REMEMBERED_SPENT = 10

Kind = Literal["a", "c", "r"]
"""An access token, an authorization code, or a refresh token."""

_TOKEN = re.compile(r"fb([acr])_([0-9a-f]{12})_([0-9a-f]{12})_[A-Za-z0-9_-]{43}")


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str
    key: Key


def is_token(secret: str | None) -> bool:
    return _TOKEN.fullmatch(secret or "") is not None


def allow(store: Store, key: Key, request: Body) -> str:
    """Returns the code. `request` is what the client asked for, and comes back from `request_of`."""
    grant_id = secrets.token_hex(6)
    code = _token("c", key.key_id, grant_id)
    grant = {
        "request": request,
        "next": hashed(code),
        "spent": [],
        "used": time.time(),
        "until": time.time() + CODE_SECONDS,
    }

    def edit(body: Body) -> Body:
        standing = sorted((row["used"], name) for name, row in body.items() if row["until"] > time.time())
        return {name: body[name] for _, name in standing[-(_GRANTS_OF_A_KEY - 1) :]} | {grant_id: grant}

    amend(store, _key(key.key_id), edit)
    return code


def request_of(store: Store, token: str, kind: Kind) -> Body | None:
    """For a token of this kind that is good, or that has been spent: `exchange` tells those two apart."""
    grant = _grant(store, token, kind)
    known = grant and hashed(token) in ([grant.get("access")] if kind == "a" else [grant["next"], *grant["spent"]])
    return dict(grant["request"]) if grant and known else None


def exchange(store: Store, token: str) -> Tokens | None:
    """Spend a code or a refresh token. One that comes a second time has been copied, so its grant ends."""
    _, key_id, grant_id = _parts(token)
    try:
        tokens = Tokens(_token("a", key_id, grant_id), _token("r", key_id, grant_id), key_by_id(store, key_id))
    except Unauthorized:
        return None

    def edit(body: Body) -> Body:
        if not (grant := body.get(grant_id)) or grant["next"] != hashed(token):
            return _without(body, grant_id)
        renewed = {
            "access": hashed(tokens.access),
            "access_until": time.time() + ACCESS_SECONDS,
            "next": hashed(tokens.refresh),
            "spent": [*grant["spent"], grant["next"]][-_REMEMBERED_SPENT:],
            "used": time.time(),
            "until": time.time() + _REFRESH_SECONDS,
        }
        return body | {grant_id: grant | renewed}

    grant = amend(store, _key(key_id), edit).get(grant_id)
    return replace(tokens, key=_as_asked(tokens.key, grant)) if grant else None


def revoke(store: Store, token: str) -> None:
    _, key_id, grant_id = _parts(token)
    amend(store, _key(key_id), lambda body: _without(body, grant_id))


def key_behind(store: Store, token: str) -> Key:
    grant = _grant(store, token, "a")
    if not grant or grant.get("access") != hashed(token) or grant["access_until"] <= time.time():
        raise Unauthorized("the token has expired or is not known to this brain; refresh it, or sign in again")
    return _as_asked(key_by_id(store, _parts(token)[1]), grant)


def _as_asked(key: Key, grant: Body) -> Key:
    """A client that has asked for less than the key's scope gets no more."""
    asked = [SCOPES.index(each) for each in grant["request"]["scopes"] if each in SCOPES]
    return replace(key, scope=SCOPES[min(max(asked), SCOPES.index(key.scope))]) if asked else key


def _grant(store: Store, token: str, kind: Kind) -> Body | None:
    if not is_token(token) or (parts := _parts(token))[0] != kind:
        return None
    body, _ = store.get(_key(parts[1])) or ({}, None)
    grant: Body | None = body.get(parts[2])
    return grant if grant and grant["until"] > time.time() else None


def _token(kind: Kind, key_id: str, grant_id: str) -> str:
    return f"fb{kind}_{key_id}_{grant_id}_{secrets.token_urlsafe(32)}"


def _parts(token: str) -> list[str]:
    """Its kind, its key's id and its grant's."""
    return token.removeprefix("fb").split("_")[:3]


def _without(body: Body, grant_id: str) -> Body:
    return {name: row for name, row in body.items() if name != grant_id}


def _key(key_id: str) -> str:
    return f"grants/{key_id}"
