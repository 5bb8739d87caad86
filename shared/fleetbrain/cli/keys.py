"""`keys create`, `keys list` and `keys revoke`."""

from dataclasses import asdict

import click

from fleetbrain.auth.keys import create_key, list_keys, revoke_key
from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.entry import SCOPES, Scope


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@click.option("--agent", required=True, help="The author of this key's writes.")
@click.option("--ship", required=True, help="The machine or team that the agent runs on.")
@click.option("--scope", type=click.Choice(SCOPES), default="write", show_default=True, help="admin may also purge.")
@command
def create(session: Session, agent: str, ship: str, scope: Scope) -> None:
    """Make a key, and show it once."""
    key, secret = create_key(session.services().store, agent, ship, scope)
    notify(f"Key {key.key_id} lets {key.agent_id} {scope}. It is shown only this once.")
    session.show({**asdict(key), "key": secret}, lambda _: secret)


@keys.command("list")
@command
def list_(session: Session) -> None:
    """List keys, without their secrets."""
    session.show(list_keys(session.services().store), lambda it: views.table(map(asdict, it), "No keys."))


@keys.command()
@click.argument("key_id")
@command
def revoke(session: Session, key_id: str) -> None:
    """Stop a key from working, at once."""
    session.show(
        revoke_key(session.services().store, key_id), lambda it: f"Revoked {it.key_id}, the key of {it.agent_id}."
    )
