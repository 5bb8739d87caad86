"""The `fleetbrain` command."""

import logging
from functools import partial

import click
from click.shell_completion import get_completion_class

from fleetbrain import __version__
from fleetbrain.cli import admin, cloud, connect, feedback, keys, read, replica, serve, sync, terminal, write


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(str(each.name), each.get_short_help_str(70)) for each in commands])


@click.group(cls=_Sections, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--brain", hidden=True)
@click.option("--replica", hidden=True)
@click.option("--json", "-j", "as_json", is_flag=True, hidden=True)
@click.version_option(__version__, prog_name="fleetbrain")
def cli(**_: object) -> None:
    """One shared memory for a fleet of AI agents.

    \b
      fleetbrain index ~/notes
      fleetbrain search 'how do we rotate signing keys'

    Every command takes --json, and --brain TARGET: a file, an http(s):// address or s3://BUCKET. Without it the
    target is $FLEETBRAIN_TARGET, or a file in your data folder.
    """


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script for shell completion.

    \b
      eval "$(fleetbrain completion bash)"
    """
    if script := get_completion_class(shell):
        click.echo(script(cli, {}, "fleetbrain", "_FLEETBRAIN_COMPLETE").source())


_COMMANDS: dict[str, list[click.Command]] = {
    "Find": [
        read.search,
        read.ask,
        read.get,
        read.list_entries,
        read.history,
        read.connections,
        read.gaps,
        read.stats,
    ],
    "Store": [sync.index, sync.sync_directus, write.add, write.update, write.delete, write.restore],
    "Improve": [feedback.feedback, feedback.review, feedback.usage],
    "Serve": [connect.connect, connect.hook, serve.serve, serve.mcp, replica.pull, keys.keys, read.whoami],
    "Operate": [
        admin.check,
        admin.reindex,
        admin.export,
        admin.import_,
        admin.undo,
        admin.settings,
        cloud.configure,
        completion,
    ],
}
for _section in _COMMANDS.values():
    for _command in _section:
        cli.add_command(_command)


def main() -> None:
    terminal.run(partial(invoke, cli, "fleetbrain"))


def invoke(program: click.Command, name: str, words: list[str] | None = None) -> int:
    """Run a click program, with wrong usage reported in one line too."""
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    try:
        return int(program.main(words, prog_name=name, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else name
        advice = "put -- before text that starts with a dash, or " if isinstance(error, click.NoSuchOption) else ""
        terminal.notify(f"error: {error.format_message().rstrip('.')}; {advice}see `{where} --help`")
    except click.Abort:
        raise KeyboardInterrupt from None
    return 2
