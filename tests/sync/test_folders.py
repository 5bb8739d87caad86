"""Mirroring a folder."""

import os
import queue
import threading
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from fleetbrain import Conflict, Invalid, NotFound
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.services import Services
from fleetbrain.sync.local import IndexOptions, LocalSource, watch
from tests.helpers import OPERATOR, agent, both_homes, index, write_files

PRIVATE_KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END RSA " + "PRIVATE KEY-----\n"


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


def paths(services):
    return sorted(hit.id for hit in agent(services, "ada").get_recent(100))


def reasons(report):
    return {each["path"]: each["reason"] for each in report.skipped}


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed


@both_homes
def test_old_text_does_not_survive_an_edit_a_rename_or_a_delete(fake_services, fake, vault, tmp_path):
    sections = [f"## Part {number}\n{'Some words about the sea and its birds. ' * 5}\n" for number in range(3)]
    write_files(vault, {"a.md": "".join(sections) + "pelican", "b.md": "Bee.", "c.md": "Sea."})
    assert counts(index(fake_services, vault)) == (3, 0, 0, 0)
    (vault / "a.md").write_text(sections[0])
    (vault / "b.md").rename(vault / "renamed.md")
    (vault / "c.md").unlink()
    assert counts(index(fake_services, vault)) == (1, 1, 0, 2)
    brain = agent(fake_services, "ada")
    assert brain.search_brain("pelican", mode="keyword", include_inactive=True) == []
    with closing(Services(SqliteBackend(str(tmp_path / "fresh.db")), lambda _: fake)) as fresh:
        index(fresh, vault)
        assert brain.get_stats().entries == 2
        assert brain.get_stats().chunks == agent(fresh, "ada").get_stats().chunks

    (vault / "c.md").write_text("Sea.")
    assert counts(index(fake_services, vault)) == (1, 0, 2, 0)
    assert brain.get_entry(collection="vault", id="c.md").version == 3


def test_only_what_changed_is_embedded(local, fake, vault):
    paragraphs = [f"Paragraph {number} tells of " + f"thing{number} and more, " * 12 for number in range(80)]
    index(local, write_files(vault, {"long.md": "\n\n".join(paragraphs), "b.md": "Bee."}))
    assert len(fake.embedded) > 15
    fake.embedded.clear()
    os.utime(vault / "long.md")
    assert (counts(index(local, vault)), fake.embedded) == ((0, 0, 2, 0), [])
    paragraphs[20] += "And a new sentence."
    index(local, write_files(vault, {"long.md": "\n\n".join(paragraphs)}))
    assert len(fake.embedded) <= 2
    assert any("And a new sentence." in text for text in fake.embedded)


def test_an_interrupted_run_carries_on(local, fake, vault, monkeypatch):
    write_files(vault, {f"{number}.md": f"Note {number}." for number in range(70)})
    embed = fake.embed

    def interrupted(texts):
        if fake.embedded:
            raise KeyboardInterrupt
        return embed(texts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(fake, "embed", interrupted)
        index(local, vault)
    assert len(agent(local, "ada").search_brain("note", mode="keyword", limit=100)) == 70
    index(local, vault)
    assert (len(fake.embedded), local.index.pending()) == (70, [])


def test_what_is_ignored_hidden_binary_or_secret_stays_out(local, vault):
    kept = {"a.md": "a", "build/keep.md": "k", "sub/wanted.log": "w", "UPPER.MD": "# Title", "no extension": "text"}
    silent = {
        ".obsidian/app.md": "x",
        "sub/other.log": "x",
        "out/x.md": "x",
        "node_modules/x.md": "x",
        "drafts/x.md": "x",
    }
    rules = {
        ".gitignore": "\ufeff*.log\r\n/out/\r\nbuild/*\r\n!build/keep.md\r\n\\\r\n",
        "sub/.gitignore": "!wanted.log",
    }
    reported = {
        ".env": "A=1",
        "prod.env": "A=1",
        "key.txt": PRIVATE_KEY,
        "p.png": "x",
        "blob": bytes(range(256)),
        "e.md": " \n",
    }
    report = index(local, write_files(vault, kept | silent | rules | reported), excludes=["drafts/"])
    assert paths(local) == sorted(kept)
    assert reasons(report) == {
        ".env": "holds secrets",
        "prod.env": "holds secrets",
        "key.txt": "holds a private key",
        "p.png": "binary file",
        "blob": "binary file",
        "e.md": "blank file",
    }


def test_any_file_name_works_and_links_do_not_loop(local, vault, tmp_path):
    names = [
        "100% #1?.md",
        "-rf.md",
        "new\nline.md",
        unicodedata.normalize("NFD", "café.md"),
        os.fsdecode(b"caf\xe9.md"),
    ]
    write_files(vault, {name: f"Note {at}." for at, name in enumerate(names)})
    (vault / "loop").symlink_to(vault)
    (vault / "self").symlink_to(vault / "self")
    (vault / "outside.md").symlink_to(write_files(tmp_path, {"private.md": "x"}) / "private.md")
    os.mkfifo(vault / "pipe.md")
    report = index(local, vault)
    assert paths(local) == sorted([*names[:3], "café.md", "caf\\xe9.md"])
    assert sorted(reasons(report)) == ["loop", "outside.md", "pipe.md", "self"]
    assert agent(local, "ada").get_entry(collection="vault", id=names[3]).content == "Note 3."


def test_what_cannot_be_read_keeps_its_entries(local, vault, monkeypatch):
    index(local, write_files(vault, {"a.md": "a", "locked/b.md": "b", "gone.md": "c", "fine.md": "d"}))
    (vault / "gone.md").unlink()

    def refusing(real):
        def call(path, *arguments):
            if Path(path).name in ("a.md", "locked"):
                raise PermissionError(13, "Permission denied")
            return real(path, *arguments)

        return call

    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    monkeypatch.setattr(Path, "open", refusing(Path.open))
    report = index(local, vault)
    assert reasons(report) == dict.fromkeys(["a.md", "locked/"], "cannot be read: Permission denied")
    assert paths(local) == ["a.md", "fine.md", "locked/b.md"]


def test_an_empty_or_missing_folder_removes_nothing_without_prune(local, vault):
    index(local, write_files(vault, {"a.md": "a"}))
    (vault / "a.md").unlink()
    with pytest.raises(Conflict, match="--prune"):
        index(local, vault)
    with pytest.raises(NotFound, match="absent"):
        index(local, vault.parent / "absent" / "vault", prune=True)
    assert paths(local) == ["a.md"]
    assert index(local, vault, prune=True).removed == 1


def test_a_collection_has_one_source(local, vault, tmp_path):
    index(local, write_files(vault, {"a.md": "a", "b.md": "b"}))
    moved = write_files(tmp_path / "moved" / "vault", {"a.md": "a"})
    with pytest.raises(Conflict, match=r"--collection.*--adopt"):
        index(local, moved)
    assert paths(local) == ["a.md", "b.md"]
    assert counts(index(local, moved, adopt=True)) == (0, 0, 1, 1)


def test_a_renamed_folder_is_adopted_by_name_and_an_empty_one_drops_the_collection(local, vault, tmp_path):
    index(local, write_files(vault, {"a.md": "a"}))
    renamed = vault.rename(tmp_path / "renamed")
    with pytest.raises(Invalid, match="--collection 'vault'"):
        index(local, renamed, adopt=True)
    assert index(local, renamed, adopt=True, collection="vault").unchanged == 1
    (tmp_path / "empty").mkdir()
    assert index(local, tmp_path / "empty", adopt=True, collection="vault", prune=True).removed == 1


def test_a_record_for_someone_elses_collection_stops_no_folder(local, vault, tmp_path):
    index(local, write_files(vault, {"a.md": "a"}))
    report = index(
        local,
        write_files(tmp_path / "other", {"a.jsonl": '{"id": 1, "collection": "vault", "body": "x"}', "z.md": "z"}),
    )
    assert (report.added, list(reasons(report))) == (1, ["a.jsonl:1"])


def test_watching_follows_edits_renames_and_deletes(local, vault):
    write_files(vault, {"a.md": "a", "dir/b.md": "b"})
    reports, stop = queue.Queue(), threading.Event()
    watcher = threading.Thread(
        target=watch, args=(local, OPERATOR, [LocalSource(vault, IndexOptions())], reports.put, stop)
    )
    watcher.start()

    def until(expected):
        while {hit.id: hit.content for hit in agent(local, "ada").get_recent()} != expected:
            reports.get(timeout=20)

    try:
        until({"a.md": "a", "dir/b.md": "b"})
        (vault / "a.md").write_text("edited")
        until({"a.md": "edited", "dir/b.md": "b"})
        (vault / "dir").rename(vault / "renamed")
        until({"a.md": "edited", "renamed/b.md": "b"})
        (vault / "a.md").unlink()
        until({"renamed/b.md": "b"})
        write_files(vault, {"c.md": "c", ".gitignore": "b.md"})
        until({"c.md": "c"})
    finally:
        stop.set()
        watcher.join()
        local.close()
