"""Where a sync goes: into a brain that this process reaches directly, or to a server."""

from collections.abc import Sequence

from fleetbrain.core.entry import Caller
from fleetbrain.core.ports import Operator
from fleetbrain.services import Services
from fleetbrain.sync.collections import Source
from fleetbrain.sync.engine import Sync
from fleetbrain.sync.reading import SourceReading, SyncReport
from fleetbrain.sync.sending import RemoteSync

Destination = Services | Operator


def begin(
    destination: Destination, caller: Caller, source: Source, *, adopt: bool, report: SyncReport
) -> SourceReading:
    if isinstance(destination, Services):
        return Sync(destination, caller, source, adopt=adopt, report=report)
    return RemoteSync(destination, source, adopt=adopt, report=report)


def embed_synced(destination: Destination, changed: Sequence[str], report: SyncReport) -> None:
    """With whatever an interrupted run left pending. A server sees to that itself."""
    if isinstance(destination, Services):
        entry_ids = list(dict.fromkeys([*destination.index.pending(), *changed]))
        report.warnings += destination.schedule.index_after_write(entry_ids, slow=True).warnings
