"""The two promises: programs written against a release keep working, and what a release stored keeps opening."""

import json
import shutil
import subprocess
import zipfile
from contextlib import closing

import pytest
import uv

from fleetbrain import NotFound
from fleetbrain.admin.check import check
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.import_ import import_brain
from fleetbrain.auth.keys import authenticate
from fleetbrain.core.entry import Caller
from fleetbrain.wiring import open_services
from tests.helpers import ROOT, agent, both_homes
from tests.proof.make_format1 import FOLDER
from tests.proof.surface import PINNED, surface, widens


def test_the_public_surface_changes_only_on_purpose():
    pinned, present = set(PINNED.read_text().splitlines()), surface()
    assert {line for line in pinned - present if not any(widens(each, line) for each in present)} == set(), (
        "These are released, and must keep working."
    )
    assert present - pinned == set(), "To promise these for ever, run `python -m tests.proof.surface`."


def is_whole(services, tmp_path):
    brain = agent(services, "ada")

    def best(query, **arguments):
        return brain.search_brain(query, **arguments)[0]

    for query in ("restored", "app.v2.yaml", "snapshot id", "备份"):
        assert best(query, mode="keyword").id == "Restore.md"
    assert (
        best("copies made every night", mode="semantic", threshold=0, metadata={"status": "final"}).id
        == "ops/Backups.md"
    )
    assert [edge.note_id for edge in brain.get_connections("Dumps", kind="explicit").outgoing] == ["Restore.md"]
    correction = brain.get_entry(best("how long may a request take").entry_id)
    assert (correction.content, correction.agent_id) == ("The timeout is 90 seconds.", "bo")
    assert [each.agent_id for each in brain.get_history(correction.supersedes)] == ["bo", "bo", "ada"]
    assert best("soup", category="recipes", include_inactive=True).title == "Soup of the day."

    export_brain(services, tmp_path / "again.jsonl")
    then, now = (
        [json.loads(line) for line in path.read_text().splitlines()]
        for path in (FOLDER / "export.jsonl", tmp_path / "again.jsonl")
    )
    assert now[1:] == then[1:]

    assert brain.ingest_fragment("The timeout is 30 seconds.", library="main").entry_id == correction.supersedes
    assert brain.get_entry(brain.ingest_fragment("Deleted.").entry_id, version=1).content == "Deleted."
    with pytest.raises(NotFound, match="purged"):
        brain.get_history(brain.ingest_fragment("Purged.").entry_id)
    assert brain.update_entry(correction.entry_id, append="Still.").version == 2
    return check(services).ok


def test_a_brain_of_format_1_opens_whole(tmp_path):
    with closing(open_services(shutil.copy(FOLDER / "brain.db", tmp_path))) as services:
        assert authenticate(services.store, (FOLDER / "sample-key.txt").read_text().strip()) == Caller(
            "reader", "ss1", "read"
        )
        assert is_whole(services, tmp_path)


@both_homes
def test_an_export_of_format_1_imports_whole(services, tmp_path):
    assert import_brain(services, FOLDER / "export.jsonl").added == 7
    assert is_whole(services, tmp_path)


def test_the_wheel_holds_the_package_whole_and_nothing_else(tmp_path):
    subprocess.run([uv.find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    packed = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "shared").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert packed == {str(path.relative_to(ROOT / "shared")) for path in files}
    assert {"fleetbrain/py.typed", "fleetbrain/server/console/static/index.html"} <= packed
