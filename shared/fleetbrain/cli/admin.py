"""Commands for whoever runs a brain: `export`, `import`, `check`, `reindex`, `undo` and `settings`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from fleetbrain import environment
from fleetbrain.admin.compare import CheckReport
from fleetbrain.admin.reindex import reindex as reindex_brain
from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.settings import Settings
from fleetbrain.core.times import parse_bound
from fleetbrain.entries.undo import UndoReport
from fleetbrain.wiring import is_remote


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--markdown", is_flag=True, help="Write a folder of notes that Obsidian opens, without history.")
@click.option("--salvage", is_flag=True, help="From a damaged file: write what can still be read, and name the rest.")
@command
def export(session: Session, file: Path, markdown: bool, salvage: bool) -> None:
    """Write the whole brain to FILE, with its history."""
    from fleetbrain.admin.export import export_brain
    from fleetbrain.admin.export_markdown import export_vault

    brain, lost = session.salvaged() if salvage else (session.destination(), [])
    resume_as = f"{session.target} {environment.key()}" if is_remote(session.target) else None
    count = export_vault(brain, file) if markdown else export_brain(brain, file, resume_as=resume_as)
    for name in lost:
        notify(f"lost {name}")
    rest = f" {len(lost)} could not be read." if lost else ""
    document = {"entries": count, "path": str(file)} | ({"lost": lost} if salvage else {})
    session.show(document, lambda _: f"Wrote {count} entries to {file}.{rest}")


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@command
def import_(session: Session, file: Path) -> None:
    """Read an export. Nothing already here is overwritten."""
    from fleetbrain.admin.import_ import import_brain

    report = import_brain(session.destination(), file)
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
    if report.damage:
        advice = (
            "The file is damaged. Restore a backup, or `fleetbrain export --salvage` it and import that into a new one."
        )
        return "\n".join([advice, *report.damage])
    state = (
        "The index agrees with the record" if report.ok else "The index differs; `fleetbrain check --repair` mends it"
    )
    counts = {"entries": report.entries, "waiting for vectors": report.pending, "repaired": report.repaired}
    lines = [
        f"{state}: {', '.join(f'{count} {name}' for name, count in counts.items() if count or name == 'entries')}."
    ]
    faults = {"missing": report.missing, "stale": report.stale, "orphaned": report.orphaned, "files": report.files}
    faults["purges unfinished"] = report.purges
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
    from fleetbrain.admin.operations import operator_of
    from fleetbrain.admin.undo import undo_writes

    operator = operator_of(session.destination(), session.caller)
    session.show(undo_writes(operator, agent, parse_bound(since, "--since"), dry_run=dry_run), _undone)


def _undone(report: UndoReport) -> str:
    lines = [f"{each.action:<8}{each.entry_id}  {each.title}" for each in report.reverted]
    lines += [f"{'leave':<8}{each.entry_id}  {each.title}: {each.reason}" for each in report.conflicts]
    lines += [f"{'unvote':<8}{entry_id}" for entry_id in report.votes]
    if not lines:
        return "This agent has no writes to revert since then; `fleetbrain stats` lists the agents."
    verb = "Would revert" if report.dry_run else "Reverted"
    return "\n".join(
        [*lines, f"{verb} {len(report.reverted) + len(report.votes)}; {len(report.conflicts)} left alone."]
    )


@click.command()
@click.option("--categories", metavar="NAMES", help="Categories beyond the built-in ones, comma-separated.")
@click.option("--mask-secrets/--no-mask-secrets", default=None, help="Mask keys and tokens in what agents store.")
@click.option("--record-gaps/--no-record-gaps", default=None, help="Count the questions that find nothing.")
@click.option(
    "--auto-classify/--no-auto-classify",
    default=None,
    help="Give a fragment without a category or tags those that its neighbours agree on.",
)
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
