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
    """Make the predecessors agree with this entry, and return the ids that changed. Anyone may run it, at any time."""
    changed, seen = list[str](), {entry.entry_id}
    while entry.supersedes and entry.supersedes not in seen and (predecessor := ledger.get(entry.supersedes)):
        changed += _mark_predecessor(ledger, entry, predecessor.entry_id)
        if not predecessor.deleted:
            break
        entry = predecessor  # A deleted link hands its own predecessor on to whatever follows it.
        seen.add(entry.entry_id)
    return changed


def _mark_predecessor(ledger: Ledger, entry: Entry, predecessor_id: str) -> list[str]:
    writer = Caller(entry.written_by, entry.source_ship)

    def mark(predecessor: Entry) -> Entry:
        successor = ledger.require(entry.entry_id)
        marked = ledger.get(predecessor.superseded_by) if predecessor.superseded_by else None
        if successor.supersedes != predecessor_id:
            return replace(predecessor, superseded_by=None) if marked == successor else predecessor
        if successor.deleted:
            if not (marked and marked.deleted and _follows(ledger, marked, successor.entry_id)):
                return predecessor
            heir = _first_standing(ledger, successor)
            return replace(predecessor, superseded_by=heir.entry_id if heir else None)
        if predecessor.deleted or _descends_from(ledger, predecessor, entry.entry_id):
            return predecessor
        if predecessor.superseded_by and not _follows(ledger, marked, entry.entry_id):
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


def _follows(ledger: Ledger, entry: Entry | None, ancestor_id: str) -> bool:
    """Whether it is the ancestor or one of its corrections, deleted or not."""
    seen = set()
    while entry and entry.entry_id not in seen:
        if entry.entry_id == ancestor_id:
            return True
        seen.add(entry.entry_id)
        entry = ledger.get(entry.supersedes) if entry.supersedes else None
    return False


def _first_standing(ledger: Ledger, entry: Entry | None) -> Entry | None:
    """The first of its corrections that has not been deleted."""
    seen = set()
    while entry and entry.deleted and entry.entry_id not in seen:
        seen.add(entry.entry_id)
        entry = ledger.get(entry.superseded_by) if entry.superseded_by else None
    return entry if entry and not entry.deleted else None
