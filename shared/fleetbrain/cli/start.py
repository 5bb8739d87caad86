"""Where the `fleetbrain` command starts. A hook runs before every web search, so it does without the rest."""

import gc
import sys


def main() -> None:
    gc.set_threshold(
        50_000
    )  # At the default of 700, a sixth of the start goes into looking for garbage in new modules.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from fleetbrain.cli.hosts.hook import run

        run(sys.argv[2:])
    else:
        from fleetbrain.cli import main as commands

        commands.main()
