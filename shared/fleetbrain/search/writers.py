"""Who has changed which entries, for the filter `touched_by`. Only the history knows."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from fleetbrain.core.documents import batched
from fleetbrain.core.filters import Filters
from fleetbrain.core.parallel import in_parallel
from fleetbrain.core.times import to_epoch
from fleetbrain.services import Backend, Services

_READ_AT_ONCE = 200

_Writes = tuple[str, list[tuple[str, str]]]
"""When an entry was last written, and the agent and time of each of its versions."""
_known: WeakKeyDictionary[Backend, dict[str, _Writes]] = WeakKeyDictionary()


def with_edits(services: Services, filters: Filters) -> Filters:
    """A process reads each entry's history once, and again only after that entry has changed."""
    if not (writer := filters.writer):
        return filters
    # The whole brain's, since the cache serves every key. A view's index leaves out what its key may not read.
    ledger, index, known = services.indexer.ledger, services.indexer.index, _known.setdefault(services.backend, {})
    edited = set()
    for entry_ids in batched(ledger.ids_with_history(), _READ_AT_ONCE):
        entries = index.load(entry_ids)
        unread = [
            each for each in entries if known.get(each.entry_id, ("",))[0] != each.written_at and not each.deleted
        ]
        pasts = in_parallel(lambda entry: list(ledger.past(entry)), unread, ledger.store.concurrency)
        for entry, past in zip(unread, pasts, strict=True):
            known[entry.entry_id] = (entry.written_at, [(each.written_by, each.written_at) for each in (*past, entry)])
        for entry_id in entry_ids:
            _, writes = known.get(entry_id, ("", []))
            if any(agent == writer.agent_id and writer.since <= to_epoch(at) <= writer.until for agent, at in writes):
                edited.add(entry_id)
    return replace(filters, writer=replace(writer, edited=frozenset(edited)))
