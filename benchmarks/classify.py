"""How often `settings --auto-classify` gives a fragment the labels that its author gave it.

Each text is taken out of the brain in turn, and labelled from the rest.
"""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.brains import CALLER, CachedEmbedder, index_path, open_services
from benchmarks.questions import OWN_SETS, records
from benchmarks.report import options, table
from fleetbrain import Brain
from fleetbrain.core.entry import Entry
from fleetbrain.core.settings import Settings
from fleetbrain.entries.classify import Labels, agreed_labels
from fleetbrain.services import Services

TEAMS = ("backoffice", "bank", "campus", "clinic", "platform", "research", "studio", "utility", "webshop")


def main() -> None:
    parser = options(__doc__, data=None)
    parser.add_argument("notes", type=Path, nargs="*", help="folders of tagged notes, to measure beside our own sets")
    given, rows = parser.parse_args(), []
    for folder in [None, *given.notes]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(open_services(Path(scratch, "brain.db"), CachedEmbedder(given.work))) as services,
        ):
            if folder:
                index_path(services, folder)
            else:
                store_teams(services)
            entries = [entry for entry in list(services.ledger) if entry.tags and entry.content.strip()]
            guesses = [guess_without(services, entry) for entry in entries]
        if folder:
            rows.append([f"tags of {folder}", *figures([it.tags for it in entries], [it.tags for it in guesses])])
        else:
            guessed = [[it.category] if it.category else [] for it in guesses]
            rows.append(["categories of nine teams", *figures([(it.category,) for it in entries], guessed)])
    table(["labels", "texts", "given a label", "labels right", "the commonest label is right"], rows)


def store_teams(services: Services) -> None:
    """One brain with the facts of every team, each under its team's name."""
    Settings.change(services.store, {"categories": list(TEAMS)})
    for team in TEAMS:
        for each in records(OWN_SETS / team / "fragments.jsonl"):
            Brain(services, CALLER).ingest_fragment(each["content"], category=team, tags=team)


def guess_without(services: Services, entry: Entry) -> Labels:
    """Expired entries are no neighbours, and keep their vectors."""
    services.ledger.change(entry.entry_id, CALLER, lambda it: replace(it, expires_at="2000-01-01T00:00:00Z"))
    labels = agreed_labels(services, entry)
    services.ledger.change(entry.entry_id, CALLER, lambda it: replace(it, expires_at=entry.expires_at))
    return labels


def figures(true: list[tuple[str, ...]], guessed: list[list[str]]) -> list[object]:
    right = [label in labels for labels, guess in zip(true, guessed, strict=True) for label in guess]
    [(_, commonest)] = Counter(label for labels in true for label in labels).most_common(1)
    shares = sum(map(bool, guessed)) / len(true), sum(right) / max(len(right), 1), commonest / len(true)
    return [len(true), *(f"{share:.0%}" for share in shares)]


if __name__ == "__main__":
    main()
