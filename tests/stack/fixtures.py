"""The services as pytest fixtures. A conftest.py imports the ones that it needs."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import pytest
import urllib3

from tests.stack.install import ToolUnavailableError
from tests.stack.localstack import localstack
from tests.stack.ministack import ministack
from tests.stack.opensearch import opensearch
from tests.stack.serverless_proxy import ServerlessProxy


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
def opensearch_url() -> Iterator[str]:
    with skip_if_unavailable(), _running("FLEETBRAIN_TEST_OPENSEARCH") or opensearch() as url:
        yield url


@pytest.fixture(scope="session")
def localstack_url() -> Iterator[str]:
    with skip_if_unavailable(), _running("FLEETBRAIN_TEST_LOCALSTACK") or localstack() as url:
        yield url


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


def _running(variable: str) -> AbstractContextManager[str] | None:
    """A service that is up already, on 127.0.0.1, spares each run half a minute."""
    return nullcontext(url) if (url := os.environ.get(variable, "")).startswith("http://127.0.0.1:") else None
