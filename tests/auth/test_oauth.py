"""The brain as its own OAuth server."""

import base64
import hashlib
import json
import ssl
import subprocess
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest

from fleetbrain.auth import grants
from fleetbrain.auth.keys import revoke_key
from fleetbrain.auth.sign_in import SignIn
from tests.auth.sign_in import sign_in_and_call
from tests.auth.site import URL, Site, key_id
from tests.helpers import both_homes, later, run, run_json, serving, web_server

VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
REDIRECT = "https://client.example/back"

pytestmark = pytest.mark.filterwarnings("ignore:.*OAuthClientProvider")


def query(reply):
    return dict(parse_qsl(urlsplit(reply.headers["location"]).query))


class App:
    """An OAuth client, a step at a time."""

    def __init__(self, site, client_id=None, **metadata):
        self.http = site.http
        asked = {"redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none", **metadata}
        self.registered = (
            {"client_id": client_id} if client_id else self.http.post("/oauth/register", json=asked).json()
        )

    def authorize(self, **changes):
        usual = {"response_type": "code", "code_challenge": CHALLENGE, "state": "s&t", "redirect_uri": REDIRECT}
        return self.http.get("/oauth/authorize", params={**usual, "client_id": self.registered["client_id"], **changes})

    def consent(self, key, decision="allow"):
        return self.http.post("/oauth/consent", data={**query(self.authorize()), "key": key, "decision": decision})

    def send(self, step, **form):
        return self.http.post(f"/oauth/{step}", data={"client_id": self.registered["client_id"], **form})

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code_verifier": VERIFIER, "redirect_uri": REDIRECT}
        return self.send("token", code=code, **form | changes).json()

    def sign_in(self, key):
        return self.exchange(query(self.consent(key))["code"])

    def refresh(self, tokens):
        return self.send("token", grant_type="refresh_token", refresh_token=tokens["refresh_token"]).json()


def works(site, tokens):
    return site.post(tokens["access_token"], "/v1/whoami").status_code == 200


@pytest.mark.slow
def test_the_sdks_client_signs_in_through_a_browser_and_gets_the_keys_rights(path):
    for library in ("acme", "globex"):
        run("add", f"A note of {library}.", "--library", library, "--brain", path)
    key = run_json("keys", "create", "--agent", "ada", "--ship", "s", "--library", "acme", "--brain", path)["key"]
    with serving(path) as server:
        page, before, after = sign_in_and_call(server.url, key, "get_recent")
    assert "Let <b>Test</b> client use this brain?" in page
    assert "a program on this computer (127.0.0.1:" in page
    assert [hit["content"] for hit in before + after] == ["A note of acme."] * 2


def test_discovery_leads_from_a_401_to_every_endpoint(fake_services):
    site = Site(fake_services, sign_in=SignIn("https://brain.example.org"))
    challenge = site.http.post("/mcp").headers["www-authenticate"]
    assert challenge == 'Bearer resource_metadata="https://brain.example.org/.well-known/oauth-protected-resource/mcp"'
    resource = site.http.get("/.well-known/oauth-protected-resource/mcp", headers={"Origin": "https://page.example"})
    assert (resource.json()["resource"], resource.headers["access-control-allow-origin"]) == (
        "https://brain.example.org/mcp",
        "*",
    )
    server = site.http.get("/.well-known/oauth-authorization-server").json()
    assert [server["issuer"]] == resource.json()["authorization_servers"]
    assert server["code_challenge_methods_supported"] == ["S256"]
    unnamed = Site(fake_services).http.get("/.well-known/oauth-authorization-server", headers={"Host": "other.example"})
    assert "--public-url" in unnamed.text


@both_homes
def test_tokens_rotate_are_stored_hashed_and_die_with_their_key(site):
    app, key = App(site), site.key("ada", "acme", scope="read")
    answer = query(app.consent(key))
    assert (answer["state"], answer["iss"]) == ("s&t", URL)
    first = app.exchange(answer["code"], resource=f"{URL}/mcp")
    assert site.post(first["access_token"], "/v1/whoami").json() == site.post(key, "/v1/whoami").json()
    second = app.refresh(first)
    assert (works(site, first), works(site, second), works(site, {"access_token": second["refresh_token"]})) == (
        False,
        True,
        False,
    )
    stored = json.dumps(site.services.store.get(f"grants/{key_id(key)}").body)
    assert not any(second[name][-40:] in stored for name in ("access_token", "refresh_token"))
    assert app.consent(second["access_token"]).status_code == 401
    revoke_key(site.services.store, key_id(key))
    assert (works(site, second), app.refresh(second)["error"]) == (False, "invalid_grant")


def test_a_code_or_refresh_token_that_comes_twice_ends_its_grant(site):
    app, key = App(site), site.key("ada")
    tokens, other = app.exchange(code := query(app.consent(key))["code"]), app.sign_in(key)
    assert (app.exchange(code)["error"], works(site, tokens), works(site, other)) == ("invalid_grant", False, True)
    renewed = app.refresh(other)
    assert (app.refresh(other)["error"], works(site, renewed)) == ("invalid_grant", False)


def test_a_code_is_good_only_for_its_client_verifier_address_and_resource(site):
    app = App(site)
    code = query(app.consent(site.key("ada")))["code"]
    assert App(site).exchange(code)["error"] == app.exchange(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert app.exchange(code, redirect_uri=f"{REDIRECT}/x")["error"] == "invalid_request"
    assert app.exchange(code, resource="https://other.example/mcp")["error"] == "invalid_target"
    assert works(site, app.exchange(code))


def test_tokens_and_codes_expire_and_can_be_revoked(site, monkeypatch):
    app, key = App(site), site.key("ada")
    tokens, code = app.sign_in(key), query(app.consent(key))["code"]
    later(monkeypatch, grants, 3_601)
    assert (works(site, tokens), app.exchange(code)["error"]) == (False, "invalid_grant")
    tokens = app.refresh(tokens)
    App(site).send("revoke", token=tokens["access_token"])
    assert works(site, tokens)
    app.send("revoke", token=tokens["access_token"])
    assert (works(site, tokens), app.refresh(tokens)["error"]) == (False, "invalid_grant")


def test_a_client_that_asks_for_less_than_the_keys_scope_gets_that(site):
    app = App(site)
    for asked, key, given in (("read", "admin", "read"), ("admin", "write", "write"), ("openid", "write", "write")):
        form = {**query(app.authorize(scope=asked)), "key": site.key("ada", scope=key)}
        tokens = app.exchange(query(site.http.post("/oauth/consent", data=form))["code"])
        assert tokens["scope"] == site.post(tokens["access_token"], "/v1/whoami").json()["scope"] == given


def test_a_client_with_a_secret_must_send_it(site):
    app = App(site, token_endpoint_auth_method="client_secret_post")
    code = query(app.consent(site.key("ada")))["code"]
    assert app.exchange(code, client_secret="wrong")["error"] == "invalid_client"
    assert works(site, app.exchange(code, client_secret=app.registered["client_secret"]))


def test_a_bad_request_is_sent_back_only_to_a_registered_address(site):
    app = App(site)
    assert app.authorize(redirect_uri="https://elsewhere.example/").status_code == 400
    assert app.authorize(client_id="unknown").status_code == 400
    for bad in ({"code_challenge_method": "plain"}, {"code_challenge": ""}, {"resource": "https://other.example"}):
        assert (app.authorize(**bad).status_code, "error" in app.authorize(**bad).json()) == (400, True)
        local = App(site, redirect_uris=["http://localhost/cb"]).authorize(redirect_uri="http://localhost/cb", **bad)
        assert query(local).keys() >= {"error", "iss", "state"}
    assert query(app.consent("", "deny"))["error"] == "access_denied"
    assert site.http.get("/oauth/consent", params={"ticket": app.registered["client_id"]}).status_code == 400
    assert (
        "frame-ancestors 'none'"
        in site.http.get(app.authorize().headers["location"]).headers["content-security-policy"]
    )


def test_registering_stores_nothing_and_a_keys_grants_are_bounded(site):
    app, key = App(site), site.key("ada")
    before = list(site.services.store.keys(""))
    assert all("client_id" in App(site).registered for _ in range(20))
    assert list(site.services.store.keys("")) == before
    for address in ("javascript:alert(1)", "http://client.example/back", f"{REDIRECT}#part"):
        assert App(site, redirect_uris=[address]).registered["error"] == "invalid_redirect_uri"
    assert App(site, client_name="x" * 2_000).registered["error"] == "invalid_client_metadata"
    assert App(site, client_name="x" * 20_000).registered["error"]["code"] == "too_large"
    for _ in range(55):
        tokens = app.sign_in(key)
    assert (len(site.services.store.get(f"grants/{key_id(key)}").body), works(site, tokens)) == (50, True)


def test_a_metadata_document_is_fetched_from_allowed_hosts_only(fake_services, tmp_path, monkeypatch):
    files = ["-keyout", tmp_path / "key", "-out", tmp_path / "cert"]
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *names], check=True, capture_output=True
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def publish(request):
        document = {
            "client_id": f"{host.url}/app",
            "client_name": "App",
            "redirect_uris": [REDIRECT, "http://localhost/cb"],
        }
        return (302, {"Location": "/app"}, "") if request.path == "/moved" else (200, {}, json.dumps(document))

    with web_server(publish, tls) as host:
        assert App(Site(fake_services), f"{host.url}/app").authorize().status_code == 400
        assert host.requests == []
        site = Site(fake_services, sign_in=SignIn(client_hosts=(urlsplit(host.url).netloc,)))
        app = App(site, f"{host.url}/app")
        assert works(site, app.sign_in(site.key("ada")))
        assert (
            "vouches" in site.http.get(app.authorize(redirect_uri="http://localhost:5123/cb").headers["location"]).text
        )
        assert app.authorize(redirect_uri="http://localhost:5123/other").status_code == 400
        assert [App(site, host.url + path).authorize().status_code for path in ("/other", "/moved")] == [400, 400]
        assert [each.path for each in host.requests] == ["/app", "/other", "/moved"]


def test_a_public_address_needs_https_and_a_key(path):
    assert "https://" in run("serve", "--public-url", "http://brain.example.org", "--brain", path, status=1).stderr
    assert "keys create" in run("serve", "--public-url", "https://brain.example.org", "--brain", path, status=1).stderr
    run("keys", "create", "--agent", "ada", "--ship", "s", "--brain", path)
    with serving(path, "--public-url", "https://Brain.example.org/") as server:
        assert (
            httpx2.get(f"{server.url}/.well-known/oauth-authorization-server").json()["issuer"]
            == "https://brain.example.org"
        )
