"""`sync-directus`: mirrors the collections that a config names."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unauthorized
from fleetbrain.core.ports import Progress
from fleetbrain.sync.collections import Source
from fleetbrain.sync.destination import Destination, begin, embed_synced
from fleetbrain.sync.directus.client import Directus, Item
from fleetbrain.sync.directus.config import load_config
from fleetbrain.sync.directus.records import directus_records
from fleetbrain.sync.reading import SyncReport


def sync_directus(
    destination: Destination,
    caller: Caller,
    path: Path,
    *,
    prune: bool,
    adopt: bool,
    embed: bool = True,
    library: str | None = None,
) -> SyncReport:
    """A collection that fails loses nothing and stops no other. Its error is raised once they are done."""
    config = load_config(path)
    report, changed, failures = SyncReport(), list[str](), list[BrainError]()
    with closing(Directus(config)) as directus:
        for each in config.collections:
            source = Source(
                f"{config.url}/items/{each.name}", "directus", each.collection, insist=True, library=library
            )
            sync = begin(destination, caller, source, adopt=adopt, report=report)
            try:
                sync.take(directus_records(_counted(destination.progress, each.name, directus.items(each)), each))
                sync.prune(may_empty=prune)
                sync.finish()
            except BrainError as error:
                failures.append(error)
            changed += sync.changed
            if failures and isinstance(failures[-1], Unauthorized):  # The others would only say the same.
                break
    if embed:
        embed_synced(destination, changed, report)
    if failures:
        raise type(failures[0])("; ".join(dict.fromkeys(map(str, failures))) + ". Nothing was removed from it")
    return report


def _counted(progress: Progress, name: str, items: Iterator[Item]) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        progress(f"Reading {name}", done, None)
        yield item
