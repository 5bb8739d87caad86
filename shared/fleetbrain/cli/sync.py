"""Commands that mirror a source, and the private brain of a folder."""

from __future__ import annotations

import signal
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fleetbrain import environment
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.access import library_name
from fleetbrain.core.errors import BrainError
from fleetbrain.core.identity import digest
from fleetbrain.core.limits import LABEL_CHARS
from fleetbrain.readers.records import BINARY
from fleetbrain.sync.collections import all_collections

if TYPE_CHECKING:
    from fleetbrain.services import Services
    from fleetbrain.sync.reading import SyncReport

_LISTED_OF_A_KIND = 20


def _library(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given is not None and not 0 < len(library_name(given)) <= LABEL_CHARS:  # Blank would publish the notes.
        raise click.BadParameter(f"give a name of 1 to {LABEL_CHARS} characters")
    return given and library_name(given)


library_option = click.option(
    "--library", metavar="NAME", callback=_library, help="Put the entries into this library. [default: where they are]"
)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--collection", metavar="NAME", help="[default: the folder's name, or the file's without its extension]")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out what this .gitignore pattern matches.")
@click.option("--rows", is_flag=True, help="Read a CSV file as records: an entry for each row.")
@click.option("--watch", is_flag=True, help="Keep running, and follow changes.")
@click.option("--prune", is_flag=True, help="Remove records that a file no longer has; allow emptying a collection.")
@click.option("--adopt", is_flag=True, help="Take the collection over from the place that this source has moved from.")
@library_option
@command
def index(
    session: Session,
    paths: tuple[Path, ...],
    collection: str | None,
    exclude: tuple[str, ...],
    rows: bool,
    watch: bool,
    prune: bool,
    adopt: bool,
    library: str | None,
) -> None:
    """Index folders, files, JSONL records or CSV rows.

    A folder is mirrored: run it again to pick up edits and deletions, or to carry on after Ctrl-C. Hidden and
    .gitignored files, binaries and secrets are left out. The source is never written to.

    \b
      fleetbrain index ~/vault --exclude 'templates/'
      fleetbrain index tickets.jsonl --prune
      fleetbrain index faq.csv --rows
    """
    from fleetbrain.sync import local

    destination = session.destination()
    options = local.IndexOptions(
        collection, exclude, prune, adopt, library=library, machine=environment.machine(session.target), rows=rows
    )
    sources = [local.LocalSource(path, options) for path in paths]
    if len({source.source.collection for source in sources}) < len({source.path for source in sources}):
        raise click.UsageError("each PATH needs a collection of its own; index them one by one, with --collection")
    if not watch:
        return show_sync(session, local.index_sources(destination, session.caller, sources))

    def tell(outcome: SyncReport | BrainError) -> None:
        if isinstance(outcome, BrainError):
            notify(f"warning: {outcome}")
        elif not reported or outcome.added or outcome.updated or outcome.removed:
            outcome.skipped = [each for each in outcome.skipped if each not in reported]
            reported.extend([*outcome.skipped, {}])
            show_sync(session, outcome)

    reported: list[dict[str, str]] = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        local.watch(destination, session.caller, sources, tell)


@click.command("sync-directus")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--prune", is_flag=True, help="Allow emptying a collection.")
@click.option("--adopt", is_flag=True, help="Take the collections over from the address that Directus has moved from.")
@library_option
@command
def sync_directus(session: Session, config: Path, **options: Any) -> None:
    """Mirror the Directus collections that a JSON config names.

    \b
      {"url": "https://cms.example.org", "collections": ["articles"]}

    The token comes from $DIRECTUS_TOKEN, or from a .directus.env file beside the config.
    """
    from fleetbrain.sync.directus import mirror

    show_sync(session, mirror.sync_directus(session.destination(), session.caller, config, **options))


def show_sync(session: Session, report: SyncReport) -> None:
    session.progress_bar.close()
    _list_skipped(report)
    session.show(report, summary)


def summary(report: SyncReport) -> str:
    counts = f"{report.added} added, {report.updated} updated, {report.unchanged} unchanged, {report.removed} removed"
    return f"{counts}, {len(report.skipped)} skipped."


def folder_brain(
    session: Session, folder: Path, *, embed: bool, notes_only: bool = False
) -> tuple[Services, str | None, SyncReport]:
    """A brain with the folder up to date in it, and the collection to look in if the brain holds more than that.

    It is a private one unless `--brain` is given: a variable in the environment must never publish someone's notes.
    """
    from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources

    options = IndexOptions(excludes=["templates/"] if notes_only else [], notes_only=notes_only)
    source = LocalSource(folder, replace(options, prune=True))
    if session.named_target is None:
        environment.private_brains().mkdir(mode=0o700, parents=True, exist_ok=True)
        services = session.services(
            str(environment.private_brains() / f"{digest(source.source.location, str(notes_only))[:24]}.db")
        )
    else:
        services = session.services()
        services.store.create()
        options = replace(options, machine=environment.machine(session.target))
        here = replace(source.source, machine=options.machine)
        owned = (each.name for each in all_collections(services.store) if here.owns(each.source))
        source = LocalSource(folder, replace(options, collection=next(owned, source.source.collection)))
    report = index_sources(services, session.caller, [source], embed=embed)
    session.progress_bar.close()
    if report.added or report.updated:
        # Someone who searches a folder does not expect its pictures to be read.
        list_problems(replace(report, skipped=[each for each in report.skipped if each["reason"] != BINARY]))
    return services, None if session.named_target is None else source.source.collection, report


def list_problems(report: SyncReport) -> None:
    _list_skipped(report)
    for warning in report.warnings:
        notify(f"warning: {warning}")


def _list_skipped(report: SyncReport) -> None:
    seen: Counter[str] = Counter()
    for skipped in report.skipped:
        seen[skipped["reason"]] += 1
        if seen[skipped["reason"]] <= _LISTED_OF_A_KIND:
            notify(f"skipped {skipped['path']}: {skipped['reason']}")
    for reason, count in seen.items():
        if count > _LISTED_OF_A_KIND:
            notify(f"skipped {count - _LISTED_OF_A_KIND} more: {reason} (--json lists them all)")
