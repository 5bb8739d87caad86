"""Commands that write one entry: `add`, `update`, `delete` and `restore`."""

import sys
from pathlib import Path
from typing import Any

import click

from fleetbrain.cli.lazy import views
from fleetbrain.cli.session import Session, command, given, options
from fleetbrain.core import limits

field_options = options(
    click.option("--title", help="[default: the first heading or line]"),
    click.option(
        "--category", help="knowledge, project_doc, session_record, source_code, config_script, trading, media."
    ),
    click.option("--subcategory", help="Any label."),
    click.option("--tags", "--tag", multiple=True, help="Comma-separated."),
    click.option("--lifecycle", help="Any label."),
    click.option("--expires-at", metavar="TIME", help="When it leaves search: a time, or a span such as 30d."),
    click.option("--review-after", metavar="TIME", help="When it stops being found, until someone checks it."),
    click.option("--source-url", metavar="URL", help="Where it comes from."),
)


@click.command()
@click.argument("text", required=False)
@click.option("--file", type=click.Path(path_type=Path), help="Read this text, document or screenshot.")
@click.option("--url", help="Fetch this page or document.")
@field_options
@click.option("--library", help="A partition; the same text may be in several.")
@click.option("--source", help="How it was gathered. [default: manual]")
@click.option("--supersedes", metavar="ENTRY_ID", help="The entry that this corrects.")
@click.option("--answers", metavar="CLAIM", help="The claim id or question that this answers.")
@command
def add(session: Session, text: str | None, file: Path | None, url: str | None, **fields: Any) -> None:
    """Store one entry: TEXT, standard input (-), a file or a page.

    \b
      fleetbrain add 'Signing keys rotate every 90 days.' --tags ops,security
      git log -1 | fleetbrain add - --category session_record
    """
    if sum(each is not None for each in (text, file, url)) != 1:
        raise click.UsageError("give one of TEXT, - for standard input, --file and --url")
    if text is not None:
        fields["content"] = _text(text)
    else:
        fields |= {"path": file or url, "input_type": "file" if file else "url"}
    session.show(session.brain().ingest_fragment(**given(fields)), lambda it: views.ingested(it))


@click.command()
@click.argument("entry_id")
@click.option("--content", metavar="TEXT", help="The new text, or - for standard input.")
@click.option("--append", metavar="TEXT", help="Add this at the end.")
@click.option("--find", metavar="TEXT", help="Text that occurs once, to --replace.")
@click.option("--replace", metavar="TEXT", help="What --find becomes.")
@field_options
@click.option("--if-version", type=int, help="Fail if the entry is no longer at this version.")
@command
def update(session: Session, entry_id: str, content: str | None, **changes: Any) -> None:
    """Change an entry. An empty value clears a field."""
    entry = session.brain().update_entry(entry_id, **given({**changes, "content": content and _text(content)}))
    session.show(entry, lambda it: f"{it.entry_id} is at version {it.version}.")


@click.command()
@click.argument("entry_id")
@click.option("--purge", is_flag=True, help="Destroy its history too. This cannot be undone.")
@command
def delete(session: Session, entry_id: str, purge: bool) -> None:
    """Delete an entry; its history stays."""
    result = session.brain().delete_entry(entry_id, purge=purge)
    session.show(result, lambda it: f"{'Purged' if purge else 'Deleted'} {it.entry_id}.")


@click.command()
@click.argument("entry_id")
@click.option("--version", type=int, help="[default: the last that was not deleted]")
@command
def restore(session: Session, entry_id: str, **arguments: Any) -> None:
    """Bring back a deleted entry, or an earlier version."""
    entry = session.brain().restore_entry(entry_id, **given(arguments))
    session.show(entry, lambda it: f"{it.entry_id} is at version {it.version}.")


def _text(argument: str) -> str:
    if argument != "-":
        return argument
    from fleetbrain.readers.decoding import decode_text

    data = sys.stdin.buffer.read(2 * limits.TEXT_BYTES + 4)  # UTF-16 takes twice the room.
    if len(data) == 2 * limits.TEXT_BYTES + 4:
        limits.check_size("standard input", len(data), limits.TEXT_BYTES)
    return decode_text(data)
