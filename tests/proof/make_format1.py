"""How `format1/` was made. Its files stay as they are: a new format gets a folder and a script of its own."""

import tempfile
from contextlib import closing
from pathlib import Path

from fleetbrain.admin.export import export_brain
from fleetbrain.auth.keys import create_key
from fleetbrain.core.settings import Settings
from fleetbrain.sync.engine import Source
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from fleetbrain.wiring import open_services
from tests.helpers import OPERATOR, agent, write_files

FOLDER = Path(__file__).with_name("format1")
NOTES = {
    "ops/Backups.md": "---\naliases: [Dumps]\nstatus: final\ndate: 2026-03-01\n---\n"
    "# Backups\nThey run nightly. #ops [[Restore]]",
    "Restore.md": "Restoring app.v2.yaml takes getSnapshotId and an hour. 数据库备份",
}


def main():
    with closing(open_services(str(FOLDER / "brain.db"))) as services, tempfile.TemporaryDirectory() as scratch:
        Settings.change(services.store, {"categories": ["recipes"]})
        source = LocalSource(write_files(Path(scratch), NOTES), IndexOptions())
        source.source = Source("/notes/vault", "file", "vault")
        index_sources(services, OPERATOR, [source])
        ada, bo = agent(services, "ada", "admin"), agent(services, "bo")
        old = ada.ingest_fragment("The timeout is 30 seconds.", tags="ops", library="main").entry_id
        bo.update_entry(old, append="Or so.")
        bo.ingest_fragment("The timeout is 90 seconds.", supersedes=old, answers="How long may a request take?")
        ada.ingest_fragment("Soup of the day.", category="recipes", expires_at="2026-01-01")
        ada.delete_entry(ada.ingest_fragment("Deleted.").entry_id)
        ada.delete_entry(ada.ingest_fragment("Purged.").entry_id, purge=True)
        bo.search_first("Who waters the plants?")
        _, secret = create_key(services.store, "reader", "ss1", "read")
        (FOLDER / "sample-key.txt").write_text(f"{secret}\n")
        export_brain(services, FOLDER / "export.jsonl")


if __name__ == "__main__":
    main()
