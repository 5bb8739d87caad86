"""How often `ingest_fragment` names a conflict, for pairs of statements that contradict each other and for others."""

import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.brains import CALLER, CachedEmbedder, open_services
from benchmarks.questions import OWN_SETS, records
from benchmarks.report import options, table
from fleetbrain import Brain
from fleetbrain.services import Services

RELATIONS = ("contradicts", "same", "sibling")


def main() -> None:
    parser = options(__doc__, data=None)
    parser.add_argument("data", type=Path, nargs="?", default=OWN_SETS, help="a folder with pairs.jsonl in or below it")
    given, rows = parser.parse_args(), []
    for file in sorted(given.data.rglob("pairs.jsonl")):
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(open_services(Path(scratch, "brain.db"), CachedEmbedder(given.work))) as services,
        ):
            flagged, total = count(services, file)
        rows.append([file.parent.name, *(f"{flagged[name]} of {total[name]}" for name in RELATIONS)])
    table(["flagged", *RELATIONS], rows)


def count(services: Services, file: Path) -> tuple[Counter[str], Counter[str]]:
    """Each pair is stored in a library of its own, and deleted again."""
    brain, flagged, total = Brain(services, CALLER), Counter[str](), Counter[str]()
    for number, pair in enumerate(records(file)):
        stored = [brain.ingest_fragment(pair[side], library=str(number)) for side in "ab"]
        flagged[pair["relation"]] += bool(stored[1].conflicts)
        total[pair["relation"]] += 1
        for each in stored:
            brain.delete_entry(each.entry_id)
    return flagged, total


if __name__ == "__main__":
    main()
