"""What the SDK's handlers ask of an authorization server, for one request."""

import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlencode

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from fleetbrain.auth import grants
from fleetbrain.auth.seal import Seal
from fleetbrain.core.entry import SCOPES
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Body
from fleetbrain.server.call import Call
from fleetbrain.server.lanes import Lane
from fleetbrain.server.oauth import clients

T = TypeVar("T")

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_REQUEST_CHARS = 3_000


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, call: Call, address: str) -> None:
        self.address = address
        self.store = call.services.store
        self._call = call
        self._client_id = ""

    @cached_property
    def seal(self) -> Seal:
        return Seal(self.store)

    async def run(self, work: Callable[[], T]) -> T:
        return await self._call.in_lane("read", work)

    def is_ours(self, resource: str | None) -> bool:
        return not resource or resource.lower().rstrip("/") in (self.address, f"{self.address}/mcp")

    async def get_client(self, client_id: str) -> clients.Client | None:
        self._client_id = client_id
        # Fetching a document may be slow, and must not keep those who have signed in from their tokens.
        lane: Lane = "write" if client_id.startswith("https://") else "read"
        return await self._call.in_lane(
            lane, lambda: clients.find(self.seal, client_id, self._call.sign_in.client_hosts)
        )

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        seal = await self.run(lambda: self.seal)
        client_info.client_id = clients.register(seal, client_info)  # The handler replies with this very object.

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        assert isinstance(client, clients.Client)
        if not self.is_ours(params.resource):
            raise AuthorizeError("invalid_target", f"this server signs in to {self.address}/mcp only")
        if not _CHALLENGE.fullmatch(params.code_challenge) or len(params.model_dump_json()) > _REQUEST_CHARS:
            raise AuthorizeError("invalid_request", "send an S256 code_challenge, and a shorter state")
        about = {"client": digest(client.client_id), "name": client.client_name, "publisher": client.publisher}
        ticket = self.seal.close("consent", params.model_dump(mode="json") | about)
        return f"{self.address}/oauth/consent?{urlencode({'ticket': ticket})}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        if not (asked := await self._request_of(client, authorization_code, "c")):
            return None
        return AuthorizationCode(
            code=authorization_code, client_id=client.client_id, expires_at=time.time() + 1, **asked
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code)

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        if not (asked := await self._request_of(client, refresh_token, "r")):
            return None
        return RefreshToken(token=refresh_token, client_id=client.client_id, scopes=[*asked["scopes"], *SCOPES])

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token)

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only for a revocation. The gate checks tokens by itself, without the SDK."""
        asked = await self.run(lambda: grants.request_of(self.store, token, "a"))
        return (
            AccessToken(token=token, client_id=self._client_id, scopes=[])
            if asked and asked["client"] == digest(self._client_id)
            else None
        )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        await self.run(lambda: grants.revoke(self.store, token.token))

    async def _request_of(self, client: OAuthClientInformationFull, token: str, kind: grants.Kind) -> Body | None:
        asked = await self.run(lambda: grants.request_of(self.store, token, kind))
        return asked if asked and asked.pop("client") == digest(client.client_id) else None

    async def _exchange(self, token: str) -> OAuthToken:
        if not (tokens := await self.run(lambda: grants.exchange(self.store, token))):
            raise TokenError("invalid_grant", "it has been used before, or its key has ended; sign in again")
        return OAuthToken(
            access_token=tokens.access,
            refresh_token=tokens.refresh,
            expires_in=grants.ACCESS_SECONDS,
            scope=tokens.key.scope,
        )
