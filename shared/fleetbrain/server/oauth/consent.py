"""The page on which a person lets a client in, by pasting a key."""

from html import escape
from urllib.parse import urlsplit

from mcp.server.auth.provider import construct_redirect_uri
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from fleetbrain.auth import grants
from fleetbrain.auth.gate import is_loopback
from fleetbrain.auth.keys import key_of
from fleetbrain.core.errors import Unauthorized
from fleetbrain.core.ports import Body
from fleetbrain.server.oauth.provider import Provider

_TICKET_SECONDS = 900
_NAME_CHARS = 80
_KEPT = ("client", "code_challenge", "redirect_uri", "redirect_uri_provided_explicitly", "scopes")
_HEADERS = {
    # No form-action: browsers apply it to the redirect that follows, which goes to the client.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in to fleetbrain</title><link rel="stylesheet" href="/console/consent.css">
<main>{}</main></html>"""
_FORM = """<h1>Let <bdi>{name}</bdi> use this brain?</h1>
<p>{vouched}</p>
<p>You will be sent back to <strong>{destination}</strong>, at <code>{redirect}</code>. Go on only if you have just
asked that to connect. It gets the rights of the key below, until the key ends. It never sees the key.</p>
{problem}<form method="post" action="/oauth/consent">
<input type="hidden" name="ticket" value="{ticket}">
<label>Your key <input type="password" name="key" autocomplete="off" placeholder="fb_…" required autofocus></label>
<button type="submit" name="decision" value="allow">Allow</button>
<button type="submit" name="decision" value="deny" formnovalidate>Deny</button>
</form>"""


async def consent(provider: Provider, request: Request) -> Response:
    given = await request.form() if request.method == "POST" else request.query_params
    ticket = str(given.get("ticket", ""))
    asked: Body | None = await provider.run(lambda: provider.seal.open("consent", ticket, _TICKET_SECONDS))
    if not asked:
        return _page("<h1>This sign-in has lapsed</h1><p>Go back to your client, and connect again.</p>", 400)
    if request.method != "POST":
        return _page(_form(asked, ticket))
    if given.get("decision") == "deny":
        return _back(provider, asked, error="access_denied")

    def allow() -> str:
        key = key_of(provider.store, str(given.get("key", "")).strip())
        return grants.allow(provider.store, key, {name: asked[name] for name in _KEPT})

    try:
        return _back(provider, asked, code=await provider.run(allow))
    except Unauthorized:
        return _page(_form(asked, ticket, "That key is not known to this brain, or has ended. Paste another."), 401)


def _form(asked: Body, ticket: str, problem: str = "") -> str:
    url, publisher = urlsplit(asked["redirect_uri"]), asked["publisher"]
    destination = url.netloc if url.scheme == "https" else f"the app that opens {url.scheme}: links"
    if url.scheme == "http" and is_loopback(url.hostname):
        destination = f"a program on this computer ({url.netloc})"
    vouched = (
        f"{publisher} vouches for that name." if publisher else "It has given that name itself; nobody has checked it."
    )
    name = "".join(filter(str.isprintable, asked["name"] or ""))[:_NAME_CHARS] or "a client without a name"
    texts = {"name": name, "vouched": vouched, "destination": destination, "redirect": asked["redirect_uri"]}
    shown = {field: escape(text) for field, text in (texts | {"ticket": ticket}).items()}
    return _FORM.format(**shown, problem=problem and f'<p role="alert">{escape(problem)}</p>')


def _page(body: str, status: int = 200) -> Response:
    return HTMLResponse(_PAGE.format(body), status, _HEADERS)


def _back(provider: Provider, asked: Body, **outcome: str) -> Response:
    url = construct_redirect_uri(asked["redirect_uri"], **outcome, state=asked["state"], iss=provider.address)
    return RedirectResponse(url, 303, _HEADERS)
