"""The services as pytest fixtures. A conftest.py imports the ones that it needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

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
    with skip_if_unavailable(), opensearch() as url:
        yield url


@pytest.fixture(scope="session")
def localstack_url() -> Iterator[str]:
    with skip_if_unavailable(), localstack() as url:
        yield url


@pytest.fixture(scope="session")
def ministack_url() -> Iterator[str]:
    with skip_if_unavailable(), ministack() as url:
        yield url


@pytest.fixture
def serverless(opensearch_url: str) -> Iterator[ServerlessProxy]:
    """A fresh proxy. The indexes that appear during the test are deleted after it."""
    before = _indexes(opensearch_url)
    with ServerlessProxy(opensearch_url) as proxy:
        yield proxy
    for index in _indexes(opensearch_url) - before:
        urllib3.request("DELETE", f"{opensearch_url}/{index}", timeout=30)


def _indexes(url: str) -> set[str]:
    return set(urllib3.request("GET", f"{url}/_alias", timeout=30).json())
