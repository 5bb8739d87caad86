"""Reverts what one agent wrote, as new versions. What others have done since is reported, never overwritten."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.times import to_epoch
from fleetbrain.entries.succession import finish_succession


@dataclass(frozen=True)
class Reverted:
    entry_id: str
    title: str
    action: Literal["delete", "restore"]


@dataclass(frozen=True)
class Left:
    entry_id: str
    title: str
    reason: str


@dataclass
class UndoReport:
    dry_run: bool
    reverted: list[Reverted] = field(default_factory=list)
    conflicts: list[Left] = field(default_factory=list)
    votes: list[str] = field(default_factory=list)
    """The entries from which the agent's feedback is withdrawn."""
    warnings: list[str] = field(default_factory=list)


def touches(entry: Entry, ledger: Ledger, agent_id: str, since: float) -> bool:
    """Whether `undo` has anything to do or to say about it."""
    return _planned(ledger, entry, agent_id, since) is not None


def undo(
    ledger: Ledger, caller: Caller, agent_id: str, since: float, *, dry_run: bool, among: Iterable[Entry] | None = None
) -> UndoReport:
    """Safe to run again, also after an interruption: what is back as it was is passed over.

    `among` keeps it to some entries, and to their corrections and what they correct, which must go back together.
    """
    report = UndoReport(dry_run)
    plan: dict[str, tuple[Entry, Entry]] = {}
    for entry in ledger if among is None else _with_their_chains(ledger, among):
        target = _planned(ledger, entry, agent_id, since)
        if target and caller.access and not caller.access.writes(entry.library):
            target = "it is outside this key's libraries"
        if isinstance(target, str):
            report.conflicts.append(Left(entry.entry_id, entry.title, target))
        elif target:
            plan[entry.entry_id] = (entry, target)
    # Corrections go first. While one stands, the indexer would mark its predecessor again.
    for entry, target in sorted(plan.values(), key=lambda step: step[0].superseded_by is not None):
        if _successor_stays(ledger, entry, target, plan):
            reason = f"its correction {entry.superseded_by} has been changed by someone else, and stays"
            report.conflicts.append(Left(entry.entry_id, entry.title, reason))
        elif dry_run or _revert(ledger, caller, entry, target):
            report.reverted.append(Reverted(entry.entry_id, target.title, "delete" if target.deleted else "restore"))
        else:
            report.conflicts.append(Left(entry.entry_id, entry.title, "it was changed while this undo ran"))
    if not dry_run:
        for reverted in report.reverted:
            finish_succession(ledger, ledger.require(reverted.entry_id))
    return report


def _with_their_chains(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[Entry]:
    found, waiting = dict[str, Entry](), list(entries)
    while waiting:
        entry = waiting.pop(0)
        found[entry.entry_id] = entry
        linked = [name for name in (entry.supersedes, entry.superseded_by) if name and name not in found]
        waiting += ledger.get_many(linked)
    return found.values()


def _planned(ledger: Ledger, entry: Entry, agent_id: str, since: float) -> Entry | str | None:
    if entry.purged or to_epoch(entry.written_at) < since:
        return None
    return _target(entry, [*ledger.past(entry), entry], agent_id, since)


def _target(entry: Entry, versions: list[Entry], agent_id: str, since: float) -> Entry | str | None:
    """The state to go back to; or why not; or None if there is nothing to undo."""
    standing: list[Entry] = []
    for each in versions:  # What an earlier undo took back is no longer a change, and neither is that undo.
        if each.restores is None:
            standing.append(each)
        else:
            standing = [it for it in standing if it.version <= each.restores]
    own = (at for at, each in enumerate(standing) if each.written_by == agent_id and to_epoch(each.written_at) >= since)
    if (first := next(own, None)) is None:
        return None
    target = (
        replace(standing[first - 1], restores=standing[first - 1].version)
        if first
        else replace(entry, deleted=True, restores=0)
    )
    if _same(entry, target):
        return None
    if entry.collection:
        return f"it is synced from collection {entry.collection!r}; change it at its source"
    if others := sorted({each.written_by for each in standing[first:]} - {agent_id}):
        return f"{', '.join(others)} changed it since"
    return target


def _successor_stays(ledger: Ledger, entry: Entry, target: Entry, plan: dict[str, tuple[Entry, Entry]]) -> bool:
    if not entry.superseded_by or target.deleted or target.superseded_by == entry.superseded_by:
        return False
    successor = plan[entry.superseded_by][1] if entry.superseded_by in plan else ledger.get(entry.superseded_by)
    return bool(successor and not successor.deleted and successor.supersedes == entry.entry_id)


def _revert(ledger: Ledger, caller: Caller, entry: Entry, target: Entry) -> bool:
    def edit(present: Entry) -> Entry:
        # The indexer may have released a predecessor by now, in the name of whoever deleted its successor.
        unchanged = _same(replace(present, superseded_by=None), replace(entry, superseded_by=None))
        return (
            target
            if unchanged and present.superseded_by in (entry.superseded_by, None) and not _same(present, target)
            else present
        )

    return _same(ledger.change(entry.entry_id, caller, edit).after, target)


def _same(one: Entry, other: Entry) -> bool:
    """Whether two versions differ only in when and by whom they were written."""
    if one.deleted or other.deleted:
        return one.deleted == other.deleted
    stamps = ("version", "written_by", "written_at", "requests", "restores")
    return all(value == getattr(other, name) for name, value in vars(one).items() if name not in stamps)
