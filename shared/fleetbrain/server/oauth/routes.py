"""Discovery, and the SDK's handlers for the rest."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message

from fleetbrain.auth.gate import is_loopback
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.server.call import Call
from fleetbrain.server.oauth.consent import consent
from fleetbrain.server.oauth.provider import Provider

REQUEST_BYTES = 16 * 1024

_FOR_PEOPLE = ("/oauth/authorize", "/oauth/consent")


async def answer(request: Request, call: Call, body: bytes) -> ASGIApp:
    path = request.scope["path"]
    if request.method == "OPTIONS":
        reply = Response(status_code=204)
    elif request.method not in _METHODS.get(path, ("GET", "HEAD")) or path not in _STEPS:
        raise NotFound(f"there is no {request.method} {shown(path)}; see /.well-known/oauth-authorization-server")
    else:
        address = await call.in_lane("read", lambda: call.sign_in.address(call.services.store, request.headers))

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        try:
            reply = await _STEPS[path](Provider(call, address), Request(request.scope, receive))
        except HTTPException:
            raise Invalid("the form cannot be read; send it as application/x-www-form-urlencoded") from None
    # A client may itself be a web page. None of these routes is opened by a cookie, or by where the caller is.
    return reply if path in _FOR_PEOPLE else CORSMiddleware(reply, ["*"], ["GET", "POST"], ["*"])


async def _resource(provider: Provider, request: Request) -> Response:
    metadata = {"resource": f"{provider.address}/mcp", "authorization_servers": [provider.address]}
    return JSONResponse(metadata | {"resource_name": "fleetbrain", "bearer_methods_supported": ["header"]})


async def _server(provider: Provider, request: Request) -> Response:
    steps = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
    methods = ["client_secret_post", "client_secret_basic", "none"]
    return JSONResponse(
        {
            "issuer": provider.address,
            **{f"{name}_endpoint": f"{provider.address}/oauth/{step}" for name, step in steps.items()},
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": methods,
            "revocation_endpoint_auth_methods_supported": methods,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


async def _register(provider: Provider, request: Request) -> Response:
    return await RegistrationHandler(provider, ClientRegistrationOptions(enabled=True)).handle(request)


async def _authorize(provider: Provider, request: Request) -> Response:
    given = await request.form() if request.method == "POST" else request.query_params
    reply = await AuthorizationHandler(provider).handle(request)
    if not (location := reply.headers.get("location")) or location.startswith(f"{provider.address}/oauth/consent?"):
        return reply
    # An error. Anyone may register any address, so only a vouched-for or local one is sent to without a page.
    url = urlsplit(location)
    if not (str(given.get("client_id")).startswith("https://") or is_loopback(url.hostname)):
        return JSONResponse({name: value for name, value in parse_qsl(url.query) if name.startswith("error")}, 400)
    reply.headers["location"] = construct_redirect_uri(location, iss=provider.address)  # RFC 9207
    return reply


async def _token(provider: Provider, request: Request) -> Response:
    if not provider.is_ours(str((await request.form()).get("resource", ""))):
        return JSONResponse({"error": "invalid_target", "error_description": "this is another resource's server"}, 400)
    reply: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
    return reply


async def _revoke(provider: Provider, request: Request) -> Response:
    return await RevocationHandler(provider, ClientAuthenticator(provider)).handle(request)


_STEPS: dict[str, Callable[[Provider, Request], Awaitable[Response]]] = {
    "/.well-known/oauth-protected-resource": _resource,
    "/.well-known/oauth-protected-resource/mcp": _resource,
    "/.well-known/oauth-authorization-server": _server,
    "/oauth/register": _register,
    "/oauth/authorize": _authorize,
    "/oauth/consent": consent,
    "/oauth/token": _token,
    "/oauth/revoke": _revoke,
}
_METHODS = {
    **dict.fromkeys(_FOR_PEOPLE, ("GET", "POST")),
    **dict.fromkeys(("/oauth/register", "/oauth/token", "/oauth/revoke"), ("POST",)),
}
