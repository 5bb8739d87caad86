"""Decides who is calling a server."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from fleetbrain.auth import grants
from fleetbrain.auth.keys import ever_had_keys, key_of
from fleetbrain.auth.rates import Rates
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Forbidden, shown
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Store

Headers = Mapping[str, str]
"""Looked up by lowercase name."""

_FORWARDING = re.compile(
    r"(x-)?(original-)?forwarded(-.*)?|via|.*-(real|client|connecting)-ip|x-original-host|tailscale-.*"
)


@dataclass(frozen=True)
class Gate:
    """It loads no model, and never touches the index."""

    store: Store
    keyless: Caller | None = None
    """Who a caller without a key is, on a loopback server, for as long as the brain has never had a key."""
    rates: Rates = field(default_factory=Rates)

    def admit(self, headers: Headers) -> Caller:
        if self.keyless and not ever_had_keys(self.store):
            _refuse_web_pages(headers)
            _refuse_proxies(headers)
            caller = self.keyless
        else:
            scheme, _, sent = headers.get("authorization", "").strip().partition(" ")
            secret = sent.strip() if scheme.lower() == "bearer" else ""
            key = (grants.key_behind if grants.is_token(secret) else key_of)(self.store, secret)
            self.rates.spend(key)
            caller = key.caller
        request = headers.get("idempotency-key")
        client = headers.get("fleetbrain-client") or headers.get("mcp-session-id")
        return replace(
            caller,
            request=digest(caller.key_id, caller.agent_id, request)[:16] if request else None,
            client=digest(client)[:16] if client else None,
        )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _refuse_proxies(headers: Headers) -> None:
    """Behind a proxy that rewrites Host, everyone would look like a caller on this machine."""
    if name := next(filter(_FORWARDING.fullmatch, headers), None):
        raise Forbidden(f"without keys this server refuses requests from a proxy, as {shown(name)} shows; create a key")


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
