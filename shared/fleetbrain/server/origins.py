"""Which web pages may call `/mcp`. The protocol asks a server to refuse all that it does not know, key or no key."""

from contextlib import suppress

from fleetbrain.auth.gate import Headers
from fleetbrain.auth.sign_in import SignIn
from fleetbrain.core.errors import Forbidden, Invalid, shown
from fleetbrain.core.ports import Store


def refuse_foreign_origin(sign_in: SignIn, store: Store, headers: Headers) -> None:
    host = headers.get("host", "").lower()
    known = [f"http://{host}", *(f"https://{each}" for each in (host, *sign_in.client_hosts))]
    with suppress(Invalid):  # Not every server has a public address.
        known.append(sign_in.address(store, headers))
    if (origin := headers["origin"].lower()) not in known:
        raise Forbidden(f"MCP is not served to the web page {shown(origin)}; `serve --client-host` names trusted hosts")
