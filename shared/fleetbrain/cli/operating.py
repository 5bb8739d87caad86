"""Commands for whoever runs a brain: `export`, `import`, `check`, `reindex`, `undo`, `settings` and `keys`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fleetbrain.cli.session import Session, command, views
from fleetbrain.cli.terminal import notify
from fleetbrain.core.entry import SCOPES, Scope

if TYPE_CHECKING:
    from fleetbrain.fleet.undo import UndoReport
    from fleetbrain.service.upkeep import CheckReport


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--markdown", is_flag=True, help="Write a folder of notes that Obsidian opens, without history.")
@command
def export(session: Session, file: Path, markdown: bool) -> None:
    """Write the whole brain to FILE, with its history."""
    from fleetbrain.service.transfer import export_brain
    from fleetbrain.service.vault_export import export_vault

    count = (export_vault if markdown else export_brain)(session.home(), file)
    session.show({"entries": count, "path": str(file)}, lambda _: f"Wrote {count} entries to {file}.")


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@command
def import_(session: Session, file: Path) -> None:
    """Read an export. Nothing already here is overwritten."""
    from fleetbrain.service.transfer import import_brain

    report = import_brain(session.home(), file)
    for skipped in report.skipped:
        notify(f"skipped {skipped['path']}: {skipped['reason']}")
    session.show(
        report,
        lambda it: f"{it.added} added, {it.updated} updated, {it.unchanged} unchanged, {len(it.skipped)} skipped.",
    )


@click.command()
@click.option("--repair", is_flag=True, help="Index again whatever differs.")
@command
def check(session: Session, repair: bool) -> None:
    """Compare the index with the record; exit 1 if they differ."""
    from fleetbrain.service import upkeep

    report = upkeep.check(session.home(), repair=repair)
    session.show(report, _checked)
    click.get_current_context().exit(not report.ok)


def _checked(report: CheckReport) -> str:
    state = (
        "The index agrees with the record" if report.ok else "The index differs; `fleetbrain check --repair` mends it"
    )
    counts = {"entries": report.entries, "waiting for vectors": report.pending, "repaired": report.repaired}
    lines = [
        f"{state}: {', '.join(f'{count} {name}' for name, count in counts.items() if count or name == 'entries')}."
    ]
    faults = {"missing": report.missing, "stale": report.stale, "orphaned": report.orphaned, "files": report.files}
    return "\n".join(lines + [f"{len(ids)} {name}: {' '.join(ids[:10])}" for name, ids in faults.items() if ids])


@click.command()
@click.option("--model", metavar="NAME", help="Switch to this fastembed model.")
@command
def reindex(session: Session, model: str | None) -> None:
    """Rebuild the index from the record, while it serves."""
    from fleetbrain.service import upkeep

    session.show(upkeep.reindex(session.home(), model), lambda it: f"Indexed {it.entries} entries with {it.model}.")


@click.command()
@click.option("--agent", required=True, help="Whose writes to revert.")
@click.option("--since", required=True, metavar="TIME", help="A date, a time, or an age such as 2h.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@command
def undo(session: Session, agent: str, since: str, dry_run: bool) -> None:
    """Revert one agent's writes, as new versions.

    Entries that someone else has changed since are reported, and left alone.
    """
    from fleetbrain.core.times import parse_bound
    from fleetbrain.fleet import undo as undoing

    home = session.home()
    report = undoing.undo(home.ledger, session.caller, agent, parse_bound(since, "--since"), dry_run=dry_run)
    for warning in () if dry_run else home.settle([each.entry_id for each in report.reverted])[1]:
        notify(f"warning: {warning}")
    session.show(report, _undone)


def _undone(report: UndoReport) -> str:
    lines = [f"{each.action:<8}{each.entry_id}  {each.title}" for each in report.reverted]
    lines += [f"{'leave':<8}{each.entry_id}  {each.title}: {each.reason}" for each in report.conflicts]
    if not lines:
        return "This agent has no writes to revert since then; `fleetbrain stats` lists the agents."
    verb = "Would revert" if report.dry_run else "Reverted"
    return "\n".join([*lines, f"{verb} {len(report.reverted)}; {len(report.conflicts)} left alone."])


@click.command()
@click.option("--categories", metavar="NAMES", help="Categories beyond the built-in ones, comma-separated.")
@click.option("--mask-secrets/--no-mask-secrets", default=None, help="Mask keys and tokens in what agents store.")
@click.option("--record-gaps/--no-record-gaps", default=None, help="Count the questions that find nothing.")
@click.option("--edge-cosine", type=click.FloatRange(0, 1), help="The least resemblance that makes a semantic edge.")
@click.option("--edges-per-note", type=click.IntRange(0, 50), help="The most semantic edges from one note.")
@command
def settings(session: Session, **changes: Any) -> None:
    """Show or change the brain's settings."""
    from fleetbrain.core.settings import Settings

    store = session.home().store
    if changes["categories"] is not None:
        changes["categories"] = [name.strip() for name in changes["categories"].split(",") if name.strip()]
    stated = {name: value for name, value in changes.items() if value is not None}
    session.show(Settings.change(store, stated), lambda it: views().fields(asdict(it)))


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
    from fleetbrain.fleet.keys import create_key

    key, secret = create_key(session.home().store, agent, ship, scope)
    notify(f"Key {key.key_id} lets {key.agent_id} {scope}. It is shown only this once.")
    session.show({**asdict(key), "key": secret}, lambda _: secret)


@keys.command("list")
@command
def list_(session: Session) -> None:
    """List keys, without their secrets."""
    from fleetbrain.fleet.keys import list_keys

    session.show(list_keys(session.home().store), lambda it: views().table(map(asdict, it), "No keys."))


@keys.command()
@click.argument("key_id")
@command
def revoke(session: Session, key_id: str) -> None:
    """Stop a key from working, at once."""
    from fleetbrain.fleet.keys import revoke_key

    session.show(revoke_key(session.home().store, key_id), lambda it: f"Revoked {it.key_id}, the key of {it.agent_id}.")
