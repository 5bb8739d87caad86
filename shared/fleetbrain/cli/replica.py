"""`pull`: bring a replica up to date."""

import time
from typing import TYPE_CHECKING

import click

from fleetbrain.cli.session import Session, command
from fleetbrain.cli.terminal import notify
from fleetbrain.core.errors import RateLimited, Unavailable

if TYPE_CHECKING:
    from fleetbrain.replication.follower import PullReport

FOLLOW_SECONDS = 5


@click.command()
@click.option("--follow", is_flag=True, help=f"Go on, every {FOLLOW_SECONDS} s, until interrupted.")
@click.option("--discard-refused", is_flag=True, help="Drop the queued writes that the brain still refuses.")
@command
def pull(session: Session, follow: bool, discard_refused: bool) -> None:
    """Bring the replica up to date, and send what it has queued.

    \b
      fleetbrain pull --brain https://brain.example.org --replica ~/brain-replica.db
    """
    if not session.replica:
        raise click.UsageError("name the replica's file with --replica, or in FLEETBRAIN_REPLICA")
    brain, failure, first = session.brain(), None, True
    while first or follow:
        try:
            report = brain._pull(session.progress_bar, discard_refused=discard_refused)
        except (Unavailable, RateLimited) as error:
            if not follow:
                raise
            if failure != (failure := str(error)):
                notify(f"warning: {error}")
        else:
            if first or report.pulled or report.sent:
                session.show(report, _summary)
            failure = None
        first = False
        time.sleep(FOLLOW_SECONDS if follow else 0)


def _summary(report: "PullReport") -> str:
    lines = [f"Pulled {report.pulled:,} and sent {report.sent:,}; the replica has {report.entries:,} entries."]
    lines += (f"Refused ({each['reason']}):\n{each['content']}" for each in report.refused)
    return "\n".join(lines)
