"""Changing, deleting and restoring entries."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fleetbrain import results
from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Conflict, Forbidden, Invalid, NotFound, shown
from fleetbrain.core.limits import SLOW_CHARS
from fleetbrain.core.times import now
from fleetbrain.entries.ingest import question_of, with_entities
from fleetbrain.entries.normalize import Normalizer, outlined
from fleetbrain.entries.purge import purge as purge_entry
from fleetbrain.entries.read import require_history, whole
from fleetbrain.entries.retries import once
from fleetbrain.entries.succession import finish_succession, require_editable
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.search import claims
from fleetbrain.search.similar import neighbours
from fleetbrain.services import Services

_NOT_RESTORED = ("version", "updated_at", "written_by", "written_at", "requests", "restores", "supersedes")


def update(
    services: Services, caller: Caller, entry_id: str, if_version: int | None, changes: Mapping[str, Any]
) -> results.Entry:
    _check_combination(changes)
    normalize = Normalizer(services.settings)
    normalizers = {"category": normalize.category, "tags": normalize.tags, "expires_at": normalize.expires_at}
    normalizers |= {"review_after": normalize.review_after}
    normalizers |= dict.fromkeys(("subcategory", "lifecycle", "source_url"), normalize.label)
    fields: dict[str, Any] = {name: normalizers[name](value) for name, value in changes.items() if name in normalizers}

    if question := question_of(services, changes.get("answers"), normalize):
        fields["questions"] = (question,)
    elif "answers" in changes and not changes["answers"]:  # An unknown claim only warns: it clears nothing.
        fields["questions"] = ()

    caller, is_applied = once(services, caller, entry_id, "update", if_version, sorted(changes.items()))

    def edit(present: Entry) -> Entry:
        if is_applied(present):
            return present
        require_editable(present)
        if if_version not in (None, present.version):
            raise Conflict(f"entry {entry_id} is at version {present.version}, not {shown(if_version)}; read it again")
        content = _new_content(present.content, changes)
        content = present.content if content is None else normalize.content(content)
        # A title that was taken from the text follows the text, or it would go on stating the old fact.
        derived = present.title == normalize.title(None, present.content)
        title = normalize.title(changes.get("title"), content) if "title" in changes or derived else present.title
        edited = replace(present, title=title, content=content, **fields)
        if (title, content) != (present.title, present.content):
            edited = with_entities(edited)
        return present if edited == present else outlined(replace(edited, updated_at=now()))

    before, entry = services.ledger.change(entry_id, caller, edit)
    if question:
        claims.answer(services.store, question, entry, caller)
    if entry.questions and "content" in changes and "answers" not in changes:
        normalize.warn(
            f"it is still found as the answer to {shown(entry.questions[-1])}; if it is none now, clear answers"
        )
    if entry.content != before.content and (cleared := _cleared(changes, before, entry)):
        normalize.warn(
            f"a blank cleared {', '.join(cleared)}, which version {before.version} still has; omit a field to keep it"
        )
    vectorized, warnings = services.schedule.index_after_write([entry_id], slow=len(entry.content) > SLOW_CHARS)
    if entry.content != before.content and len(entry.content) <= FACT_CHARS:
        for other in neighbours(services, entry, entry.content, vectorized=vectorized).conflicts or ():
            warnings.append(f"{other.entry_id} seems to say otherwise: {shown(other.title)}")
    return whole(entry, warnings=normalize.warnings + warnings)


def delete(services: Services, caller: Caller, entry_id: str, *, purge: bool) -> results.Deleted:
    if purge and not caller.may("admin"):
        raise Forbidden(f"purge needs a key with scope admin, and this one has {caller.scope}; delete without purge")

    caller, is_applied = once(services, caller, entry_id, "delete", purge)

    def edit(present: Entry) -> Entry:
        if is_applied(present) and not purge:
            return present
        if not (present.deleted and purge):
            require_editable(present)
        return replace(present, deleted=True)

    if services.ledger.require(entry_id).deleted:
        _finish_succession(services, entry_id)  # An earlier delete may have died between its two writes.
    with services.store.batch():
        services.ledger.change(entry_id, caller, edit)
        touched = [entry_id, *_finish_succession(services, entry_id)]
    if purge:
        purge_entry(services, entry_id)
    services.schedule.index_after_write(touched)
    return results.Deleted(entry_id=entry_id, deleted=True)


def restore(services: Services, caller: Caller, entry_id: str, number: int | None) -> results.Entry:
    """Write an earlier version again, as a new one. By default it is the last that was not deleted."""
    ledger = services.ledger
    require_history(services, latest := ledger.require(entry_id))
    versions = [each for each in (*ledger.past(latest), latest) if not each.deleted and number in (None, each.version)]
    if not versions:
        raise NotFound(f"entry {entry_id} has no version {shown(number)} to restore; get_history lists those it has")
    require_editable(wanted := versions[-1])
    caller, is_applied = once(services, caller, entry_id, "restore", number)

    def edit(present: Entry) -> Entry:
        if present.purged or is_applied(present):
            return present
        # Its place among corrections is decided by the other entries, and does not go back with the text.
        successor = ledger.get(present.superseded_by) if present.superseded_by else None
        stamps = {name: getattr(present, name) for name in _NOT_RESTORED}
        restored = replace(
            wanted, **stamps, superseded_by=successor.entry_id if successor and not successor.deleted else None
        )
        return present if restored == present else replace(restored, updated_at=now())

    with services.store.batch():
        entry = ledger.change(entry_id, caller, edit).after
        touched = [entry_id, *_finish_succession(services, entry_id)]
    _, warnings = services.schedule.index_after_write(touched, slow=len(entry.content) > SLOW_CHARS)
    if entry.supersedes and not ledger.require(entry_id).supersedes:
        warnings.append(f"{entry.supersedes} has another correction by now; supersede one of the two")
    if not entry.active:
        cause = f"is superseded by {entry.superseded_by}" if entry.superseded_by else f"expired at {entry.expires_at}"
        warnings.append(f"it is not active, since it {cause}")
    return whole(ledger.require(entry_id), warnings=warnings)


def _finish_succession(services: Services, entry_id: str) -> list[str]:
    """In the whole brain, as the indexer does: a key without libraries may have linked it across libraries."""
    ledger = services.indexer.ledger
    return finish_succession(ledger, ledger.require(entry_id))


def _check_combination(changes: Mapping[str, Any]) -> None:
    if not changes or changes.get("append") == "":
        raise Invalid("there is nothing to change; give a field such as title, content or tags")
    if ("find" in changes) != ("replace" in changes) or changes.get("find") == "":
        raise Invalid("find and replace go together: the text that is there now, and what it becomes")
    if len(ways := [name for name in ("content", "append", "find") if name in changes]) > 1:
        raise Invalid(f"{' and '.join(ways)} both change the text; use one of them at a time")


def _cleared(changes: Mapping[str, Any], before: Entry, after: Entry) -> list[str]:
    """Beside an edit of the text, a blank is often only a caller's way to leave an argument out."""
    blank = {name: "questions" if name == "answers" else name for name, value in changes.items() if not value}
    return [name for name, field in blank.items() if getattr(before, field, None) != getattr(after, field, None)]


def _new_content(content: str, changes: Mapping[str, Any]) -> str | None:
    if addition := changes.get("append"):
        return content + ("" if content.endswith("\n") or addition[0].isspace() else "\n") + str(addition)
    if wanted := changes.get("find"):
        if (count := content.count(wanted)) != 1:
            advice = "include more of the text around it" if count else "read the entry, and copy the text exactly"
            raise Invalid(f"find {shown(wanted)} matches {count} times, and must match once; {advice}")
        return content.replace(wanted, changes["replace"])
    return changes.get("content")
