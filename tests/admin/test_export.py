"""`export` and `import`."""

import json
from contextlib import closing

import pytest

from fleetbrain import Invalid
from fleetbrain.admin.export import export_brain
from fleetbrain.admin.export_markdown import export_vault
from fleetbrain.admin.import_ import import_brain
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent, index, write_files


def other_services(tmp_path):
    fake = FakeEmbedder()
    return Services(SqliteBackend(str(tmp_path / "other.db")), lambda _: fake, fake.name)


@pytest.fixture
def exported(local, tmp_path):
    brain = agent(local, "ada", "admin")
    index(local, write_files(tmp_path / "vault", {"dir/a.md": "---\nrating: 7\n---\nSee [[b]].", "b.md": "B."}))
    old = brain.ingest_fragment("Timeout: 30\u2028seconds.", title="../a: b?", tags="ops").entry_id
    agent(local, "bo").update_entry(old, append="Or so.")
    brain.ingest_fragment("Timeout: 90 seconds.", title="../a: b?", supersedes=old, answers="How long is the timeout?")
    brain.delete_entry(brain.ingest_fragment("Gone.").entry_id)
    brain.delete_entry(brain.ingest_fragment("Purged.").entry_id, purge=True)
    assert export_brain(local, tmp_path / "one.jsonl") == 6
    return tmp_path / "one.jsonl"


def test_export_and_import_lose_nothing(exported, tmp_path):
    with closing(other_services(tmp_path)) as other:
        assert import_brain(other, exported).added == 6
        export_brain(other, tmp_path / "two.jsonl")
        assert (tmp_path / "two.jsonl").read_bytes() == exported.read_bytes()
        assert import_brain(other, exported).unchanged == 6
        assert agent(other, "ada").search_brain("timeout")[0].content == "Timeout: 90 seconds."
        (tmp_path / "vault" / "b.md").unlink()
        assert index(other, tmp_path / "vault").removed == 1


def test_import_carries_a_history_on_but_never_overwrites_one(local, exported, tmp_path):
    with closing(other_services(tmp_path)) as other:
        import_brain(other, exported)
        here, there = agent(local, "ada"), agent(other, "bo")
        entry_id = here.search_brain("timeout")[0].entry_id
        here.update_entry(entry_id, append="Checked.")
        export_brain(local, exported)
        assert import_brain(other, exported).updated == 1
        here.update_entry(entry_id, append="Mine.")
        there.update_entry(entry_id, append="Theirs.")
        export_brain(local, exported)
        assert [each["path"] for each in import_brain(other, exported).skipped] == [entry_id]
        assert there.get_entry(entry_id).content.endswith("Checked.\nTheirs.")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: lines[:-2], "cut short"),
        (lambda lines: [*lines[:4], lines[4][:30], *lines[5:]], "damaged at line 5"),
        (lambda lines: [line.replace('"version":1', '"version":"one"') for line in lines], "damaged"),
        (lambda lines: [json.dumps({"kind": "fleetbrain-export", "format": 99}), *lines[1:]], "upgrade"),
        (lambda lines: ['{"id": 1, "body": "a record"}'], "fleetbrain index"),
    ],
)
def test_a_bad_export_imports_nothing(exported, tmp_path, spoil, message):
    exported.write_text("\n".join(spoil(exported.read_text().rstrip("\n").split("\n"))))
    with pytest.raises(Invalid, match=message):
        import_brain(other_services(tmp_path), exported)
    assert not (tmp_path / "other.db").exists()


def test_export_never_overwrites_another_file(local, path):
    with pytest.raises(Invalid, match="not an export"):
        export_brain(local, path)


@pytest.mark.usefixtures("exported")
def test_a_markdown_export_is_a_vault_with_working_links(local, tmp_path):
    assert export_vault(local, tmp_path / "out") == 3
    names = sorted(str(note.relative_to(tmp_path / "out")) for note in (tmp_path / "out").rglob("*.md"))
    assert names == ["knowledge/a b.md", "vault/b.md", "vault/dir/a.md"]
    with closing(other_services(tmp_path)) as other:
        assert index(other, tmp_path / "out").warnings == []
        assert [edge.title for edge in agent(other, "ada").get_connections("dir/a").outgoing] == ["b"]
    with pytest.raises(Invalid, match="not empty"):
        export_vault(local, tmp_path / "out")
