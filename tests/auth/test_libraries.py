"""A key with libraries: nothing of another library shows through any door, and nothing there can be changed."""

import json
from types import SimpleNamespace

import pytest

from fleetbrain import Conflict, Forbidden, Invalid, NotFound, Unauthorized
from fleetbrain.admin.operations import OPERATIONS
from fleetbrain.auth import keys
from fleetbrain.auth.keys import narrow_key, revoke_key
from fleetbrain.server.console.steps import STEPS
from fleetbrain.server.routes import ENDPOINTS
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from fleetbrain.tools import TOOLS
from tests.auth.site import key_id
from tests.helpers import OPERATOR, agent, both_homes, ids, index, later, run, run_json, write_files

every_index = pytest.mark.parametrize(
    "backend",
    ["embedded", *(pytest.param(name, marks=pytest.mark.slow) for name in ("cloud_tail", "cloud_copy"))],
    indirect=True,
)
QUESTION = "Which port does the gateway use?"
OPEN_QUESTION = "Who approves the budget?"
ABSENT = "ub-0123456789ab"


@pytest.fixture
def teams(site, tmp_path):
    """Two teams with the same kinds of things. All that is the other team's holds the word `zebra`."""
    made = {}
    for library, word in (("acme", "walrus"), ("zebra-inc", "zebra")):
        key = site.key(f"{word}-agent", library)
        brain = site.brain(key)
        old = brain.ingest_fragment(f"The gateway uses port 80, says the {word}.", tags=word).entry_id
        new = brain.ingest_fragment(f"The gateway uses port 443, says the {word}.", supersedes=old, answers=QUESTION)
        claim = brain.search_first(OPEN_QUESTION).claim.claim_id
        brain.search_first(f"When is the {word} fed?")
        brain.delete_entry(brain.ingest_fragment(f"The {word} has left.").entry_id)
        brain.give_feedback(old, "wrong", note=f"The {word} lied.")
        brain.give_feedback(new.entry_id, "helped", query="which door")
        site.brain(site.key("root")).update_entry(new.entry_id, review_after="2001-01-01")
        notes = {"Plan.md": f"The plan of the {word}: the gateway. [[Gateway]]", "Gateway.md": f"A {word} gateway."}
        vault = write_files(tmp_path / f"{word}-notes", notes)
        index_sources(site.remote(key), OPERATOR, [LocalSource(vault, IndexOptions())])
        entry_ids = ids(brain.get_recent(include_inactive=True))
        made[word] = SimpleNamespace(key=key, brain=brain, entry=new.entry_id, all=entry_ids, claim=claim, vault=vault)
    made["shared"] = agent(site.services, "zebra-admin").ingest_fragment("Every zebra gateway has a port.").entry_id
    return SimpleNamespace(**made)


def requests_about(entry_id, claim_id, collection):
    """Something to send to every tool and route. Those that change an entry come last."""
    source = {"location": "/notes", "kind": "file", "collection": collection, "adopt": True}
    note = {"id": "Plan.md", "origin": "Plan.md", "fingerprint": "x", "note": {"title": "Plan", "content": "Mine."}}
    tools = {
        "search_first": [{"query": text} for text in (QUESTION, OPEN_QUESTION, "which door", entry_id)],
        "search_brain": [{"query": text, "threshold": 0, "include_inactive": True} for text in ("gateway", entry_id)],
        "search_by_category": [{"category": "knowledge"}, {"category": "knowledge", "query": "gateway port"}],
        "get_recent": [{"include_inactive": True}, {"collection": collection}, {"touched_by": "root"}],
        "get_entry": [
            {"entry_id": entry_id},
            {"entry_id": entry_id, "version": 1},
            {"collection": collection, "id": "Plan.md"},
        ],
        "get_history": [{"entry_id": entry_id}],
        "get_gaps": [{}],
        "get_stats": [{}],
        "whoami": [{}],
        "get_review": [{}],
        "get_usage": [{}],
        "give_feedback": [{"entry_id": entry_id, "outcome": "wrong", "query": QUESTION}],
        "accept_both": [{"entry_id": entry_id, "other_id": entry_id}],
        "get_connections": [
            {"note": "Plan", "depth": 3},
            {"note": entry_id},
            {"note": "Plan", "collection": collection},
        ],
        "analyze_graph": [{"report": name} for name in ("stats", "hubs", "bridges")],
        "release_claim": [{"claim_id": claim_id}],
        "ingest_fragment": [
            {"content": "The gateway uses port 443, says the"},
            {"content": "Nobody does.", "answers": claim_id},
            {"content": "It is port 8080 now.", "supersedes": entry_id},
        ],
        "update_entry": [{"entry_id": entry_id, "append": "Mine.", "if_version": 9}],
        "restore_entry": [{"entry_id": entry_id}],
        "delete_entry": [{"entry_id": entry_id}, {"entry_id": entry_id, "purge": True}],
    }
    operations = {
        "sync/manifest": [source, source | {"adopt": False}],
        "sync/put": [source | {"records": [note]}],
        "sync/remove": [source | {"fingerprints": {"Plan.md": "x"}}],
        "admin/export": [{}],
        "admin/undo": [{"agent": "zebra-agent", "since": 0}],
        "admin/import": [{}],
    }
    calls = [{"name": name, "arguments": each} for name in tools if not TOOLS[name].operator for each in tools[name]]
    steps = {
        **{name: [{}] for name in ("about", "empty", "review")},
        **{name: [{}, {"touched_by": "root"}] for name in ("newest", "deleted", "total")},
        **{name: [{"entry_id": entry_id}] for name in ("text", "standing")},
        "ask": [{"query": text} for text in (QUESTION, OPEN_QUESTION)],
        "changes": [{"entry_id": entry_id, "before": 1, "after": 2}],
        "around": [{"note": "Plan"}, {"note": entry_id}],
        "way": [{"start": "Plan", "end": "Gateway"}, {"start": "Plan", "end": entry_id}],
    }
    routes = {
        "/feed": [{"cursor": None, "most": 200}],
        "/mcp": [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": each} for each in calls],
    }
    assert (tools.keys(), operations.keys()) == (TOOLS.keys(), OPERATIONS.keys()), "Add the new one to this test."
    assert steps.keys() == STEPS.keys(), "Add the new one to this test."
    tables = ("/v1/{tool}", "/sync/{step}", "/admin/{step}", "/console/{step}")
    assert {*routes, *tables} == {it.path for it in ENDPOINTS if it.keyed}
    routes |= {f"/console/{name}": each for name, each in steps.items()}
    table = {f"/v1/{name}": each for name, each in tools.items()} | {
        f"/{name}": each for name, each in operations.items()
    }
    return [(path, body) for path, bodies in (routes | table).items() for body in bodies]


@every_index
def test_no_tool_or_route_shows_or_changes_another_library(site, teams):
    theirs = teams.zebra
    before = (site.services.ledger.get_many(theirs.all), theirs.brain.get_gaps(), theirs.brain.get_stats())
    assert teams.walrus.brain.get_stats().entries == teams.walrus.brain.analyze_graph().total_nodes == 3
    for path, body in requests_about(theirs.entry, theirs.claim, "zebra-notes"):
        reply = site.post(teams.walrus.key, path, body, Accept="application/json, text/event-stream")
        assert reply.status_code < 500, (path, reply.text)
        sent = json.dumps(body) + (theirs.entry if "get_gaps" in f"{path}{body}" else "")  # It was asked as a question.
        shown = reply.text.replace("zebra-notes", "") if "zebra-notes" in sent else reply.text
        for secret in ("zebra", teams.shared, theirs.claim, *theirs.all):
            assert secret not in shown or (secret != "zebra" and secret in sent), (path, body, reply.text)
    assert (site.services.ledger.get_many(theirs.all), theirs.brain.get_gaps(), theirs.brain.get_stats()) == before
    assert theirs.brain.search_first(OPEN_QUESTION, claim=False).claim.claim_id == theirs.claim


def test_another_librarys_entry_looks_just_like_none(site, teams):
    teams.zebra.brain.delete_entry(purged := teams.zebra.brain.ingest_fragment("Gone.").entry_id, purge=True)
    for hidden in (teams.zebra.entry, purged, teams.shared):
        for (path, body), (_, other) in zip(
            requests_about(hidden, "", ""), requests_about(ABSENT, "", ""), strict=True
        ):
            if hidden in json.dumps(body) and "query" not in json.dumps(body):
                one, two = (site.post(teams.walrus.key, path, each).text for each in (body, other))
                assert one.replace(hidden, ABSENT) == two, path


@both_homes
def test_shared_entries_may_be_read_and_never_written(site, teams):
    brain = site.brain(site.key("reader", "acme", read_shared=True))
    long_name = agent(site.services, "root").ingest_fragment("A gateway port.", library="x" * 300).entry_id
    assert set(ids(brain.search_brain("gateway", threshold=0, include_inactive=True))) == {
        *teams.walrus.all,
        teams.shared,
    }
    assert brain.get_stats().entries == brain.analyze_graph().total_nodes == 4
    assert ids(site.brain(site.key("long", "x" * 300)).get_recent()) == [long_name]
    for change in (
        lambda: brain.update_entry(teams.shared, title="Mine"),
        lambda: brain.delete_entry(teams.shared),
        lambda: brain.restore_entry(teams.shared),
        lambda: brain.ingest_fragment("No gateway has one.", supersedes=teams.shared),
        lambda: brain.ingest_fragment("Hello.", library="zebra-inc"),
        lambda: brain.get_recent(library="zebra-inc"),
    ):
        with pytest.raises(Forbidden):
            change()
    assert brain.get_entry(teams.shared).version == 1
    assert brain.get_stats().entries == 4


@both_homes
def test_writes_go_to_the_first_library_unless_they_name_another(site):
    brain = site.brain(site.key("consultant", "acme", "globex"))
    assert brain.whoami().model_dump()["libraries"] == ["acme", "globex"]
    first, second = brain.ingest_fragment("Same text."), brain.ingest_fragment("Same text.", library="globex")
    correction = brain.ingest_fragment("Other text.", supersedes=second.entry_id)
    assert [brain.get_entry(each.entry_id).library for each in (first, second, correction)] == [
        "acme",
        "globex",
        "globex",
    ]


@both_homes
def test_a_question_is_shared_only_by_keys_that_have_all_the_libraries_it_was_put_to(site):
    ada, bo, cy = (site.brain(site.key(name, library)) for name, library in (("ada", "a"), ("bo", "a"), ("cy", "b")))
    both, root = site.brain(site.key("both", "a", "b")), site.brain(site.key("root"))
    claim = ada.search_first(OPEN_QUESTION).claim.claim_id
    asked = (
        bo.search_first(OPEN_QUESTION),
        both.search_first(OPEN_QUESTION, library="a"),
        cy.search_first(OPEN_QUESTION),
    )
    assert [each.verdict for each in asked] == ["claimed", "claimed", "missing"]
    both.search_first("Will b buy a?")
    root.search_first("Is a paying us late?")
    assert [[gap.count for gap in each.get_gaps()] for each in (ada, cy)] == [[3], [1]]
    assert [len(each.get_gaps()) for each in (both, root)] == [3, 4]
    stored = root.ingest_fragment("The board approves the budget.", answers=claim).entry_id
    assert (root.get_entry(stored).library, bo.search_first(OPEN_QUESTION).verdict) == ("a", "found")
    assert [gap.libraries for gap in root.get_gaps() if gap.query == OPEN_QUESTION] == [["b"]]
    assert cy.search_first(OPEN_QUESTION, claim=False).claim.agent_id == "cy"


def test_a_correction_across_libraries_shows_on_neither_side(site):
    ada, cy, root = site.brain(site.key("ada", "a")), site.brain(site.key("cy", "b")), site.brain(site.key("root"))
    old = ada.ingest_fragment("The limit is 5.").entry_id
    new = root.ingest_fragment("The limit is 9.", supersedes=old, library="b").entry_id
    assert new not in ada.get_entry(old).model_dump_json() + ada.ingest_fragment("The limit is 5.").model_dump_json()
    assert old not in cy.update_entry(new, title="Limit").model_dump_json()
    ada.restore_entry(old, version=1)
    assert (root.get_entry(old).superseded_by, root.get_entry(new).supersedes) == (new, old)


@both_homes
def test_a_replica_holds_only_what_its_key_may_read_now(site, teams, tmp_path):
    def holds(text):
        return any(text.encode() in each.read_bytes() for each in tmp_path.glob("replica.db*"))

    key = site.key("consultant", "acme", "zebra-inc")
    with site.brain(key, tmp_path / "replica.db") as brain:
        assert (brain.get_stats().entries, holds("Every zebra")) == (6, False)
        narrow_key(site.services.store, key_id(key), libraries=["acme"])
        assert brain.get_stats() == teams.walrus.brain.get_stats()
        teams.zebra.brain.ingest_fragment("One more zebra.")
        assert (brain.get_stats().entries, holds("zebra"), any(map(holds, teams.zebra.all))) == (3, False, False)
        with pytest.raises(Forbidden):
            brain.get_recent(library="zebra-inc")
        index(site.services, teams.walrus.vault, library="elsewhere", adopt=True)
        assert (brain.get_stats().entries, holds("A walrus gateway")) == (1, False)
        with site.brain("fb_mistyped", tmp_path / "replica.db") as other, pytest.raises(Unauthorized):
            other.get_stats()
        assert holds("walrus")
        revoke_key(site.services.store, key_id(key))
        with pytest.raises(Unauthorized):
            brain.get_stats()
        assert not holds("walrus")


def test_a_collection_stays_in_its_library_and_a_limited_key_cannot_take_it(site, teams):
    assert index(site.services, teams.zebra.vault, adopt=True).unchanged == 2
    with pytest.raises(Forbidden, match="--collection"):
        index_sources(
            site.remote(teams.walrus.key), OPERATOR, [LocalSource(teams.zebra.vault, IndexOptions(adopt=True))]
        )
    with pytest.raises(Conflict, match="--adopt"):
        index_sources(site.remote(teams.zebra.key), OPERATOR, [LocalSource(teams.zebra.vault, IndexOptions())])
    with pytest.raises(NotFound):
        teams.walrus.brain.get_entry(collection="zebra-notes", id="Plan.md")


def test_a_key_expires_and_is_never_widened(site, monkeypatch):
    key = site.key("guest", "acme", scope="write", expires="1h")
    for wider in ({"libraries": ["acme", "other"]}, {"scope": "admin"}):
        with pytest.raises(Invalid, match="widened"):
            narrow_key(site.services.store, key_id(key), **wider)
    assert site.brain(key).whoami().scope == "write"
    later(monkeypatch, keys, 3_601)
    with pytest.raises(Unauthorized, match="expired"):
        site.brain(key).whoami()


def test_the_command_line_makes_lists_and_narrows_keys():
    create = ["keys", "create", "--agent", "ada", "--ship", "s"]
    made = run_json(*create, "--library", " acme ", "--library", "b", "--read-shared", "--expires", "30d", "--rate", 9)
    assert (made["libraries"], made["read_shared"], made["rate"]) == (["acme", "b"], True, 9)
    narrowed = run_json("keys", "narrow", made["key_id"], "--library", "b", "--no-read-shared", "--scope", "read")
    assert (narrowed["libraries"], narrowed["read_shared"], narrowed["scope"]) == (["b"], False, "read")
    assert run_json("keys", "list") == [narrowed]
    for bad in (["--library", " "], ["--read-shared"], ["--expires", "soon"], ["--expires", "2001-01-01"]):
        run(*create, *bad, status=1)


def test_an_answer_goes_where_its_question_was_asked(site):
    both, root = site.brain(site.key("both", "a", "b")), site.brain(site.key("root"))
    site.brain(site.key("cy", "b", scope="read")).search_first("Will b buy Hooli?")
    assert root.get_entry(both.ingest_fragment("In March.", answers="Will b buy Hooli?").entry_id).library == "b"
    claim = both.search_first("When is the merger announced?").claim.claim_id
    for blank in (None, ""):
        with pytest.raises(Invalid, match="library"):
            root.ingest_fragment("In May.", answers=claim, library=blank)
    assert root.get_entry(both.ingest_fragment("In May.", answers=claim).entry_id).library == "a"


def test_deleting_a_correction_frees_what_it_replaced_in_another_library(site):
    ada, cy, root = site.brain(site.key("ada", "a")), site.brain(site.key("cy", "b")), site.brain(site.key("root"))
    old = ada.ingest_fragment("The limit is 5.").entry_id
    cy.delete_entry(root.ingest_fragment("The limit is 9.", supersedes=old, library="b").entry_id)
    assert ids(ada.get_recent()) == [old]


@pytest.mark.parametrize("over_http", [False, True])
def test_a_collection_moves_to_a_library_whole(site, tmp_path, over_http):
    def sync(path, key=None, **options):
        place = site.remote(key or site.key("root")) if over_http or key else site.services
        return index_sources(place, OPERATOR, [LocalSource(path, IndexOptions(**options))])

    vault = write_files(
        tmp_path / "vault", {"a.md": "A.", "early.md": "E.", "late.md": "L.", "r.jsonl": '{"id": 1, "body": "R."}'}
    )
    outsider = site.brain(site.key("cy", "b", read_shared=True))
    sync(vault)
    late = outsider.get_entry(collection="vault", id="late.md").entry_id
    (vault / "early.md").unlink()
    sync(vault)
    (vault / "late.md").unlink()
    write_files(vault, {"r.jsonl": "{broken"})
    sync(vault, library="a")
    key = site.key("ada", "a")
    assert (outsider.get_recent(), site.brain(key).get_stats().entries) == ([], 2)
    with pytest.raises(NotFound):
        outsider.get_entry(late, version=1)
    sync(vault, collection="theirs", library="b")
    assert (site.brain(key).get_stats().entries, outsider.get_stats().collections) == (2, {"theirs": 1})
    assert sync(write_files(vault, {"early.md": "Back."}), key, adopt=True).added == 1
    with pytest.raises(Invalid, match="--collection 'vault'"):
        sync(vault.rename(tmp_path / "renamed"), key, adopt=True)


def test_a_teams_vote_on_a_shared_entry_stays_within_the_team(site):
    ada, cy = (site.brain(site.key(name, name, read_shared=True)) for name in ("ada", "cy"))
    root = site.brain(site.key("root"))
    shared = root.ingest_fragment("It uses port 443.", answers=QUESTION).entry_id
    ada.give_feedback(shared, "wrong", note="Our secret port is 8443.")
    assert [each.search_first(QUESTION).reason for each in (ada, cy, root)] == ["disputed", None, "disputed"]
    assert (cy.get_review(), list(cy.get_usage().agents)) == ([], ["cy"])
    assert "secret" not in site.post(site.key("cy", "cy", read_shared=True), "/feed", {"cursor": None, "most": 9}).text
