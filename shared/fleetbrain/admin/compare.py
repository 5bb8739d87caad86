"""Compares an index with the record."""

from dataclasses import dataclass, field

from fleetbrain.core.ports import Fillable
from fleetbrain.services import Services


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
    damage: list[str] = field(default_factory=list)
    """What is wrong with the file itself. No repair mends that."""
    purges: list[str] = field(default_factory=list)
    """The entries whose purge did not finish."""
    repaired: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        return self.missing + self.stale + self.orphaned

    def excuse(self, names: set[str]) -> None:
        for kind in (self.missing, self.stale, self.orphaned, self.files):
            kind[:] = [name for name in kind if name not in names]
        self.ok = not (self.faults or self.files or self.purges)


def compare(services: Services, index: Fillable, recorded: dict[str, int] | None = None) -> CheckReport:
    """What differs is looked at twice, so that a write that lands between the two readings is no fault."""
    if recorded is None:
        recorded = read_record(services)[0]
    indexed = index.versions()
    report = CheckReport(entries=len(recorded), pending=len(index.pending()))
    if suspects := sorted(name for name in recorded.keys() | indexed.keys() if recorded.get(name) != indexed.get(name)):
        again = {entry.entry_id: entry.version for entry in services.ledger.get_many(suspects) if not entry.deleted}
        for name in suspects:
            if recorded.get(name) == again.get(name):
                kind = report.missing if name not in indexed else report.stale if name in recorded else report.orphaned
                kind.append(name)
    report.ok = not report.faults
    return report


def read_record(services: Services) -> tuple[dict[str, int], set[tuple[str | None, str | None]]]:
    """In one pass: the version of each entry that is not deleted, and the collections and files that they come from."""
    versions, origins = {}, set()
    for entry in services.ledger:
        if not entry.deleted:
            versions[entry.entry_id] = entry.version
            origins.add((entry.collection, entry.origin))
    return versions, origins
