"""Decides who is calling a server."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from fleetbrain.auth.keys import authenticate, ever_had_keys
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Forbidden, shown
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Store

Headers = Mapping[str, str]
"""Looked up by lowercase name."""


@dataclass(frozen=True)
class Gate:
    """It loads no model, and never touches the index."""

    store: Store
    keyless: Caller | None = None
    """Who a caller without a key is, on a loopback server, for as long as the brain has never had a key."""

    def admit(self, headers: Headers) -> Caller:
        if self.keyless and not ever_had_keys(self.store):
            _refuse_web_pages(headers)
            caller = self.keyless
        else:
            scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
            caller = authenticate(self.store, secret.strip() if scheme.lower() == "bearer" else None)
        request = headers.get("idempotency-key")
        client = headers.get("fleetbrain-client") or headers.get("mcp-session-id")
        return replace(
            caller,
            request=digest(caller.agent_id, request)[:16] if request else None,
            client=digest(client)[:16] if client else None,
        )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _refuse_web_pages(headers: Headers) -> None:
    """A page can make a browser post to loopback, or rebind its own name to it. These two headers give it away."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname) and "@" not in host
    except ValueError:
        local = False
    if not local:
        raise Forbidden(f"without keys this server answers only to localhost, not {shown(host)}; create a key")
    if origin is not None and origin != f"http://{host}":
        raise Forbidden(f"without keys this server refuses web pages such as {shown(origin)}; create a key")
