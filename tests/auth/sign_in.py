"""The whole of signing in, by the official SDK's client and a real browser."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.helpers import web_server
from tests.stack.browser import chromium
from tests.stack.fixtures import skip_if_unavailable


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def sign_in_and_call(url, key, tool, **arguments):
    """Returns the consent page's text, and the tool's result before and after the token has been refreshed."""
    seen = {}

    def consent(address):
        with skip_if_unavailable(), chromium() as browser:
            page = browser.new_page()
            page.goto(address)
            seen["text"] = page.inner_text("main")
            page.get_by_label("Your key").fill("fb_wrong")
            page.get_by_role("button", name="Allow").click()
            assert "not known" in page.get_by_role("alert").inner_text()
            page.get_by_label("Your key").fill(key)
            page.get_by_label("Your key").press("Enter")
            page.wait_for_url(f"{callback.url}/**")
            seen["answer"] = dict(parse_qsl(urlsplit(page.url).query))

    async def redirect(address):
        await anyio.to_thread.run_sync(consent, address)

    async def answered():
        return AuthorizationCodeResult(**seen.pop("answer"))

    async def call_twice():
        metadata = OAuthClientMetadata(client_name="<b>Test</b> client", redirect_uris=[f"{callback.url}/done"])
        auth = OAuthClientProvider(f"{url}/mcp", metadata, storage := Storage(), redirect, answered)
        async with (
            httpx2.AsyncClient(auth=auth, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            before, first = await client.call_tool(tool, arguments), storage.tokens
            auth.context.token_expiry_time, text = 1, seen.pop("text")
            after = await client.call_tool(tool, arguments)
            assert storage.tokens.refresh_token != first.refresh_token
            assert not seen, "it had to sign in again"
            return text, *(json.loads(each.content[0].text) for each in (before, after))

    # In a thread of its own, since another test's browser may have left an event loop running in this one.
    with web_server(lambda _: (200, {}, "Done.")) as callback, ThreadPoolExecutor() as pool:
        return pool.submit(anyio.run, call_twice).result()
