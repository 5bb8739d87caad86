"""The embedded brain under kills, crowds, a full disk, and files that it must not touch."""

import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.durability import torture
from fleetbrain import Brain, Invalid
from fleetbrain.admin.check import check
from fleetbrain.backends.sqlite import database
from tests.helpers import BIN, agent, ids, run, run_json

WRITER = """
import sys
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent

brain = agent(Services(SqliteBackend(sys.argv[1]), lambda _: FakeEmbedder(delay=0.05), "fake"), "writer")
print("ready", flush=True)
sys.stdin.readline()
for number in range(int(sys.argv[3])):
    print(brain.ingest_fragment(f"Entry {number} of {sys.argv[2]}. " + "Padding. " * 50).entry_id, flush=True)
"""


def writer(path, name, count, **options):
    command = [sys.executable, "-c", WRITER, path, name, str(count)]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
    assert process.stdout.readline() == "ready\n"
    return process


def test_acknowledged_writes_survive_kills(tmp_path):
    outcome = torture(tmp_path, writes=150, kills=12, seed=1, writers=4, readers=2)
    assert (outcome.lost, outcome.repeated, outcome.crashes, outcome.clean, outcome.kills) == ([], [], 0, True, 12)


def test_processes_that_open_a_new_file_together_all_get_in(path):
    writers = [writer(path, name, 10) for name in "abcd"]
    for process in writers:
        print(file=process.stdin, flush=True)
    assert [process.communicate()[1] for process in writers] == [""] * 4
    assert run_json("stats", "--brain", path)["entries"] == 40


def test_no_write_lock_is_held_while_embedding(local, fake, path, monkeypatch):
    embed, free = fake.embed, []

    def take_the_lock(texts):
        with closing(sqlite3.connect(path, timeout=0)) as db:
            free.append(db.execute("BEGIN IMMEDIATE"))
        return embed(texts)

    monkeypatch.setattr(fake, "embed", take_the_lock)
    brain = agent(local, "ada")
    brain.ingest_fragment("A seal.", supersedes=brain.ingest_fragment("A walrus.").entry_id)
    assert len(free) >= 2


@pytest.mark.parametrize("room", [300_000, 900_000])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(path, room, fake, request):
    process = writer(path, "a", 1_000, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    acknowledged, error = process.communicate("\n")
    assert "Unavailable: cannot write" in error
    assert "disk is full" in error
    local = request.getfixturevalue("local")
    assert sorted(ids(agent(local, "ada").get_recent(100))) == sorted(acknowledged.split()) != []
    assert check(local).ok
    assert agent(local, "ada").ingest_fragment("There is room again.").vectorized


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE documents (theirs)")


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (foreign, "not a fleetbrain file"),
        (lambda path: path.write_text("# My notes\n" * 200), "not a fleetbrain file"),
        (lambda path: path.write_text("x"), "not a fleetbrain file"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "truncated"),
        (lambda path: os.truncate(path, 50), "truncated"),
        (newer, "format 99.*upgrade"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_untouched(local, path, spoil, message):
    agent(local, "ada").ingest_fragment("A walrus.")
    local.close()
    spoil(path)
    before = path.read_bytes()
    for call in (lambda brain: brain.get_recent(), lambda brain: brain.ingest_fragment("A seal.")):
        with Brain.open(path) as brain, pytest.raises(Invalid, match=rf"brain\.db.*{message}"):
            call(brain)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["brain.db"])


def test_a_read_only_file_can_be_searched_but_not_written(path):
    run("add", "A walrus.", "--brain", path)
    path.chmod(0o444)
    before = path.read_bytes()
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []

    def fleetbrain(*arguments):
        return subprocess.run(
            [*as_a_user, BIN / "fleetbrain", *arguments, "--brain", path], capture_output=True, text=True
        )

    assert "A walrus." in fleetbrain("search", "walrus").stdout
    assert fleetbrain("search", "sourdough").stdout == "Nothing relevant.\n"
    assert "read-only" in fleetbrain("add", "A seal.").stderr
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["brain.db"])


def test_a_migration_runs_once_and_is_all_or_nothing(local, path, monkeypatch):
    entry_id = agent(local, "ada").ingest_fragment("A walrus.").entry_id
    local.close()
    released = database.MIGRATIONS

    def opened():
        with Brain.open(path) as brain:
            return brain.get_entry(entry_id).content

    monkeypatch.setattr(database, "MIGRATIONS", (*released, ("CREATE TABLE added (x)", "SELECT * FROM absent")))
    with pytest.raises(Exception, match="absent"):
        opened()
    monkeypatch.setattr(database, "MIGRATIONS", (*released, ("CREATE TABLE added (x)",)))
    assert opened() == opened() == "A walrus."


def test_after_a_purge_the_text_is_nowhere_in_the_file(local, path):
    brain = agent(local, "ada", "admin")
    for number in range(30):
        brain.ingest_fragment(f"Other entry {number}.")
    brain.search_first("Where is wvutsrq?")
    entry_id = brain.ingest_fragment("Zyxwvut qponmlk. " * 2_000, tags="jihgfed", answers="Where is wvutsrq?").entry_id
    brain.update_entry(entry_id, content="Edcbazy.", title=None)

    def traces():
        data = b"".join(each.read_bytes() for each in path.parent.glob("brain.db*")).lower()
        return [word for word in (b"yxwvut", b"ponmlk", b"ihgfed", b"dcbaz", b"vutsrq") if word in data]

    assert len(traces()) == 5
    brain.delete_entry(entry_id, purge=True)
    assert traces() == []
    assert (check(local).ok, brain.get_stats().entries) == (True, 30)
