"""What the indexer does with one message of the queue.

A message only says where to look. It may come twice, late or out of order, so what is there now decides.
Besides S3's events there are our own messages, which fan work out or carry it on:

    {"entries": [ID, ...]}      bring the live index up to these entries
    {"rebuild": [ID, ...]}      the same for the index that `reindex` is building
    {"files": [NAME, ...]}      bring the entries up to these files of the drop zone
    {"resume": BOOKMARK}        go on with a file that one invocation could not finish
    {"upkeep": true}            renew the snapshot, or bring OpenSearch up to the feed, if that is due
"""

import json
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote_plus

from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.core.drop_zone import SOURCES
from fleetbrain.core.errors import Invalid
from fleetbrain.core.formats import NEWEST_MESSAGE, known_fields
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.ledger import ENTRIES
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.ports import Body, Fillable
from fleetbrain.entries.succession import finish_succession
from fleetbrain.indexing.converge import embed_ahead
from fleetbrain.services import Services
from fleetbrain.sync.drop_zone import Bookmark, DropZoneSync

UPKEEP = json.dumps({"upkeep": True})

_RESERVE_SECONDS = 45
_CHARS_AT_ONCE = 60_000
"""About what an indexer embeds in a few seconds."""


def handle_message(services: Services, body: str, seconds_left: Callable[[], float]) -> list[str]:
    """Do what the message asks, or raise if it must be tried again. Returns a line for each file that was not read.

    Some work is always done, however little time is left, so a chain of continuations ends.
    """
    if not isinstance(cloud := services.backend, CloudBackend):
        raise Invalid("only a brain on s3:// has a queue; name it in FLEETBRAIN_TARGET")

    def must_stop() -> bool:
        return seconds_left() < _RESERVE_SECONDS

    problems: list[str] = []
    for task in _tasks(body):
        later: list[Body] = []
        match task:
            case {"entries": list(entry_ids)}:
                in_parallel(services.ledger.renumber_if_put_back, entry_ids)
                for entry in services.ledger.get_many(entry_ids):
                    finish_succession(services.ledger, entry)  # Its writes come back as events of their own.
                if left := _index(services, services.index, entry_ids, must_stop):
                    later = [{"entries": left}]
                elif not cloud.upkeep.after_write(must_stop):
                    later = [{"upkeep": True}]
            case {"upkeep": True}:
                later = [] if cloud.upkeep.on_schedule(must_stop) else [{"upkeep": True}]
            case {"rebuild": list(entry_ids)}:
                building = cloud.building()
                if building and (left := _index(services, building, entry_ids, must_stop)):
                    later = [{"rebuild": left}]
            case {"files": list(names)}:
                drop_zone = DropZoneSync(services, cloud.drop_zone, must_stop)
                later = drop_zone.files(names)
                problems += drop_zone.problems
            case {"resume": dict(bookmark)}:
                drop_zone = DropZoneSync(services, cloud.drop_zone, must_stop)
                later = drop_zone.file(Bookmark(**known_fields(Bookmark, bookmark)))
                problems += drop_zone.problems
            case _:
                raise Invalid("the message is neither an S3 event nor one of fleetbrain's; delete it from the queue")
        if later:
            if not (queue := cloud.queue):
                raise Invalid("the brain names no queue to carry this work on; run `fleetbrain configure --queue`")
            queue.send(later)
    return problems


def _tasks(body: str) -> Iterator[object]:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        message = None
    match message:
        case {"Event": "s3:TestEvent"}:
            return
        case {"format": int(version)} if version > NEWEST_MESSAGE:
            raise Invalid(
                f"the message has format {version}, and this release reads up to {NEWEST_MESSAGE}; deploy again"
            )
        case {"Records": list(records)}:
            yield from filter(None, map(_task_of_event, records))
        case _:
            yield message or {}


def _task_of_event(record: object) -> Body | None:
    match record:
        case {"s3": {"object": {"key": str(encoded)}}}:
            key = unquote_plus(encoded)
            if key.startswith(ENTRIES) and ENTRY_ID.fullmatch(entry_id := key.removeprefix(ENTRIES)):
                return {"entries": [entry_id]}
            return {"files": [key.removeprefix(SOURCES)]} if key.startswith(SOURCES) else None
    return {"unknown": record}


def _index(services: Services, index: Fillable, entry_ids: Sequence[str], must_stop: Callable[[], bool]) -> list[str]:
    """Returns the entries that there was no time for."""
    embedder = services.indexer.models(index.model() or services.indexer.model_name)
    entries = {entry.entry_id: entry for entry in services.ledger.get_many(entry_ids) if not entry.deleted}
    done, chars = 0, 0
    for at, entry_id in enumerate(entry_ids, 1):
        chars += (size := len(entries[entry_id].content) if entry_id in entries else 0)
        if size > _CHARS_AT_ONCE and not embed_ahead(services.store, embedder, entries[entry_id], must_stop):
            break
        if chars > _CHARS_AT_ONCE or at == len(entry_ids):
            services.indexer.converge(entry_ids[done:at], index, embedder)
            done, chars = at, 0
            if must_stop():
                break
    return list(entry_ids[done:])
