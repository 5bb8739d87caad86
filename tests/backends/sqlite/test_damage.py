"""A file with a page of zeros, or without its end; and a purge that cannot finish."""

import json

import pytest

from fleetbrain import NotFound, Unavailable
from fleetbrain.admin.check import check
from tests.helpers import agent, run, run_json

PAGE = 4_096


@pytest.fixture
def whole(local, path):
    """The file's bytes, and its entries."""
    brain = agent(local, "ada")
    texts = [f"Note {number}. " + f"Walrus {number} sleeps. " * (600 if number == 5 else 20) for number in range(24)]
    stored = {brain.ingest_fragment(text).entry_id: text for text in texts}
    local.store.shred([])  # It leaves no free page, whose loss would be no damage.
    local.close()
    return path.read_bytes(), stored


def spoiled(data):
    yield from (data[:-100], data[:-PAGE], data[: len(data) // 2])
    yield from (data[:at] + bytes(PAGE) + data[at + PAGE :] for at in range(PAGE, len(data), 2 * PAGE))


def test_check_sees_any_damage_and_salvage_keeps_or_names_every_entry(whole, tmp_path):
    data, stored = whole
    saved = []
    for number, damaged in enumerate(spoiled(data)):
        (file := tmp_path / f"{number}.db").write_bytes(damaged)
        done = run("check", "--brain", file, status=1)
        assert "--salvage" in done.stdout + done.stderr
        lost = run_json("export", "--salvage", out := tmp_path / "out.jsonl", "--brain", file)["lost"]
        entries = [line["entry"] for line in map(json.loads, out.read_text().splitlines()) if "entry" in line]
        assert all(stored[entry["entry_id"]] == entry["content"] for entry in entries)
        if len(damaged) > len(data) // 2:
            assert sorted([*lost, *(entry["entry_id"] for entry in entries)]) == sorted(stored)
        saved.append(len(entries))
    assert sum(count >= 18 for count in saved) >= len(saved) - 2
    assert run_json("import", out, "--brain", tmp_path / "new.db")["added"] == saved[-1]


def test_a_purge_that_does_not_finish_says_so_until_it_has(local, path, monkeypatch):
    brain = agent(local, "ada", "admin")
    entry_id = brain.ingest_fragment("The password is hunter2.").entry_id

    def full():
        raise Unavailable("the disk is full")

    with monkeypatch.context() as patched, pytest.raises(Unavailable, match="not destroyed yet"):  # noqa: PT012
        patched.setattr(local.backend.database, "vacuum", full)
        brain.delete_entry(entry_id, purge=True)
    with pytest.raises(NotFound, match="did not finish"):
        brain.get_entry(entry_id)
    assert (check(local).ok, check(local).purges) == (False, [entry_id])
    assert check(local, repair=True).ok
    with pytest.raises(NotFound, match="nothing of it remains"):
        brain.get_entry(entry_id)
    assert not any(b"hunter2" in each.read_bytes() for each in path.parent.glob("brain.db*"))
