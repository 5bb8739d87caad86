"""`get_entry` and `get_history`. They read the record alone: no model, no index."""

from fleetbrain import results
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.core.identity import record_identity
from fleetbrain.core.reply_size import fitting, room_beside
from fleetbrain.services import Services

UNFINISHED_PURGES = "purges/"

_VERSIONS = 1_500  # with the longest titles, still within the reply limit


def find_entry(
    services: Services, entry_id: str | None, collection: str | None, name: str | int | None, version: int | None
) -> Entry:
    if entry_id is not None and collection is None and name is None:
        entry = services.ledger.require(entry_id)
    elif entry_id is None and collection is not None and name is not None:
        entry = services.ledger.find(record_identity(collection, str(name)))
        if not entry.version:
            raise NotFound(f"collection {shown(collection)} has no entry {shown(name)}; search for it to get its id")
    else:
        raise Invalid("name the entry either by entry_id, or by collection and id")
    require_history(services, entry)
    if version is not None:
        if not (found := services.ledger.version(entry, version)):
            raise NotFound(f"entry {entry.entry_id} has no version {shown(version)}; get_history lists those it has")
        return found
    if entry.deleted:
        raise NotFound(f"entry {entry.entry_id} was deleted; name a version up to {entry.version - 1} to read its past")
    return entry


def whole(
    entry: Entry, offset: int = 0, max_chars: int | None = None, warnings: list[str] | None = None
) -> results.Entry:
    if offset > len(entry.content):
        raise Invalid(f"offset {shown(offset)} is past the end of the text, which has {len(entry.content)} characters")
    entities = entry.metadata.get("entities") or ""
    # A fragment's were found in its text, and are no front matter.
    metadata = {name: value for name, value in entry.metadata.items() if entry.collection or name != "entities"}
    frame = results.Entry(
        entry_id=entry.entry_id,
        title=entry.title,
        content="",
        category=entry.category,
        subcategory=entry.subcategory,
        tags=",".join(entry.tags),
        entities=",".join(map(str, entities)) if isinstance(entities, list) else str(entities),
        source=entry.source,
        source_ship=entry.source_ship,
        agent_id=entry.agent_id,
        ss_agent_id=entry.agent_id,
        created_at=entry.created_at,
        updated_at=entry.updated_at or entry.created_at,
        version=entry.version,
        library=entry.library,
        lifecycle=entry.lifecycle,
        expires_at=entry.expires_at,
        review_after=entry.review_after,
        source_url=entry.source_url,
        collection=entry.collection,
        id=entry.id,
        metadata=metadata or None,
        answers=list(entry.questions) or None,
        supersedes=entry.supersedes,
        superseded_by=entry.superseded_by,
        updated_by=entry.written_by,
        warnings=warnings or None,
    )
    text = fitting(entry.content[offset:][:max_chars], room_beside(frame.model_dump_json()))
    end = offset + len(text)
    return frame.model_copy(update={"content": text, "next_offset": end if end < len(entry.content) else None})


def history(services: Services, entry_id: str) -> list[results.Version]:
    entry = services.ledger.require(entry_id)
    require_history(services, entry)
    lines = [_version(each) for each in services.ledger.past(entry)]
    return [_version(entry), *reversed(lines)][:_VERSIONS]


def require_history(services: Services, entry: Entry) -> None:
    if entry.purged and services.store.get(UNFINISHED_PURGES + entry.entry_id):
        raise NotFound(f"entry {entry.entry_id} is deleted, but its purge did not finish; purge it again")
    if entry.purged:
        raise NotFound(f"entry {entry.entry_id} was purged; nothing of it remains")


def _version(entry: Entry) -> results.Version:
    return results.Version(
        version=entry.version,
        updated_at=entry.written_at,
        agent_id=entry.written_by,
        title=entry.title,
        deleted=entry.deleted,
    )
