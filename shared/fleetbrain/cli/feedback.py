"""`feedback`, `review` and `usage`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, get_args

import click

from fleetbrain.cli.lazy import views
from fleetbrain.cli.read import limit_option
from fleetbrain.cli.session import Session, command, given
from fleetbrain.core.votes import Outcome

if TYPE_CHECKING:
    from fleetbrain import results


@click.command()
@click.argument("entry_id")
@click.argument("outcome", type=click.Choice(get_args(Outcome)))
@click.option("--query", help="The question that you asked. not_an_answer needs it.")
@click.option("--note", help="What was wrong, for whoever reviews it.")
@command
def feedback(session: Session, entry_id: str, outcome: Outcome, **arguments: Any) -> None:
    """Say whether an entry helped, or misled you."""
    session.show(session.brain().give_feedback(entry_id, outcome, **given(arguments)), _standing)


def _standing(result: results.Feedback) -> str:
    line = f"{result.entry_id}: confirmations {result.confirmations}, open reports {result.reports}."
    return f"{line} {result.next_step or ''}".strip()


@click.command()
@limit_option
@click.option("--accept-both", nargs=2, metavar="ID ID", help="Settle a conflict: these two entries are both true.")
@command
def review(session: Session, accept_both: tuple[str, str] | None, **arguments: Any) -> None:
    """List disputed, conflicting and stale entries.

    Settle one with `feedback ID helped`, `add --supersedes ID`, `update`, `delete` or --accept-both.
    """
    if accept_both:
        return session.show(
            session.brain().accept_both(*accept_both), lambda it: f"{it.entry_id} and {it.other_id} are both true."
        )
    items = session.brain().get_review(**given(arguments))
    session.show(items, lambda it: views.table(map(dict, it), "Nothing needs review."))


@click.command()
@click.option("--since", metavar="TIME", help="A date, or an age such as 7d. [default: 30d]")
@command
def usage(session: Session, **arguments: Any) -> None:
    """Count questions, verdicts and feedback. Each found is a web search saved."""
    result = session.brain().get_usage(**given(arguments))
    rows = [{"agent": name, **dict(counts)} for name, counts in result.agents.items()]
    total = {"agent": "(all)", **result.model_dump(exclude={"agents", "days"})}
    session.show(result, lambda _: views.table([*rows, total] if rows else [], "Nobody has asked in that time."))
