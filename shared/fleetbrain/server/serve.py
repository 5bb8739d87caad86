"""`fleetbrain serve`: the routes on uvicorn."""

import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

import uvicorn

from fleetbrain.auth.gate import Gate, is_loopback
from fleetbrain.auth.keys import ever_had_keys
from fleetbrain.auth.sign_in import SignIn, is_local
from fleetbrain.core import limits
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Invalid
from fleetbrain.core.filters import Filters
from fleetbrain.search.search import search
from fleetbrain.server.lanes import Lanes
from fleetbrain.server.routes import create_app
from fleetbrain.server.stalls import ImpatientProtocol
from fleetbrain.services import Services


def listen(services: Services, host: str, port: int, public_url: str | None = None) -> socket.socket:
    services.store.create()
    public = host if not is_loopback(host) else public_url if public_url and not is_local(public_url) else None
    if public and not ever_had_keys(services.store):
        raise Invalid(f"serving on {public} needs a key, or anyone could write; make one with `fleetbrain keys create`")
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise Invalid(f"cannot listen on {host}:{port}: {error.strerror}; choose another --host or --port") from None


def serve_until_stopped(services: Services, keyless: Caller, listener: socket.socket, sign_in: SignIn) -> None:
    """Until SIGINT or SIGTERM, which let the requests under way finish."""
    # Connections inherit this. Without it, replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # A search lets go of the interpreter hundreds of times, and beside a long ingest would wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    services.schedule.start_background()
    warm_up = threading.Thread(target=_warm_up, args=[services], daemon=True)
    warm_up.start()
    gate = Gate(services.store, keyless if is_loopback(listener.getsockname()[0]) else None)
    config = uvicorn.Config(
        create_app(services, gate, sign_in=sign_in, lanes=Lanes(max(1, services.store.concurrency // 2))),
        http=ImpatientProtocol,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=limits.ANSWER_SECONDS + 1,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        warm_up.join(limits.ANSWER_SECONDS)  # Python aborts if it exits while a daemon thread is inside the model.


def _warm_up(services: Services) -> None:
    import_module("fleetbrain.server.mcp")  # Else the first MCP request would load it, and stall all others.
    with suppress(BrainError):  # The first real search will say what is wrong.
        search(services, "warm up", Filters(), 1)
