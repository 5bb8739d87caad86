"""`check` and `reindex`: the index against the record. Both run while the brain serves."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from fleetbrain.core.documents import batched
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.ports import Embedder, Index, IndexMissing, Queue
from fleetbrain.core.succession import finish_succession
from fleetbrain.core.times import to_epoch
from fleetbrain.retrieval import chunking
from fleetbrain.service import drop_zone
from fleetbrain.service.home import USUAL_BACKLOG, Home

_CATCH_UP_ROUNDS = 5
_QUEUED_SECONDS = 2 * 3_600  # about how long a failing message is retried
_ENTRIES_IN_A_MESSAGE = 25
_STALLED_SECONDS = 90
_POLL_SECONDS = 0.5


@dataclass
class CheckReport:
    """The lists hold entry ids. `pending` counts what is only waiting its turn, which is no fault."""

    ok: bool = True
    entries: int = 0
    pending: int = 0
    missing: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    orphaned: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those of the drop zone that the entries do not agree with."""
    repaired: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        return self.missing + self.stale + self.orphaned

    def excuse(self, names: set[str]) -> None:
        for kind in (self.missing, self.stale, self.orphaned, self.files):
            kind[:] = [name for name in kind if name not in names]
        self.ok = not (self.faults or self.files)


@dataclass(frozen=True)
class ReindexReport:
    entries: int
    model: str


def check(home: Home, *, repair: bool = False) -> CheckReport:
    repaired = _repair(home) if repair else 0
    report = _look_at_cloud(home) if home.backend.cloud else compare(home, home.index)
    if home.backend.cloud and not report.ok:
        # An event may have been on its way to the queue, or a shard yet to refresh. A fault is still there now.
        first, report = report, _look_at_cloud(home)
        report.excuse({*report.faults, *report.files} - {*first.faults, *first.files})
    report.repaired = repaired
    if home.index.chunking() != chunking.VERSION:
        report.warnings.append("this release cuts text into chunks differently; `fleetbrain reindex` may improve hits")
    if home.model and home.model != home.model_name:
        report.warnings.append(
            f"the index holds vectors of {home.model_name}; `fleetbrain reindex` makes {home.model}'s"
        )
    return report


def reindex(home: Home, model: str | None = None) -> ReindexReport:
    """Build a new index beside the live one, catch up with what was written meanwhile, then switch."""
    entry_ids = list(home.ledger.ids())
    embedder = home.models(model or home.model or home.model_name)
    sample = embedder.embed_query("A model that cannot load must fail before anything is changed.")
    fresh = home.index.beside(embedder.name, len(sample))
    if queue := home.backend.queue:
        entry_ids = _build_by_queue(home, queue, fresh, embedder, entry_ids)
    for _ in range(_CATCH_UP_ROUNDS):
        home.converge(entry_ids, fresh, embedder)
        report = compare(home, fresh)
        if not (entry_ids := report.faults):
            break
    fresh.activate()
    if home.backend.cloud:  # What was written since that last look went to the old index.
        entry_ids = compare(home, home.index).faults
    home.converge(entry_ids + home.index.pending(), home.index, embedder)
    return ReindexReport(report.entries, embedder.name)


def compare(home: Home, index: Index, recorded: dict[str, int] | None = None) -> CheckReport:
    """What differs is looked at twice, so that a write that lands between the two readings is no fault."""
    if recorded is None:
        recorded = _read_record(home)[0]
    indexed = index.versions()
    report = CheckReport(entries=len(recorded), pending=len(index.pending()))
    if suspects := sorted(name for name in recorded.keys() | indexed.keys() if recorded.get(name) != indexed.get(name)):
        again = {entry.entry_id: entry.version for entry in home.ledger.get_many(suspects) if not entry.deleted}
        for name in suspects:
            if recorded.get(name) == again.get(name):
                kind = report.missing if name not in indexed else report.stale if name in recorded else report.orphaned
                kind.append(name)
    report.ok = not report.faults
    return report


def _repair(home: Home) -> int:
    """Returns how many files and entries it mended."""
    files = list(drop_zone.survey(home, _read_record(home)[1]).differing) if home.backend.cloud else []
    for name in files:
        drop_zone.Intake(home).file(drop_zone.Bookmark(name))
    try:
        faults = compare(home, home.index).faults
    except IndexMissing:
        return len(files) + reindex(home).entries
    finished = [changed for entry in home.ledger for changed in finish_succession(home.ledger, entry)]
    mended = list(dict.fromkeys(faults + finished))
    home.converge(mended + home.index.pending())
    return len(files) + len(mended)


def _read_record(home: Home) -> tuple[dict[str, int], set[tuple[str | None, str | None]]]:
    """In one pass: the version of each entry that is not deleted, and the collections and files that they come from."""
    versions, origins = {}, set()
    for entry in home.ledger:
        if not entry.deleted:
            versions[entry.entry_id] = entry.version
            origins.add((entry.collection, entry.origin))
    return versions, origins


def _look_at_cloud(home: Home) -> CheckReport:
    """The drop zone too. What the queue may still bring is pending: recent writes, and anything during a bulk load."""
    recorded, origins = _read_record(home)
    survey = drop_zone.survey(home, origins)
    backlog = queue.backlog() if (queue := home.backend.queue) else 0
    report = compare(home, home.index, recorded)
    report.files, report.warnings = sorted(survey.differing), survey.problems
    waiting: set[str] = set()
    if backlog > USUAL_BACKLOG:
        waiting = {*report.faults, *report.files}
    elif backlog:
        written = {entry.entry_id: entry.written_at for entry in home.ledger.get_many(report.faults)} | survey.differing
        waiting = {name for name, at in written.items() if not at or to_epoch(at) > time.time() - _QUEUED_SECONDS}
    report.pending += len(waiting)
    report.excuse(waiting)
    if backlog and not report.ok:
        report.warnings.append(f"{backlog} messages are still queued, and may mend some of this")
    return report


def _build_by_queue(home: Home, queue: Queue, fresh: Index, embedder: Embedder, entry_ids: Sequence[str]) -> list[str]:
    """Returns what the indexer left undone. Few messages are out at a time, so the fleet's writes do not wait."""
    for done, batch in enumerate(batched(entry_ids, _ENTRIES_IN_A_MESSAGE)):
        if not _drains(queue, USUAL_BACKLOG // 2):
            break
        queue.send([{"rebuild": batch}])
        home.progress("Queueing", done * _ENTRIES_IN_A_MESSAGE + len(batch), len(entry_ids))
    _drains(queue, 0)
    report = compare(home, fresh)
    if embedder.name != home.model_name and len(report.missing) == report.entries > 0:
        raise Unavailable(
            f"the indexer embedded nothing with {embedder.name}, so the live index stays; deploy that model with it"
        )
    return report.faults


def _drains(queue: Queue, down_to: int) -> bool:
    """Wait for the backlog to fall that far. False once it has stopped falling."""
    lowest, since = queue.backlog(), time.monotonic()
    while lowest > down_to and time.monotonic() < since + _STALLED_SECONDS:
        time.sleep(_POLL_SECONDS)
        if (backlog := queue.backlog()) < lowest:
            lowest, since = backlog, time.monotonic()
    return lowest <= down_to
