"""Random ingests, edits, deletes, corrections, syncs and reindexes, against a plain dictionary, in both homes."""

import random
from dataclasses import dataclass, field

import pytest

from fleetbrain import BrainError
from fleetbrain.admin.check import check
from fleetbrain.admin.reindex import reindex
from tests.helpers import agent, both_homes, ids, index

WORDS = ["walrus", "otter", "heron", "badger", "lynx", "marten"]
FILES = ["a.md", "b.md", "dir/c.md"]


@dataclass
class Expected:
    content: str
    version: int = 1
    deleted: bool = False
    synced: bool = False
    predecessor: str | None = None
    successor: str | None = None


@dataclass
class Run:
    """Each step does one thing to the brain, and works out from the contract alone what must follow."""

    services: object
    folder: object
    chance: random.Random
    entries: dict = field(default_factory=dict)
    first_texts: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)

    def __post_init__(self):
        self.brain = agent(self.services, "ada", "admin")

    def text(self):
        return " ".join(self.chance.sample(WORDS, 2))

    def pick(self):
        entry_id = self.chance.choice(list(self.entries))
        entry = self.entries[entry_id]
        return entry_id, entry, "not_found" if entry.deleted else "conflict" if entry.synced else None

    def attempt(self, refusal, call):
        try:
            result = call()
        except BrainError as error:
            result = error
        assert getattr(result, "code", None) == refusal, result
        return None if refusal else result

    def ingest(self, text=None, supersedes=None, refusal=None):
        text = text or self.text()
        if stored := self.attempt(refusal, lambda: self.brain.ingest_fragment(text, supersedes=supersedes)):
            assert stored.duplicate == (text in self.first_texts)
            assert self.first_texts.setdefault(text, stored.entry_id) == stored.entry_id
            self.entries.setdefault(stored.entry_id, Expected(text, predecessor=supersedes))
        return stored

    def correct(self):
        old_id, old, refusal = self.pick()
        text = f"{self.text()} correction{self.chance.random()}"
        if stored := self.ingest(text, old_id, refusal or ("conflict" if old.successor else None)):
            old.successor, old.version = stored.entry_id, old.version + 1

    def edit(self):
        (entry_id, entry, refusal), text = self.pick(), self.text()
        if self.attempt(refusal, lambda: self.brain.update_entry(entry_id, content=text, title=None)):
            entry.version += text != entry.content
            entry.content = text

    def delete(self):
        entry_id, entry, refusal = self.pick()
        if self.attempt(refusal, lambda: self.brain.delete_entry(entry_id)):
            entry.deleted, entry.version = True, entry.version + 1
            self.hand_on(entry)

    def hand_on(self, deleted):
        """What a deleted correction replaced is replaced by the next one that stands, if any does."""
        while old := self.entries.get(deleted.predecessor):
            if old.successor and self.entries[old.successor].deleted:
                heir = deleted.successor
                while heir and self.entries[heir].deleted:
                    heir = self.entries[heir].successor
                old.successor, old.version = heir, old.version + 1
            if not old.deleted:
                break
            deleted = old

    def sync(self):
        wanted = {name: self.chance.choice(WORDS[:2]) for name in FILES if self.chance.random() < 0.7}
        (self.folder / "dir").mkdir(parents=True, exist_ok=True)
        for name in FILES:
            (self.folder / name).unlink(missing_ok=True)
        for name, text in wanted.items():
            (self.folder / name).write_text(text)
        index(self.services, self.folder, prune=True)
        for name in FILES:
            if name in wanted and name not in self.files:
                self.files[name] = Expected(wanted[name], synced=True)
                self.entries[self.brain.get_entry(collection="vault", id=name).entry_id] = self.files[name]
            elif (entry := self.files.get(name)) and wanted.get(name) != (None if entry.deleted else entry.content):
                entry.content, entry.deleted = wanted.get(name, entry.content), name not in wanted
                entry.version += 1

    def reindex(self):
        reindex(self.services)

    def verify(self):
        active = {name: entry for name, entry in self.entries.items() if not (entry.deleted or entry.successor)}
        assert {hit.entry_id: hit.content for hit in self.brain.get_recent(100)} == {
            name: entry.content for name, entry in active.items()
        }
        word = self.chance.choice(WORDS)
        holding = {name for name, entry in active.items() if word in entry.content}
        assert set(ids(self.brain.search_brain(word, mode="keyword", limit=100))) == holding
        assert set(ids(self.brain.search_brain(word, mode="semantic", threshold=0, limit=100))) == set(active)
        entry_id, entry, _ = self.pick()
        assert [each.version for each in self.brain.get_history(entry_id)] == list(range(entry.version, 0, -1))


def exercise(services, folder, seed, steps):
    run = Run(services, folder / "vault", random.Random(seed))
    run.ingest()
    weights = {run.ingest: 6, run.edit: 5, run.correct: 4, run.delete: 4, run.sync: 3, run.reindex: 1}
    for step in run.chance.choices(list(weights), list(weights.values()), k=steps):
        step()
        run.verify()
    assert check(services).ok


@both_homes
def test_both_homes_agree_with_a_dictionary(fake_services, tmp_path):
    exercise(fake_services, tmp_path, seed=0, steps=25)


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_embedded_home_agrees_over_longer_runs(local, tmp_path, seed):
    exercise(local, tmp_path, seed, steps=120)
