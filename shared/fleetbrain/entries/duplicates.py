"""Storing a text that is stored already: which entry that means, and what becomes of it."""

import time
from dataclasses import replace

from fleetbrain.core.entry import Entry
from fleetbrain.core.identity import canonical, digest
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.times import from_epoch, now, to_epoch
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.search.questions import question_key


def identities(ledger: Ledger, new: Entry) -> list[str]:
    """Those that the text may be stored under, in order. It takes the first whose entry is not `another_fact`."""
    question = question_key(new.questions[-1]) if _needs_its_question(new) else None
    if new.supersedes or question:
        particular = digest(new.identity, new.supersedes, question)
        return [particular] if ledger.find(particular).version else [new.identity, particular]
    present = ledger.find(new.identity)
    # A chain of corrections may have come back to this very text.
    latest = ledger.latest_correction(present) if present.superseded_by else None
    return [latest.identity if latest and not edited(latest, new) and latest.library == new.library else new.identity]


def another_fact(present: Entry, new: Entry) -> bool:
    """Whether the same words say something else this time: `30 days.` for another question, or a value that returns."""
    if not present.version or present.purged or present.entry_id == new.supersedes:
        return False
    if new.supersedes and present.supersedes == new.supersedes:
        return False  # The same correction, sent again.
    if new.supersedes and (present.deleted or present.superseded_by or edited(present, new)):
        return True
    if new.supersedes and not new.questions and is_terse(new.content, ""):
        return True
    if not _needs_its_question(new) or question_key(new.questions[-1]) in map(question_key, present.questions):
        return False
    return bool(present.questions) or present.deleted or edited(present, new)


def edited(present: Entry, new: Entry) -> bool:
    return canonical(present.content) != canonical(new.content)


def renewed(ledger: Ledger, present: Entry, new: Entry) -> Entry:
    """Whoever stores a text again vouches for it, so an expiry or a review that has passed starts again."""
    if present.superseded_by:
        return present
    entry = present
    if present.expires_at and not present.active:
        entry = replace(entry, expires_at=new.expires_at or one_span_on(ledger, present, "expires_at"))
    if present.stale:
        entry = replace(entry, review_after=new.review_after or one_span_on(ledger, present, "review_after"))
    return present if entry == present else replace(entry, updated_at=now())


def one_span_on(ledger: Ledger, entry: Entry, field: str) -> str | None:
    """As far from now as the time in this field was ahead when it was first set. None if it never was ahead."""
    for version in (*ledger.past(entry), entry):
        if (moment := getattr(version, field)) and (span := to_epoch(moment) - to_epoch(version.written_at)) > 0:
            return from_epoch(time.time() + span)
    return None


def why_unchanged(ledger: Ledger, entry: Entry, new: Entry) -> str | None:
    """For a text that an agent has stored again and that searches will not find: why, and what to do."""
    known = f"this text was stored before, as {entry.entry_id}"
    if entry.purged:
        return f"{known}, which has been deleted for good, so it is not active and nothing was stored; reword it"
    if entry.deleted:
        return (
            f"{known}, which has been deleted, so it is not active and nothing was stored; "
            f"if it is right, restore it with `fleetbrain restore {entry.entry_id}`, or reword it"
        )
    if entry.superseded_by:
        latest = (ledger.latest_correction(entry) or entry).entry_id
        return (
            f"{known}, which is superseded by {entry.superseded_by}, so it is not active; "
            f"read {latest}, and to restore this text, send it with supersedes={latest}"
        )
    if edited(entry, new):
        return (
            f"{known}, which has been edited since, so this text is not active; "
            "read it, and restore the text with update_entry if it is right"
        )
    return None


def _needs_its_question(entry: Entry) -> bool:
    return bool(entry.questions) and is_terse(entry.content, entry.questions[-1])
