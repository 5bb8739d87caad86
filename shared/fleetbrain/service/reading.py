"""The tools that read without searching. None of them loads the model, and `get_entry` never asks the index."""

from collections.abc import Mapping
from typing import Any

from fleetbrain import results
from fleetbrain.core import limits
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.core.filters import Filters
from fleetbrain.core.identity import record_identity
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.service.collections import all_collections
from fleetbrain.service.home import Home
from fleetbrain.service.replies import fitting, hit, room_beside

_DAYS = 366
_VERSIONS = 1_500  # with the longest titles, still within the reply limit


def find_entry(
    home: Home, entry_id: str | None, collection: str | None, name: str | int | None, version: int | None
) -> Entry:
    if entry_id is not None and collection is None and name is None:
        entry = home.ledger.require(entry_id)
    elif entry_id is None and collection is not None and name is not None:
        entry = home.ledger.find(record_identity(collection, str(name)))
        if not entry.version:
            raise NotFound(f"collection {shown(collection)} has no entry {shown(name)}; search for it to get its id")
    else:
        raise Invalid("name the entry either by entry_id, or by collection and id")
    _require_history(entry)
    if version is not None:
        if not (found := home.ledger.version(entry, version)):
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
        source_url=entry.source_url,
        collection=entry.collection,
        id=entry.id,
        metadata=entry.metadata or None,
        answers=list(entry.questions) or None,
        supersedes=entry.supersedes,
        superseded_by=entry.superseded_by,
        warnings=warnings or None,
    )
    text = fitting(entry.content[offset:][:max_chars], room_beside(frame.model_dump_json()))
    end = offset + len(text)
    return frame.model_copy(update={"content": text, "next_offset": end if end < len(entry.content) else None})


def history(home: Home, entry_id: str) -> list[results.Version]:
    entry = home.ledger.require(entry_id)
    _require_history(entry)
    lines = [_version(each) for each in home.ledger.past(entry)]
    return [_version(entry), *reversed(lines)][:_VERSIONS]


def browse(home: Home, given: Mapping[str, Any], limit: int, offset: int) -> list[results.Hit]:
    check_window(limit, offset)
    filters = parse_filters(home, given)
    entries = home.ledger.get_many(home.index.browse(filters, limit, offset))
    return [hit(entry, 1.0, excerpt(entry, {})) for entry in entries if filters.admits(entry)]


def stats(home: Home) -> results.Stats:
    counts = home.index.counts()
    return results.Stats(
        entries=counts.entries,
        chunks=counts.chunks,
        categories=counts.categories,
        collections=counts.collections,
        agents=counts.agents,
        days=dict(sorted(counts.days.items())[-_DAYS:]),
        last_synced={each.name: each.last_synced for each in all_collections(home.store) if each.last_synced},
        model=home.model_name,
    )


def parse_filters(home: Home, given: Mapping[str, Any]) -> Filters:
    # A mistyped category would look like "nothing is there", and send the agent to the web.
    if given.get("category"):
        home.backend.settings.check_category(given["category"])
    return Filters.parse(given)


def check_window(limit: int, offset: int) -> None:
    if offset + limit > limits.WINDOW:
        raise Invalid(f"offset + limit is {shown(offset + limit)}, over {limits.WINDOW:,}; page on with until instead")


def _require_history(entry: Entry) -> None:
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
