"""The console in a browser, against `fleetbrain serve`. Any script error, policy violation or outside request fails."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.services import Services
from tests.helpers import serving
from tests.server.console import sample
from tests.stack.browser import chromium
from tests.stack.fixtures import skip_if_unavailable

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with skip_if_unavailable(), chromium() as browser:
        yield browser


@contextmanager
def served(path, model):
    with closing(SqliteBackend(str(path))) as backend:
        backend.store.create()
        with serving(path) as server:
            yield SimpleNamespace(services=Services(backend, lambda _: model), url=server.url)


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("console")
    with served(folder / "brain.db", model) as site:
        site.backoff = sample.fill(site.services, folder)
        yield site


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog) if dialog.type == "alert" else dialog.accept())
        # The browser logs each violation of the policy; and each 4xx or 5xx reply, which some tests ask for.
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page.faults = faults
        yield page
    assert faults == []


def titles(page):
    return page.locator("#hits > ol .hit strong")


def follow(scope, name):
    scope.get_by_role("link", name=name).first.click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def settle(page):
    expect(page.locator("h1:visible")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
