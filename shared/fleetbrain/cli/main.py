"""The `fleetbrain` command."""

import logging
from functools import partial

import click

from fleetbrain import __version__
from fleetbrain.cli import cloud, operating, reading, serving, syncing, terminal, writing


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(str(each.name), each.get_short_help_str(70)) for each in commands])


@click.group(cls=_Sections, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--brain", hidden=True)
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
    from click.shell_completion import get_completion_class

    if script := get_completion_class(shell):
        click.echo(script(cli, {}, "fleetbrain", "_FLEETBRAIN_COMPLETE").source())


_COMMANDS: dict[str, list[click.Command]] = {
    "Find": [
        reading.search,
        reading.ask,
        reading.get,
        reading.list_entries,
        reading.history,
        reading.connections,
        reading.gaps,
        reading.stats,
    ],
    "Store": [syncing.index, syncing.sync_directus, writing.add, writing.update, writing.delete],
    "Serve": [serving.serve, serving.mcp, operating.keys],
    "Operate": [
        operating.check,
        operating.reindex,
        operating.export,
        operating.import_,
        operating.undo,
        operating.settings,
        cloud.configure,
        completion,
    ],
}
for _section in _COMMANDS.values():
    for _command in _section:
        cli.add_command(_command)


def main() -> None:
    terminal.run(partial(invoke, cli, "fleetbrain"))


def invoke(program: click.Command, name: str) -> int:
    """Run a click program, with wrong usage reported in one line too."""
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    try:
        return int(program.main(prog_name=name, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else name
        advice = "put -- before text that starts with a dash, or " * isinstance(error, click.NoSuchOption)
        terminal.notify(f"error: {error.format_message().rstrip('.')}; {advice}see `{where} --help`")
    except click.Abort:
        raise KeyboardInterrupt from None
    return 2
