"""Commands for whoever runs a brain: `export`, `import`, `check`, `reindex`, `undo` and `settings`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from fleetbrain.admin.compare import CheckReport
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.reindex import reindex as reindex_brain
from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.settings import Settings
from fleetbrain.core.times import parse_bound
from fleetbrain.entries.undo import UndoReport
from fleetbrain.entries.undo import undo as undo_writes


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--markdown", is_flag=True, help="Write a folder of notes that Obsidian opens, without history.")
@command
def export(session: Session, file: Path, markdown: bool) -> None:
    """Write the whole brain to FILE, with its history."""
    from fleetbrain.admin.export_markdown import export_vault

    count = (export_vault if markdown else export_brain)(session.services(), file)
    session.show({"entries": count, "path": str(file)}, lambda _: f"Wrote {count} entries to {file}.")


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@command
def import_(session: Session, file: Path) -> None:
    """Read an export. Nothing already here is overwritten."""
    from fleetbrain.admin.import_ import import_brain

    report = import_brain(session.services(), file)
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
    from fleetbrain.admin.check import check as check_brain

    report = check_brain(session.services(), repair=repair)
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
    session.show(reindex_brain(session.services(), model), lambda it: f"Indexed {it.entries} entries with {it.model}.")


@click.command()
@click.option("--agent", required=True, help="Whose writes to revert.")
@click.option("--since", required=True, metavar="TIME", help="A date, a time, or an age such as 2h.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@command
def undo(session: Session, agent: str, since: str, dry_run: bool) -> None:
    """Revert one agent's writes, as new versions.

    Entries that someone else has changed since are reported, and left alone.
    """
    services = session.services()
    report = undo_writes(services.ledger, session.caller, agent, parse_bound(since, "--since"), dry_run=dry_run)
    for warning in (
        () if dry_run else services.schedule.index_after_write([each.entry_id for each in report.reverted]).warnings
    ):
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
    store = session.services().store
    if changes["categories"] is not None:
        changes["categories"] = [name.strip() for name in changes["categories"].split(",") if name.strip()]
    stated = {name: value for name, value in changes.items() if value is not None}
    session.show(Settings.change(store, stated), lambda it: views.fields(asdict(it)))
