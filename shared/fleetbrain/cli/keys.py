"""`keys create`, `keys list`, `keys narrow` and `keys revoke`."""

from dataclasses import asdict
from typing import Any

import click

from fleetbrain.auth.keys import create_key, list_keys, narrow_key, revoke_key
from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.entry import SCOPES, Scope


@click.group()
def keys() -> None:
    """Create, list, narrow and revoke API keys."""


@keys.command("create")
@click.option("--agent", required=True, help="The author of this key's writes.")
@click.option("--ship", required=True, help="The machine or team that the agent runs on.")
@click.option("--scope", type=click.Choice(SCOPES), default="write", show_default=True, help="admin may also purge.")
@click.option(
    "--library", "libraries", metavar="NAME", multiple=True, help="Only this library; writes go to the first."
)
@click.option("--read-shared", is_flag=True, help="With --library: also read the entries that have none.")
@click.option("--expires", metavar="SPAN", help="When it stops working: a span such as 30d, or a time.")
@click.option("--rate", type=click.IntRange(min=1), metavar="N", help="At most this many calls a minute.")
@command
def create(session: Session, agent: str, ship: str, scope: Scope, **limits: Any) -> None:
    """Make a key, and show it once."""
    key, secret = create_key(session.services().store, agent, ship, scope, **limits)
    where = f" in {', '.join(key.libraries)}" if key.libraries else ""
    notify(f"Key {key.key_id} lets {key.agent_id} {scope}{where}. It is shown only this once.")
    session.show({**key.to_json(), "key": secret}, lambda _: secret)


@keys.command("list")
@command
def list_(session: Session) -> None:
    """List keys, without their secrets."""
    listed = list_keys(session.services().store)
    documents = [key.to_json() for key in listed]
    used = {name for document in documents for name in document}
    rows = [{name: value for name, value in asdict(key).items() if name in used} for key in listed]
    session.show(documents, lambda _: views.table(rows, "No keys."))


@keys.command()
@click.argument("key_id")
@click.option("--library", "libraries", metavar="NAME", multiple=True, help="Keep only this library.")
@click.option("--scope", type=click.Choice(SCOPES), help="A smaller scope.")
@click.option("--no-read-shared", "no_shared", is_flag=True, help="Stop reading the entries that have no library.")
@command
def narrow(session: Session, key_id: str, **changes: Any) -> None:
    """Take rights away from a key, at once."""
    if not any(changes.values()):
        raise click.UsageError("give --library, --scope or --no-read-shared")
    session.show(narrow_key(session.services().store, key_id, **changes).to_json(), lambda it: views.fields(it))


@keys.command()
@click.argument("key_id")
@command
def revoke(session: Session, key_id: str) -> None:
    """Stop a key from working, at once."""
    key = revoke_key(session.services().store, key_id)
    session.show(key.to_json(), lambda _: f"Revoked {key.key_id}, the key of {key.agent_id}.")
