"""Commands that keep running: `serve` and `mcp`."""

import signal
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace

import click

from fleetbrain import environment
from fleetbrain.auth.sign_in import CLIENT_HOSTS, SignIn, checked_address
from fleetbrain.cli.hosts.connections import saved_key
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.ports import silent
from fleetbrain.wiring import is_remote


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one.")
@click.option("--public-url", metavar="URL", help="The https:// address that OAuth clients use. [default: its own]")
@click.option(
    "--client-host",
    "client_hosts",
    metavar="HOST",
    multiple=True,
    help="Trust OAuth client metadata from this host. [default: claude.ai, chatgpt.com]",
)
@command
def serve(session: Session, host: str, port: int, public_url: str | None, client_hosts: tuple[str, ...]) -> None:
    """Serve HTTP, MCP and the console.

    No key is needed while the server is on loopback and the brain has never had one.
    """
    from fleetbrain.server.serve import listen, serve_until_stopped

    sign_in = SignIn(public_url and checked_address(public_url), tuple(map(str.lower, client_hosts)) or CLIENT_HOSTS)
    services = session.services()
    services.progress = silent
    listener = listen(services, host, port, sign_in.public_url)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    notify(f"Serving {session.target} at {url} (MCP at {url}/mcp)")
    if session.as_json:
        session.show({"url": url}, str)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn passes the signal on once it has drained.
    with suppress(KeyboardInterrupt):
        serve_until_stopped(services, session.caller, listener, sign_in)


@click.command()
@click.option("--connection", metavar="NAME", help="Use the key that `connect` has saved under this name.")
@command
def mcp(session: Session, connection: str | None) -> None:
    """Serve MCP on standard input and output.

    \b
      claude mcp add fleetbrain -- fleetbrain mcp
    """
    from fleetbrain.server.mcp import serve_stdio

    session.key = saved_key(connection, session.target)
    session.caller = replace(session.caller, client=environment.this_process())
    with_replica = session.named_replica or (session.replica and "://" in session.target)
    services = None if is_remote(session.target) or with_replica else session.services()
    if services:
        services.progress = silent
        services.store.create()
    with redirect_stdout(sys.__stdout__), suppress(KeyboardInterrupt):  # The transport takes the real one for itself.
        serve_stdio(
            session.brain(services), session.caller, on_start=services.schedule.start_background if services else None
        )
