"""Where OAuth clients reach a server, and whose client metadata documents it trusts."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from fleetbrain.auth.gate import Headers, is_loopback
from fleetbrain.core.documents import amend
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.ports import Store

CLIENT_HOSTS = ("claude.ai", "chatgpt.com")

_KEY = "address"
_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?")


@dataclass(frozen=True)
class SignIn:
    public_url: str | None = None
    client_hosts: tuple[str, ...] = CLIENT_HOSTS
    deployed: bool = False

    def address(self, store: Store, headers: Headers) -> str:
        """The issuer. A function cannot know its own, behind CloudFront, so deploying stores it."""
        if self.public_url:
            return self.public_url
        if self.deployed:
            if not (document := store.get(_KEY)):
                raise Invalid("signing in needs the brain's public address, which `make deploy` stores; run it again")
            return str(document.body["url"])
        if is_local(own := f"http://{headers.get('host', '').lower()}"):  # Clients compare it with what was typed.
            return own
        raise Invalid("signing in needs this server's https:// address; start it with --public-url")


def store_address(store: Store, url: str) -> None:
    address = checked_address(url)
    amend(store, _KEY, lambda body: body | {"url": address})


def checked_address(url: str) -> str:
    address = url.strip().lower().removesuffix("/").removesuffix("/mcp")
    if not _ORIGIN.fullmatch(address) or not (address.startswith("https:") or is_local(address)):
        raise Invalid(f"{shown(url)} will not do as the public address; write it as https://HOST[:PORT], with no path")
    return address.removesuffix(":443") if address.startswith("https:") else address


def is_local(address: str) -> bool:
    try:
        return _ORIGIN.fullmatch(address) is not None and is_loopback(urlsplit(address).hostname)
    except ValueError:
        return False
