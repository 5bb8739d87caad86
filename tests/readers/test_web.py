"""`add --url`."""

import pytest

from fleetbrain import Invalid, NotFound, TooLarge, Unavailable
from tests.helpers import agent, run_json, web_server

PAGES = {
    "/moved": (302, {"Location": "/page"}, ""),
    "/page": (
        200,
        {"Content-Type": "text/html; charset=windows-1251"},
        "<title>Чай</title><p>Brew it hot.".encode("cp1251"),
    ),
    "/absent": (404, {}, "<p>Not here"),
    "/broken": (500, {}, "<p>Oops"),
    "/huge": (200, {"Content-Length": 51 * 2**20}, ""),
    "/image": (200, {"Content-Type": "image/png"}, bytes(range(256))),
    "/loop": (302, {"Location": "/loop"}, ""),
}


@pytest.fixture
def site():
    with web_server(lambda request: PAGES[request.path]) as server:
        yield server.url


def test_a_page_is_stored_with_its_address(site):
    entry = run_json("get", run_json("add", "--url", f"{site}/moved")["entry_id"])
    assert (entry["title"], entry["content"], entry["source_url"]) == ("Чай", "Brew it hot.", f"{site}/moved")


@pytest.mark.parametrize(
    ("address", "error"),
    [
        ("/absent", NotFound),
        ("/broken", Unavailable),
        ("/huge", TooLarge),
        ("/image", Invalid),
        ("/loop", Invalid),
        ("file:///etc/hosts", Invalid),
    ],
)
def test_a_failed_fetch_stores_nothing(local, site, address, error):
    brain = agent(local, "ada")
    with pytest.raises(error, match=address):
        brain.ingest_fragment(path=site + address if address.startswith("/") else address, input_type="url")
    assert brain.get_recent() == []
