"""Corrections. Superseding is two writes: the successor names its predecessor, then the predecessor is marked."""

from dataclasses import replace

from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Conflict, NotFound
from fleetbrain.core.ledger import Ledger


def require_editable(entry: Entry) -> None:
    if entry.deleted:
        raise NotFound(f"entry {entry.entry_id} was deleted; get_history lists the versions that remain")
    if entry.collection:
        raise Conflict(
            f"entry {entry.entry_id} is synced from {entry.origin or entry.id} in collection {entry.collection!r} "
            f"({entry.source}); change it there, and sync again"
        )


def check_succession(ledger: Ledger, successor: Entry, predecessor_id: str) -> None:
    """Refuse, before anything is written, a correction that could not be finished."""
    predecessor = ledger.require(predecessor_id)
    require_editable(predecessor)
    if predecessor.superseded_by not in (None, successor.entry_id):
        raise Conflict(f"{predecessor_id} is already superseded by {predecessor.superseded_by}; supersede that instead")
    if successor.supersedes not in (None, predecessor_id):
        raise Conflict(f"this text is {successor.entry_id}, which supersedes {successor.supersedes} already; reword it")
    if _descends_from(ledger, predecessor, successor.entry_id):
        raise Conflict(
            f"this text is {successor.entry_id}, so superseding {predecessor_id} would make a cycle; "
            "reword it, or delete the correction to bring the earlier entry back"
        )


def finish_succession(ledger: Ledger, entry: Entry) -> list[str]:
    """Make the predecessor agree with this entry, and return the ids that changed. Anyone may run it, at any time."""
    if not entry.supersedes or not ledger.get(entry.supersedes):
        return []
    writer, predecessor_id = Caller(entry.written_by, entry.source_ship), entry.supersedes

    def mark(predecessor: Entry) -> Entry:
        successor = ledger.require(entry.entry_id)
        if successor.deleted or successor.supersedes != predecessor_id:
            released = predecessor.superseded_by == entry.entry_id
            return replace(predecessor, superseded_by=None) if released else predecessor
        if predecessor.superseded_by or predecessor.deleted or _descends_from(ledger, predecessor, entry.entry_id):
            return predecessor
        return replace(predecessor, superseded_by=entry.entry_id)

    changed = []
    # Again after each write: the successor may have been deleted between our reading it and marking the predecessor.
    while (change := ledger.change(predecessor_id, writer, mark)).written:
        changed = [predecessor_id]
    if not entry.deleted and not change.after.deleted and change.after.superseded_by != entry.entry_id:
        # Another successor came first. This one stays, as an ordinary entry.
        lost = ledger.change(entry.entry_id, writer, lambda now: now if now.deleted else replace(now, supersedes=None))
        if lost.written:
            changed.append(entry.entry_id)
    return changed


def _descends_from(ledger: Ledger, entry: Entry | None, ancestor_id: str) -> bool:
    seen = set()
    while entry and not entry.deleted and entry.entry_id not in seen:
        if entry.entry_id == ancestor_id:
            return True
        seen.add(entry.entry_id)
        entry = ledger.get(entry.supersedes) if entry.supersedes else None
    return False
