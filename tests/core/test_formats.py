"""A field that a later release has stored survives whatever this release does to its document."""

import json
import sqlite3
from contextlib import closing

from fleetbrain.admin.export import export_brain
from fleetbrain.admin.import_ import import_brain
from fleetbrain.auth.keys import authenticate, create_key, revoke_key
from fleetbrain.backends.aws.deployment import Deployment, Generation
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core import formats
from fleetbrain.core.documents import amend
from fleetbrain.core.settings import Settings
from fleetbrain.services import Services
from tests.helpers import agent, both_homes, index, write_files

LATER = {"from_the_future": {"list": [1, 2]}}
QUESTION = "Who waters the plants?"


def fill(services, folder):
    brain = agent(services, "ada")
    entry_id = brain.ingest_fragment("A walrus.").entry_id
    brain.update_entry(entry_id, append="It swims.")
    brain.search_first(QUESTION)
    index(services, write_files(folder, {"a.md": "A seal."}))
    Settings.change(services.store, {"edges_per_note": 3})
    return entry_id, create_key(services.store, "ada", "ss1", "read")


def add_later_field(services, kinds):
    keys = [key for kind in kinds for key in services.store.keys(kind)]
    for key in keys:
        if formats.kind_of_key(key).is_table:
            amend(services.store, key, lambda body: {name: row | LATER for name, row in body.items()} | {"note": 1})
        else:
            amend(services.store, key, lambda body: body | LATER)
    return keys


@both_homes
def test_every_kind_of_document_keeps_an_unknown_field(fake_services, tmp_path):
    entry_id, (key, secret) = fill(fake_services, tmp_path / "vault")
    keys = add_later_field(fake_services, formats.KINDS.keys() - {"members", "pending", "follower"})
    assert {key.partition("/")[0] for key in keys} >= {"entries", "history", "collections", "keys", "claims", "gaps"}
    before = [document.body for document in fake_services.store.get_many(keys)]

    brain = agent(fake_services, "ada")
    assert authenticate(fake_services.store, secret).agent_id == "ada"
    assert brain.search_first(QUESTION).verdict == "missing"
    assert [gap.count for gap in brain.get_gaps()] == [2]
    assert brain.update_entry(entry_id, append="Far.").version == len(brain.get_history(entry_id)) == 3
    assert index(fake_services, write_files(tmp_path / "vault", {"a.md": "An otter."})).updated == 1
    assert revoke_key(fake_services.store, key.key_id).revoked_at
    assert Settings.change(fake_services.store, {"edges_per_note": 4}).edges_per_note == 4

    for name, then, (now, _) in zip(keys, before, fake_services.store.get_many(keys), strict=True):
        assert json.dumps(LATER)[1:-1] in json.dumps(now), name
        assert then.get("note") == now.get("note"), name
        assert now != then or name.startswith(("history/", "cloud", "claims/open", "feed/")), (
            f"{name} was never written again"
        )


def test_a_deployment_keeps_unknown_fields_of_its_indexes():
    live = {"name": "a", "model": None, "dimensions": 8, "chunking": 1}
    stored = {"endpoint": "e", "auth": "none", "queue_url": None, "live": live | LATER, "building": None} | LATER
    assert Deployment.of(stored).over(stored) == stored
    switched = Deployment("e", "none", None, Generation("b", None, 8, 1)).over(stored)
    assert switched == stored | {"live": live | {"name": "b"}}


def test_only_a_document_with_a_new_field_has_a_new_format(local, path, tmp_path):
    def formats_by_kind():
        with closing(sqlite3.connect(path)) as db:
            rows = db.execute("SELECT key, json_extract(body, '$.format') FROM documents")
            return {key.partition("/")[0]: number for key, number in rows}

    fill(local, tmp_path / "vault")
    assert set(formats_by_kind().values()) == {1}
    add_later_field(local, ["keys", "settings"])
    assert {kind for kind, number in formats_by_kind().items() if number == 2} == {"keys"}


def test_an_export_carries_unknown_fields(local, fake, tmp_path):
    fill(local, tmp_path / "vault")
    add_later_field(local, ["entries", "history", "collections", "settings"])
    export_brain(local, tmp_path / "one.jsonl")
    with closing(Services(SqliteBackend(str(tmp_path / "other.db")), lambda _: fake, fake.name)) as other:
        import_brain(other, tmp_path / "one.jsonl")
        export_brain(other, tmp_path / "two.jsonl")
    exported = (tmp_path / "two.jsonl").read_text()
    assert exported == (tmp_path / "one.jsonl").read_text()
    assert (exported.count("from_the_future"), json.loads(exported.splitlines()[0])["format"]) == (5, 2)
