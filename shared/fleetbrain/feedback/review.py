"""`get_review`: the entries that need a person."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from fleetbrain import results
from fleetbrain.core import limits, votes
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import BrainError
from fleetbrain.core.filters import Filters
from fleetbrain.core.times import now
from fleetbrain.core.votes import FOR_REVIEW, Standing
from fleetbrain.services import Services

_READ_AT_ONCE = 100
_SHOWN_NOTES = 5


def review(services: Services, limit: int) -> list[results.Review]:
    marks = [key.removeprefix(FOR_REVIEW) for key in services.store.keys(FOR_REVIEW)]
    disputed = _disputed(services, [each for each in marks if "+" not in each])
    conflicts = _conflicts(services, [each for each in marks if "+" in each])
    return list(itertools.islice(itertools.chain(disputed, conflicts, _stale(services)), limit))


def _disputed(services: Services, marks: list[str]) -> Iterator[results.Review]:
    for batch in batched(marks, _READ_AT_ONCE):
        for standing in votes.standings(services.store, services.ledger.get_many(batch)):
            if standing.entry.active and standing.reports:
                notes = [_described(vote) for vote in standing.reports[:_SHOWN_NOTES]]
                yield _item(standing.entry, "disputed", notes=notes)
            elif standing.entry.purged:
                _unmark(services, standing.entry.entry_id)


def _conflicts(services: Services, marks: list[str]) -> Iterator[results.Review]:
    for batch in batched(marks, _READ_AT_ONCE):
        entries = services.ledger.get_many(list({name for mark in batch for name in mark.split("+")}))
        standings = {each.entry.entry_id: each for each in votes.standings(services.store, entries)}
        for mark, document in zip(batch, services.store.get_many([FOR_REVIEW + each for each in batch]), strict=True):
            pair = [standings[name] for name in mark.split("+") if name in standings]
            if not document or len(pair) < 2:
                continue
            older, newer = sorted(pair, key=lambda each: each.entry.written_at)
            if any(
                not it.entry.active or document.body[it.entry.entry_id] != votes.text_digest(it.entry) for it in pair
            ):
                _unmark(services, mark)  # Should they conflict again, the next search for them says so.
            elif not _is_settled(older, newer):
                yield _item(newer.entry, "conflict", other_id=older.entry.entry_id)


def _is_settled(one: Standing, other: Standing) -> bool:
    """A report settles it too: that entry is then listed as disputed."""
    return bool(one.reports or other.reports) or one.is_true_beside(other.entry) or other.is_true_beside(one.entry)


def _stale(services: Services) -> Iterator[results.Review]:
    due = Filters(due_by=now()[:10])
    for offset in range(0, limits.WINDOW, _READ_AT_ONCE):
        entry_ids = services.index.browse(due, _READ_AT_ONCE, offset)
        for standing in votes.standings(services.store, services.index.load(entry_ids)):
            if standing.entry.active and standing.renewed.stale and not standing.reports:
                yield _item(standing.entry, "stale")
        if len(entry_ids) < _READ_AT_ONCE:
            return


def _described(report: votes.Vote) -> str:
    return report.note or f"{report.agent_id} reported it {report.outcome}"


def _item(entry: Entry, reason: str, **more: object) -> results.Review:
    return results.Review.model_validate(
        {"entry_id": entry.entry_id, "title": entry.title, "reason": reason, "notes": [], **more}
    )


def _unmark(services: Services, mark: str) -> None:
    with suppress(BrainError):  # A read-only file keeps it.
        services.store.delete(FOR_REVIEW + mark)
