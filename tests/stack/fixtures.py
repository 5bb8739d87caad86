"""The services as pytest fixtures."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pytest
import urllib3

from tests.stack.install import ToolUnavailableError
from tests.stack.ministack import ministack
from tests.stack.serverless_proxy import ServerlessProxy
from tests.stack.shared import address_of, owning_services

_SLOW_FIXTURES = {"opensearch_url", "localstack_url", "ministack_url", "clients", "browser"}


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(owning_services())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames) or item.path.parent.name == "deployment":
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.parent.name != "deployment")  # The longest files first, so none ends alone.


@contextmanager
def skip_if_unavailable() -> Iterator[None]:
    """Skip when a tool cannot be installed, except in CI, where a skip would pass for success."""
    try:
        yield
    except ToolUnavailableError as error:
        if os.environ.get("CI", "").lower() == "true":
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def opensearch_url() -> str:
    with skip_if_unavailable():
        return address_of("opensearch")


@pytest.fixture(scope="session")
def localstack_url() -> str:
    with skip_if_unavailable():
        return address_of("localstack")


@pytest.fixture(scope="session")
def ministack_url() -> Iterator[str]:
    with skip_if_unavailable(), ministack() as url:
        yield url


@pytest.fixture
def serverless(opensearch_url: str) -> Iterator[ServerlessProxy]:
    """A fresh proxy. The indexes that the test wrote to are deleted after it."""
    with ServerlessProxy(opensearch_url) as proxy:
        yield proxy
    written = {request.path.split("/")[1] for request in proxy.requests if request.method in ("PUT", "POST")}
    for index in (name for name in written if name[:1].isalpha()):
        urllib3.request("DELETE", f"{opensearch_url}/{index}", timeout=30)
