"""`connect` and `hook`."""

import os
import shutil
import sys
from pathlib import Path
from urllib.parse import urlsplit

import click

from fleetbrain import environment
from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.errors import Invalid
from fleetbrain.wiring import is_remote

_HOSTS = click.Choice(["claude-code", "codex", "cursor", "gemini"])
_AFTERWARDS = {
    "claude-code": "Start Claude Code anew.",
    "codex": "Start Codex anew, and trust the hook when it asks.",
    "cursor": "Start Cursor anew.",
    "gemini": "Start Gemini CLI anew.",
}


@click.command()
@click.argument("host", type=_HOSTS)
@click.option(
    "--project",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Write into this project. [default: your own settings]",
)
@click.option("--dry-run", is_flag=True, help="List the files that would change, and change none.")
@click.option("--remove", is_flag=True, help="Take it all out again.")
@command
def connect(session: Session, host: str, project: Path | None, dry_run: bool, remove: bool) -> None:
    """Give an agent's host the MCP server, the hooks and the skill.

    The key in $FLEETBRAIN_KEY is kept in a private file of yours, never in the host's settings or a project.
    """
    from fleetbrain.cli.hosts import settings

    named = session.named_target is not None or environment.names_target()
    target = (session.target if "://" in session.target else _absolute(session.target)) if named else None
    if target and is_remote(target) and "@" in urlsplit(target).netloc:
        raise Invalid("the address holds a login, which would be written down; put the key in FLEETBRAIN_KEY")
    # A project is shared with people whose copy of the program is elsewhere.
    program = "fleetbrain" if project else shutil.which("fleetbrain", path=os.path.dirname(sys.executable))
    replica = _absolute(session.replica) if session.replica and "://" in session.target and not project else None
    connection = settings.Connection(
        host, project, program or shutil.which("fleetbrain") or "fleetbrain", target, environment.key(), replica
    )
    connection = connection if named else settings.as_before(connection)
    changes = settings.plan(connection, remove=remove)
    if not dry_run:
        settings.apply(changes, project)
    if project and not remove and not shutil.which("fleetbrain"):
        notify("warning: a project's settings run `fleetbrain`, which is not on your PATH")
    listed = [
        {"path": str(path), "action": "delete" if content is None else "write"} for path, content in changes.items()
    ]
    lines = [f"{'would ' if dry_run else ''}{each['action']} {each['path']}" for each in listed] or [
        "Nothing to change."
    ]
    if not remove:
        lines.append(f"The brain is {connection.target or session.target}.")
    if changes and not (dry_run or remove):
        lines.append(_AFTERWARDS[host])
    session.show({"host": host, "dry_run": dry_run, "changes": listed}, lambda _: "\n".join(lines))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


@click.command()
@click.option("--host", type=_HOSTS, default="claude-code", show_default=True)
@click.option("--brain", metavar="TARGET", help="[default: $FLEETBRAIN_TARGET]")
@click.option("--replica", metavar="FILE", help="Answer from a local copy. [default: $FLEETBRAIN_REPLICA]")
@click.option("--connection", metavar="NAME", help="Use the key that `connect` has saved under this name.")
def hook(**options: str | None) -> None:
    """Answer one hook event on stdin: ask the brain before a web search."""
    from fleetbrain.cli.hosts.hook import run

    options["brain"] = options["brain"] or click.get_current_context().find_root().params.get("brain")
    run([f"--{name}={value}" for name, value in options.items() if value])
