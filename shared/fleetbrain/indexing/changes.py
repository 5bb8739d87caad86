"""What a follower does not have yet, a page at a time. A new follower notes the feed's head, scans, and replays."""

from dataclasses import asdict, dataclass, field, replace
from itertools import islice

from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid
from fleetbrain.core.feed import Feed, Position
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.ports import Body, Chunk
from fleetbrain.indexing.indexer import Indexer

PAGE_ENTRIES = 200

_SCANNED_AT_ONCE = 1_000


@dataclass(frozen=True)
class Cursor:
    generation: str
    position: Position
    scanned: str | None = None
    """The last entry id that the first scan has reached. None once that scan is over."""
    todo: list[str] = field(default_factory=list)
    """Entries that were named up to here, and have yet to be read."""

    @classmethod
    def of(cls, body: object) -> "Cursor":
        match body:
            case {
                "generation": str(name),
                "position": dict(position),
                "scanned": str() | None as scanned,
                "todo": list(todo),
            }:
                if all(isinstance(each, str) and ENTRY_ID.fullmatch(each) for each in todo):
                    return cls(name, position, scanned, todo)
        raise Invalid("this is no cursor of a feed; send the one from the last page, or none to start afresh")

    def to_json(self) -> Body:
        return asdict(self)


@dataclass(frozen=True)
class Page:
    entries: list[tuple[Entry, list[Chunk]]]
    """Each in its present state. One that is deleted has no text."""
    cursor: Cursor
    model: str
    more: bool
    restart: bool
    """The follower must first drop all that it has."""

    def without_last(self, count: int) -> "Page":
        """The entries that are cut off come with the next page."""
        kept, cut = self.entries[: len(self.entries) - count], self.entries[len(self.entries) - count :]
        todo = [*(entry.entry_id for entry, _ in cut), *self.cursor.todo]
        return replace(self, entries=kept, cursor=replace(self.cursor, todo=todo), more=self.more or bool(cut))


def next_page(feed: Feed, indexer: Indexer, cursor: Cursor | None, most: int = PAGE_ENTRIES) -> Page:
    step = cursor and feed.after(cursor.position)
    model = indexer.model_name  # Before the generation: in the cloud, this is what reads both.
    restart = not (cursor and step and cursor.generation == feed.generation())
    if restart or not (cursor and step):
        cursor, step = Cursor(feed.generation(), feed.head(), scanned=""), None
    more = cursor.scanned is not None or bool(cursor.todo)
    if cursor.scanned is not None and not cursor.todo:
        todo = list(islice(indexer.ledger.ids(after=cursor.scanned), _SCANNED_AT_ONCE))
        cursor = replace(cursor, todo=todo, scanned=todo[-1] if len(todo) == _SCANNED_AT_ONCE else None)
    elif step and not cursor.todo:
        cursor, more = replace(cursor, position=step.position, todo=list(dict.fromkeys(step.entry_ids))), step.more
    stored = {entry.entry_id: entry for entry in indexer.ledger.get_many(cursor.todo[:most])}
    entries = [_as_followed(stored.get(name), name) for name in cursor.todo[:most]]
    chunks = feed.chunks(entries, indexer.embedder)
    cursor = replace(cursor, todo=cursor.todo[most:])
    return Page(list(zip(entries, chunks, strict=True)), cursor, model, more or bool(cursor.todo), restart)


def _as_followed(entry: Entry | None, entry_id: str) -> Entry:
    if entry and not entry.deleted:
        return entry
    if entry:
        return Entry(
            entry_id=entry_id, identity=entry.identity, version=entry.version, deleted=True, purged=entry.purged
        )
    return Entry(entry_id=entry_id, identity="", deleted=True)
