"""Commands that read: `search`, `ask`, `get`, `list`, `history`, `stats`, `gaps` and `connections`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command, given, options
from fleetbrain.cli.sync import folder_brain

if TYPE_CHECKING:
    from fleetbrain.brain import Brain


def _pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    if bad := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{bad[0]!r} is not NAME=VALUE")
    return dict(value.split("=", 1) for value in values) or None


literal_option = click.option("--literal", is_flag=True, help="Read quotes and dashes as text, not as operators.")
limit_option = click.option("--limit", "-n", type=int, help="At most this many.")
filter_options = options(
    click.option("--category", help="Only this category."),
    click.option("--subcategory", help="Only this subcategory."),
    click.option("--tags", "--tag", multiple=True, help="Only entries with all of these, comma-separated."),
    click.option("--collection", help="Only this collection."),
    click.option("--path-prefix", help="Only paths that start with this."),
    click.option("--library", help="Only this library."),
    click.option("--source-ship", help="Only entries from this ship."),
    click.option("--agent-id", help="Only entries by this agent."),
    click.option("--touched-by", metavar="AGENT", help="Only entries that this agent wrote any version of."),
    click.option("--since", metavar="TIME", help="Created since a date, a time, or an age such as 7d."),
    click.option("--until", metavar="TIME", help="Created up to then."),
    click.option("--metadata", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Only this front matter."),
    click.option("--include-inactive", is_flag=True, help="Expired and superseded entries too."),
)


@click.command()
@click.argument("query", nargs=-1, required=True)
@limit_option
@click.option("--threshold", "-t", type=float, help="The lowest score to show, from 0 to 1. [default: 0.5]")
@click.option("--full", "-f", is_flag=True, help="Whole entries instead of excerpts.")
@click.option("--mode", type=click.Choice(["hybrid", "keyword", "semantic"]), help="[default: hybrid]")
@click.option("--max-tokens", type=int, help="Cut the results to about this many tokens.")
@click.option(
    "--in", "folder", type=click.Path(path_type=Path), help="Bring this folder up to date, and search only it."
)
@literal_option
@filter_options
@command
def search(session: Session, query: tuple[str, ...], folder: Path | None, **arguments: Any) -> None:
    """Search by meaning and keywords.

    A "quoted phrase" must occur, and -word must not. No hits means that nothing relevant is stored.

    \b
      fleetbrain search 'how do we rotate signing keys'
      fleetbrain search --in ~/notes '"blue flowerpot" -garden'
    """
    text, services = " ".join(query), None
    if folder:
        services, collection, _ = folder_brain(session, folder, embed=arguments["mode"] != "keyword")
        arguments["collection"] = arguments["collection"] or collection
    hits = session.brain(services).search_brain(text, **given(arguments))
    session.show(
        hits, lambda it: views.hits(it, text, full=arguments["full"]), document={"query": text, "results": hits}
    )


@click.command()
@click.argument("query", nargs=-1, required=True)
@limit_option
@click.option("--claim/--no-claim", default=True, help="Take the claim if the question is open. [default: claim]")
@literal_option
@filter_options
@command
def ask(session: Session, query: tuple[str, ...], claim: bool, **arguments: Any) -> None:
    """Get a verdict before researching a question.

    The verdict is found, weak, missing or claimed. Answer a claim with `fleetbrain add --answers`.
    """
    text = " ".join(query)
    session.show(
        session.brain().search_first(text, claim=claim, **given(arguments)), lambda it: views.verdict(it, text)
    )


@click.command()
@click.argument("entry_id", metavar="ENTRY_ID | COLLECTION ID")
@click.argument("name", metavar="", required=False)
@click.option("--version", type=int, help="An earlier version.")
@click.option("--offset", type=int, help="Start at this character.")
@click.option("--max-chars", type=int, help="At most this many characters.")
@command
def get(session: Session, entry_id: str, name: str | None, **arguments: Any) -> None:
    """Print one entry."""
    which = {"entry_id": entry_id} if name is None else {"collection": entry_id, "id": name}
    session.show(session.brain().get_entry(**given(arguments | which)), lambda it: views.entry(it))


@click.command("list")
@limit_option
@click.option("--offset", type=int, help="Skip this many.")
@filter_options
@command
def list_entries(session: Session, **arguments: Any) -> None:
    """List entries, newest first."""
    session.show(session.brain().get_recent(**given(arguments)), lambda it: views.hits(it))


@click.command()
@click.argument("entry_id")
@command
def history(session: Session, entry_id: str) -> None:
    """List an entry's versions, and who wrote each."""
    session.show(session.brain().get_history(entry_id), lambda it: views.table(map(dict, it), ""))


@click.command()
@command
def stats(session: Session) -> None:
    """Count what the brain holds."""
    session.show(session.brain().get_stats(), lambda it: views.stats(it))


@click.command()
@command
def whoami(session: Session) -> None:
    """Show who the brain takes you for, and your libraries."""
    session.show(
        session.brain().whoami(), lambda it: views.fields({**it.model_dump(), "libraries": it.libraries or "all"})
    )


@click.command()
@limit_option
@command
def gaps(session: Session, **arguments: Any) -> None:
    """List the questions that the brain could not answer."""
    session.show(session.brain().get_gaps(**given(arguments)), lambda it: views.gaps(it))


graph_options = options(
    click.argument("note", required=False),
    click.option("--depth", "-d", type=int, help="Also list the notes up to this many edges away."),
    click.option("--semantic-only", is_flag=True, help="Only edges by resemblance."),
    click.option("--explicit-only", is_flag=True, help="Only links."),
    click.option("--stats", is_flag=True, help="Count notes, edges and components."),
    click.option("--hubs", is_flag=True, help="The most connected notes."),
    click.option("--bridges", is_flag=True, help="The notes that most shortest paths cross."),
    click.option("--path-to", metavar="NOTE", help="The shortest way from NOTE to this note."),
    limit_option,
)


@click.command()
@graph_options
@click.option("--collection", help="Only this collection.")
@command
def connections(session: Session, **arguments: Any) -> None:
    """Show how notes connect.

    NOTE is an id, path, title, alias or part of a title. [L] marks a link, and [S] a note that is close in meaning.
    """
    show_connections(session, session.brain(), **arguments)


def show_connections(session: Session, brain: "Brain", note: str | None, path_to: str | None, **flags: Any) -> None:
    reports = [name for name in ("stats", "hubs", "bridges") if flags[name]]
    if len(reports) + (note is not None) != 1 or (path_to is not None and note is None):
        raise click.UsageError("give a NOTE, or one of --stats, --hubs and --bridges")
    if flags["semantic_only"] and flags["explicit_only"]:
        raise click.UsageError("--semantic-only and --explicit-only exclude each other")
    kind = "semantic" if flags["semantic_only"] else "explicit" if flags["explicit_only"] else "all"
    scope = given({"kind": kind, "collection": flags["collection"]})
    if note is None:
        report = brain.analyze_graph(**given({"report": reports[0], "limit": flags["limit"]}), **scope)
        session.show(report, lambda it: views.report(it))
    elif path_to is not None:
        session.show(brain.analyze_graph("path", start=note, end=path_to, **scope), lambda it: views.report(it))
    else:
        found = brain.get_connections(note, **given({"depth": flags["depth"]}), **scope)
        session.show(found, lambda it: views.connections(it))
