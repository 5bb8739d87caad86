"""`check`: the index and the drop zone against the record. It runs while the brain serves."""

import time

from fleetbrain.admin.compare import CheckReport, compare, read_record
from fleetbrain.admin.reindex import reindex
from fleetbrain.core.ports import IndexMissing
from fleetbrain.core.times import to_epoch
from fleetbrain.entries.purge import purge, unfinished_purges
from fleetbrain.entries.succession import finish_succession
from fleetbrain.indexing import chunking
from fleetbrain.indexing.schedule import USUAL_BACKLOG
from fleetbrain.services import Services
from fleetbrain.sync import drop_zone

_QUEUED_SECONDS = 2 * 3_600  # about how long a failing message is retried


def check(services: Services, *, repair: bool = False) -> CheckReport:
    if damage := services.store.damage():
        return CheckReport(ok=False, damage=damage)
    repaired = _repair(services) if repair else 0
    report = _look(services)
    if not report.ok:
        # An event may have been on its way to the queue, or a shard yet to refresh. A fault is still there now.
        first, report = report, _look(services)
        report.excuse({*report.faults, *report.files} - {*first.faults, *first.files})
    report.repaired = repaired
    if services.index.chunking() != chunking.VERSION:
        report.warnings.append("this release cuts text into chunks differently; `fleetbrain reindex` may improve hits")
    indexed, required = services.indexer.model_name, services.indexer.required_model
    if required and required != indexed:
        report.warnings.append(f"the index holds vectors of {indexed}; `fleetbrain reindex` makes {required}'s")
    return report


def _repair(services: Services) -> int:
    """Returns how many files and entries it mended."""
    for entry_id in (purges := unfinished_purges(services)):
        purge(services, entry_id)
    survey = drop_zone.survey(services, read_record(services)[1])
    drop_zone.repair(services, files := [*survey.differing, *survey.outdated])
    try:
        faults = compare(services, services.index).faults
    except IndexMissing:
        return len(files) + reindex(services).entries
    finished = [changed for entry in services.ledger for changed in finish_succession(services.ledger, entry)]
    mended = list(dict.fromkeys(faults + finished))
    services.indexer.converge(mended + services.index.pending())
    return len(files) + len(mended) + len(purges)


def _look(services: Services) -> CheckReport:
    """What a queue may still bring is pending: recent writes, and anything during a bulk load."""
    recorded, origins = read_record(services)
    survey = drop_zone.survey(services, origins)
    backlog = services.schedule.backlog()
    report = compare(services, services.index, recorded)
    report.files, report.warnings = sorted(survey.differing), survey.problems
    report.purges = unfinished_purges(services)
    waiting: set[str] = set()
    if backlog > USUAL_BACKLOG:
        waiting = {*report.faults, *report.files}
    elif backlog:
        written = {
            entry.entry_id: entry.written_at for entry in services.ledger.get_many(report.faults)
        } | survey.differing
        waiting = {name for name, at in written.items() if not at or to_epoch(at) > time.time() - _QUEUED_SECONDS}
    report.pending += len(waiting)
    report.excuse(waiting)
    if backlog and not report.ok:
        report.warnings.append(f"{backlog} messages are still queued, and may mend some of this")
    return report
