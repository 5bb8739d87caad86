"""`check` and `reindex`: the index against the record. Both run while the brain serves."""

from dataclasses import dataclass, field

from fleetbrain.core.ports import Index
from fleetbrain.core.succession import finish_succession
from fleetbrain.retrieval import chunking
from fleetbrain.service.home import Home

_CATCH_UP_ROUNDS = 5


@dataclass
class CheckReport:
    """The lists hold entry ids. `pending` counts what is only waiting its turn, which is no fault."""

    ok: bool = True
    entries: int = 0
    pending: int = 0
    missing: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    orphaned: list[str] = field(default_factory=list)
    repaired: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        return self.missing + self.stale + self.orphaned


@dataclass(frozen=True)
class ReindexReport:
    entries: int
    model: str


def check(home: Home, *, repair: bool = False) -> CheckReport:
    report = compare(home, home.index)
    if repair:
        finished = [changed for entry in home.ledger for changed in finish_succession(home.ledger, entry)]
        mended = list(dict.fromkeys(report.faults + finished))
        home.converge(mended + home.index.pending())
        report = compare(home, home.index)
        report.repaired = len(mended)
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
    embedder.embed_query("A model that cannot load must fail before anything is changed.")
    fresh = home.index.beside(embedder.name)
    for _ in range(_CATCH_UP_ROUNDS):
        home.converge(entry_ids, fresh, embedder)
        report = compare(home, fresh)
        if not (entry_ids := report.faults):
            break
    fresh.activate()
    home.converge(entry_ids + home.index.pending(), home.index, embedder)
    return ReindexReport(report.entries, embedder.name)


def compare(home: Home, index: Index) -> CheckReport:
    """What differs is looked at twice, so that a write that lands between the two readings is no fault."""
    recorded = {entry.entry_id: entry.version for entry in home.ledger if not entry.deleted}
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
