"""`sync-directus`: mirrors the collections that a config names."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Unauthorized
from fleetbrain.services import Services
from fleetbrain.sync.directus.client import Directus, Item
from fleetbrain.sync.directus.config import load_config
from fleetbrain.sync.directus.records import directus_records
from fleetbrain.sync.engine import Source, Sync, SyncReport
from fleetbrain.sync.local import embed_synced


def sync_directus(
    services: Services, caller: Caller, path: Path, *, prune: bool, adopt: bool, embed: bool = True
) -> SyncReport:
    """A collection that fails loses nothing and stops no other. Its error is raised once they are done."""
    config = load_config(path)
    report, changed, failures = SyncReport(), list[str](), list[BrainError]()
    with closing(Directus(config)) as directus:
        for each in config.collections:
            source = Source(f"{config.url}/items/{each.name}", "directus", each.collection, insist=True)
            sync = Sync(services, caller, source, adopt=adopt, report=report)
            try:
                sync.take(directus_records(_counted(services, each.name, directus.items(each)), each))
                sync.prune(may_empty=prune)
                sync.finish()
            except BrainError as error:
                failures.append(error)
            changed += sync.changed
            if failures and isinstance(failures[-1], Unauthorized):  # The others would only say the same.
                break
    if embed:
        embed_synced(services, changed, report)
    if failures:
        raise type(failures[0])("; ".join(dict.fromkeys(map(str, failures))) + ". Nothing was removed from it")
    return report


def _counted(services: Services, name: str, items: Iterator[Item]) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        services.progress(f"Reading {name}", done, None)
        yield item
