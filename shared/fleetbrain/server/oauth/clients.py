"""OAuth clients: those that register, and those that publish a metadata document.

Anyone may register, so nothing is stored for it: the client's id is its registration, sealed.
"""

import json
import time
from functools import lru_cache
from urllib.parse import urlsplit

import httpx2
from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from fleetbrain.auth.gate import is_loopback
from fleetbrain.auth.seal import Seal
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.limits import dump_json

_KEPT = {"client_name", "client_secret", "grant_types", "redirect_uris", "token_endpoint_auth_method"}
_REGISTRATION_BYTES = 1_500
_DOCUMENT_BYTES = 16 * 1024
_DOCUMENT_SECONDS = 300
_FETCH_SECONDS = 5
_RUNS_IN_THE_BROWSER = ("javascript", "data", "vbscript", "file", "blob", "about", "view-source", "ws", "wss", "ftp")


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        return (requested_scope or "").split()  # Those that we do not know are passed over.

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine listens on whatever port is free (RFC 8252)."""
        if (
            redirect_uri
            and _is_local(redirect_uri)
            and _portless(redirect_uri) in map(_portless, self.redirect_uris or ())
        ):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)

    @property
    def publisher(self) -> str | None:
        """The host that vouches for the name. A client that has registered itself has none."""
        return urlsplit(self.client_id).netloc if self.client_id.startswith("https://") else None


def register(seal: Seal, asked: OAuthClientInformationFull) -> str:
    """Returns the client's id."""
    if not all(map(_is_safe, asked.redirect_uris or ())):
        raise RegistrationError(
            "invalid_redirect_uri", "use https, http on loopback or an app's scheme, and no fragment"
        )
    kept = asked.model_dump(mode="json", include=_KEPT)
    if len(dump_json(kept).encode()) > _REGISTRATION_BYTES:
        raise RegistrationError(
            "invalid_client_metadata", f"the name and addresses are over {_REGISTRATION_BYTES} bytes"
        )
    return seal.close("client", kept)


def find(seal: Seal, client_id: str, hosts: tuple[str, ...]) -> Client | None:
    if not client_id.startswith("https://"):
        kept = seal.open("client", client_id)
        return Client(client_id=client_id, **kept) if kept else None
    host, slash, path = client_id.removeprefix("https://").partition("/")
    if host not in hosts or not (slash and path) or "#" in path or {".", ".."} & set(path.split("/")):
        return None
    return _published(client_id, int(time.time() / _DOCUMENT_SECONDS))


@lru_cache(maxsize=64)
def _published(url: str, period: int) -> Client | None:
    """No redirect is followed, since it could lead to a host that is not allowed."""
    data, until = b"", time.monotonic() + _FETCH_SECONDS
    try:
        with httpx2.stream("GET", url, timeout=_FETCH_SECONDS, headers={"Accept-Encoding": "identity"}) as response:
            if response.is_server_error:
                response.raise_for_status()
            for block in response.iter_raw():
                if len(data := data + block) > _DOCUMENT_BYTES or time.monotonic() > until:
                    return None
        document = json.loads(data) if response.status_code == 200 else None
        if not isinstance(document, dict) or document.get("client_id") != url:
            return None
        stated = {name: document[name] for name in ("client_name", "redirect_uris", "grant_types") if name in document}
        client = Client(client_id=url, token_endpoint_auth_method="none", **stated)
    except httpx2.HTTPError as error:
        raise Unavailable(f"the client's metadata could not be fetched ({type(error).__name__}); try again") from None
    except (ValueError, RecursionError, httpx2.InvalidURL):
        return None
    return client if client.redirect_uris and all(map(_is_safe, client.redirect_uris)) else None


def _is_safe(uri: AnyUrl) -> bool:
    plain = uri.fragment is None and not (uri.username or uri.password)
    return plain and uri.scheme not in _RUNS_IN_THE_BROWSER and (uri.scheme != "http" or _is_local(uri))


def _is_local(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and is_loopback((uri.host or "").strip("[]"))


def _portless(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path, uri.query, uri.fragment
