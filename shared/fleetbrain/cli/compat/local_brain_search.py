"""`local-brain-search`, for scripts written against the tool of that name. The vault is `BRAIN_PATH`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from fleetbrain import environment
from fleetbrain.admin.reindex import reindex
from fleetbrain.cli import terminal
from fleetbrain.cli.lazy import views
from fleetbrain.cli.main import invoke
from fleetbrain.cli.read import graph_options, show_connections
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.sync import folder_brain, summary
from fleetbrain.core.errors import Invalid
from fleetbrain.graph.connections import activated

_ROUNDS = {"factual": 2, "conceptual": 5, "synthesis": 7, "temporal": 3}
_SEEDS = 10


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def cli() -> None:
    """Search the vault in $BRAIN_PATH. Every command brings its index up to date first."""


@cli.command()
@click.argument("query")
@click.option("--limit", "-n", type=click.IntRange(min=1), default=10, show_default=True, help="At most this many.")
@click.option("--threshold", "-t", type=float, default=0.5, show_default=True, help="The lowest similarity to show.")
@click.option("--full", "-f", is_flag=True, help="Whole notes instead of excerpts.")
@click.option(
    "--mode", "-m", type=click.Choice(["static", "spreading"]), default="static", help="spreading follows edges."
)
@click.option("--intent", "-i", type=click.Choice(list(_ROUNDS)), default="conceptual", help="How far to spread.")
@click.option("--explain", "-e", is_flag=True, help="Show the seeds and rounds.")
@click.option("--no-track", is_flag=True, expose_value=False, help="Accepted; use is never tracked.")
@command
def search(
    session: Session, query: str, limit: int, threshold: float, full: bool, mode: str, intent: str, explain: bool
) -> None:
    """Search by meaning and keywords."""
    vault = _vault()
    services, collection, _ = folder_brain(session, vault, embed=True, notes_only=True)
    wanted = min(limit, 100) if mode == "static" else _SEEDS
    hits = session.brain(services).search_brain(
        query, limit=wanted, threshold=threshold, full=full, collection=collection
    )
    metadata: dict[str, Any] = {"limit": limit, "threshold": threshold}
    rows: list[dict[str, Any]]
    if mode == "static":
        rows = [
            {
                "similarity": hit.score,
                "raw_similarity": hit.score,
                "title": hit.title,
                "heading": hit.heading or hit.title,
            }
            | {"note_id": hit.id, "content": hit.content}
            for hit in hits
        ]
    else:
        metadata |= {"intent": intent, "rounds": _ROUNDS[intent], "seeds": [hit.id for hit in hits]}
        notes = activated(services, {hit.entry_id: hit.score for hit in hits}, _ROUNDS[intent], collection)[:limit]
        rows = [{"note_id": note.note_id, "title": note.title, "activation": round(level, 4)} for note, level in notes]
    if explain:
        terminal.notify(", ".join(f"{name}: {value}" for name, value in metadata.items()))
    results = [{**row, "filepath": str(vault / row["note_id"])} for row in rows]
    session.show(
        rows,
        lambda it: views.hits(hits, query, full=full) if mode == "static" else views.table(it, "Nothing relevant."),
        document={"query": query, "mode": mode, "results": results, "metadata": metadata},
    )


@cli.command()
@graph_options
@command
def connections(session: Session, **arguments: Any) -> None:
    """Show a note's connections, or report on the graph."""
    services, collection, _ = folder_brain(session, _vault(), embed=not arguments["explicit_only"], notes_only=True)
    show_connections(session, session.brain(services), **arguments, collection=collection)


@cli.command()
@click.option("--force", is_flag=True, help="Embed everything again.")
@click.option("--max-embed-notes", type=click.IntRange(min=0), help="Stop after this many, and print how many remain.")
@command
def index(session: Session, force: bool, max_embed_notes: int | None) -> None:
    """Bring the index up to date."""
    services, _, report = folder_brain(session, _vault(), embed=False, notes_only=True)
    if force:
        reindex(services)
    services.indexer.converge(services.index.pending()[:max_embed_notes])
    remaining = len(services.index.pending())
    document = {**vars(report), "remaining": remaining}
    session.show(document, lambda _: f"{summary(report)}\nremaining={remaining}")


def _vault() -> Path:
    if not (path := environment.vault()):
        raise Invalid("BRAIN_PATH is not set; set it to the folder of your vault")
    return path


def main() -> None:
    terminal.run(partial(invoke, cli, "local-brain-search"))
