"""One OpenSearch and one LocalStack for a whole run, however many workers it has.

pytest's main process outlives every worker, so it owns them. A worker asks it for an address, over loopback, and the
first to ask waits while the service starts.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import urllib3

from tests.stack.install import ToolUnavailableError
from tests.stack.localstack import localstack
from tests.stack.loopback import Request, Response, serve
from tests.stack.opensearch import opensearch
from tests.stack.process import ServiceError

_STARTERS = {"opensearch": opensearch, "localstack": localstack}
_OWNER = "FLEETBRAIN_TEST_SERVICES"


@contextmanager
def owning_services() -> Iterator[None]:
    locks = {name: threading.Lock() for name in _STARTERS}
    outcomes: dict[str, Response] = {}

    def answer(request: Request) -> Response:
        name = request.path.removeprefix("/")
        with locks[name]:
            if name not in outcomes:
                outcomes[name] = start(name)
        return outcomes[name]

    def start(name: str) -> Response:
        try:
            return Response.of(started.enter_context(_STARTERS[name]()))
        except ToolUnavailableError as error:
            return Response.of(str(error), 404)
        except ServiceError as error:
            return Response.of(str(error), 500)

    with ExitStack() as started, serve(answer) as url:
        os.environ[_OWNER] = url
        yield


def address_of(name: str) -> str:
    """A service that is up already, on 127.0.0.1, spares each run half a minute."""
    if (running := os.environ.get(f"FLEETBRAIN_TEST_{name.upper()}", "")).startswith("http://127.0.0.1:"):
        return running
    reply = urllib3.request("GET", f"{os.environ[_OWNER]}/{name}", timeout=1800, retries=False)
    if reply.status != 200:
        raise (ToolUnavailableError if reply.status == 404 else ServiceError)(reply.json())
    return reply.json()
