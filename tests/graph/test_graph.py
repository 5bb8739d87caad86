"""Links, semantic edges and reports."""

import random

import networkx
import pytest

from fleetbrain import Invalid, NotFound, TooLarge
from fleetbrain.core.settings import Settings
from fleetbrain.graph import connections
from tests.helpers import agent, both_homes, index, write_files


@pytest.fixture
def vault(tmp_path):
    def indexed(services, files, name="vault"):
        index(services, write_files(tmp_path / name, files))
        return agent(services, "ada")

    return indexed


def names(edges):
    return sorted(edge.note_id for edge in edges)


def test_nothing_inside_code_is_a_link_or_a_heading(local, vault):
    note = "Use `[[Alpha]]` here.\n\n~~~\n# setup\nif [[ -f x ]]; then #tag\n~~~"
    note += "\n\n    [[Alpha]]\n\nSee [[Beta]], \\[[Alpha]]."
    brain = vault(local, {"n.md": note, "Alpha.md": "a", "Beta.md": "b"})
    found = brain.get_connections("n.md")
    assert (found.title, names(found.outgoing), found.unresolved) == ("n", ["Beta.md"], [])
    [hit] = brain.search_brain("setup", mode="keyword")
    assert (hit.heading, hit.tags) == (None, [])


def test_every_form_of_link_resolves(local, vault):
    forms = [
        "| a | b |\n|---|---|\n| [[ops/Release 2.4 plan\\|plan]] | x |",
        "[[Release 2.4 plan#Risks]]",
        "[[release 2.4 plan.md]]",
        "![[Release 2.4 plan#^b1]]",
        "[[R24]]",
        "[the plan](../ops/Release%202.4%20plan.md#risks)",
        "[the plan][1]\n\n[1]: <../ops/Release 2.4 plan.md>",
        "---\nrelated:\n  - '[[R24|it]]'\n---\n",
        "---\nété: à\nup: [[Release 2.4 plan]]\n---\n",
        "- a list\n\t- > [[ ../ops/Release 2.4 plan | it ]]",
    ]
    files = {f"from/{number}.md": form for number, form in enumerate(forms)}
    brain = vault(local, {"ops/Release 2.4 plan.md": "---\naliases: [R24]\n---\nThe plan. [[#Risks]]", **files})
    found = brain.get_connections("R24", kind="explicit")
    assert (names(found.incoming), found.outgoing) == (sorted(files), [])


def test_a_file_name_beats_an_alias_and_the_nearer_file_wins(local, vault):
    files = {
        "x/from.md": "[[Plan]] [[Log]] [web](https://example.org/Log) [[Absent]] ![[p.png]]",
        "deep/er/Plan.md": "p",
    }
    brain = vault(local, {**files, "other.md": "---\nalias: Plan\n---\no", "x/Log.md": "near", "a/Log.md": "far"})
    vault(local, {"Absent.md": "In another vault."}, "second")
    found = brain.get_connections("from", kind="explicit")
    assert (names(found.outgoing), found.unresolved) == (["deep/er/Plan.md", "x/Log.md"], ["Absent"])


def test_an_exact_name_beats_a_partial_one_and_an_ambiguous_one_lists_candidates(local, vault):
    brain = vault(local, {"a/Rust macros.md": "1", "Rust.md": "2", "b/Rust traits.md": "3"})
    assert brain.get_connections("rust").note_id == "Rust.md"
    assert brain.get_connections("trait").note_id == "b/Rust traits.md"
    with pytest.raises(Invalid, match=r"3 notes.*a/Rust macros\.md"):
        brain.get_connections("rus")
    with pytest.raises(NotFound, match="'go'"):
        brain.get_connections("go")


@both_homes
def test_semantic_edges_join_notes_that_say_the_same_and_no_empty_ones(services, vault):
    files = {
        "tea.md": "Green tea is brewed at eighty degrees for two minutes.",
        "sencha.md": "Brew green tea for two minutes in water of eighty degrees.",
        "tax.md": "Quarterly tax returns are due in April.",
    }
    empty = {f"Untitled {number}.md": "---\ntype: note\nstatus: new\n---\n## Notes\n![[x.base]]" for number in range(3)}
    brain = vault(services, files | empty)
    fragment = brain.ingest_fragment("For green tea, use water at eighty degrees and wait two minutes. See [[tax]].")
    found = brain.get_connections("tea.md")
    assert names(found.semantic) == names(found.outgoing) == names(found.incoming) == ["sencha.md", fragment.entry_id]
    assert all(edge.type == "semantic" and 0.65 <= edge.weight < 1 for edge in found.outgoing)
    assert names(brain.get_connections("tax").incoming) == [fragment.entry_id]
    stats = brain.analyze_graph("stats")
    assert (stats.total_nodes, stats.explicit_edges, stats.semantic_edges, stats.isolated_nodes) == (7, 1, 6, 3)


def test_semantic_edges_follow_the_settings(local, vault):
    brain = vault(
        local, {f"{number}.md": "The very same words stand in every one of these notes." for number in range(8)}
    )
    assert len(brain.get_connections("0.md").semantic) == 5
    Settings.change(local.store, {"edges_per_note": 2})
    assert len(brain.get_connections("0.md").semantic) == 2
    Settings.change(local.store, {"edge_cosine": 0.999})
    assert brain.analyze_graph("stats").total_edges == 0


def test_depth_and_paths_follow_outgoing_edges_and_every_change(local, vault):
    brain = vault(local, {"a.md": "[[b]]", "b.md": "[[c]]", "c.md": "[[d]]", "d.md": "end"})
    assert brain.get_connections("a.md").paths == {}
    paths = brain.get_connections("a.md", depth=2).paths
    assert {name: (each.path, each.length) for name, each in paths.items()} == {
        "b.md": (["a.md", "b.md"], 1),
        "c.md": (["a.md", "b.md", "c.md"], 2),
    }
    assert brain.analyze_graph("path", start="a.md", end="d.md").length == 3
    with pytest.raises(NotFound, match="no path"):
        brain.analyze_graph("path", start="d.md", end="a.md")
    vault(local, {"a.md": "[[d]]"})
    assert brain.analyze_graph("path", start="a.md", end="d.md").path == ["a.md", "d.md"]


@pytest.mark.parametrize("seed", range(3))
def test_hubs_and_bridges_equal_those_of_networkx(local, vault, seed):
    chance, words = random.Random(seed), ["walrus seal otter whale dolphin", "oak birch elm beech maple", "", ""]
    notes = [f"n{number}.md" for number in range(60)]
    links = {note: chance.sample(notes, chance.randrange(3)) for note in notes}
    brain = vault(
        local,
        {note: f"# Note\n{chance.choice(words) * 3} {' '.join(f'[[{to}]]' for to in links[note])}" for note in notes},
    )
    graph = networkx.DiGraph({note: names(brain.get_connections(note).outgoing) for note in notes})
    stats = brain.analyze_graph("stats")
    assert stats.explicit_edges == sum(to != note for note in notes for to in links[note])
    assert stats.semantic_edges > 0
    assert stats.total_edges == graph.number_of_edges()
    assert stats.connected_components == networkx.number_weakly_connected_components(graph)
    assert all(names(brain.get_connections(note).incoming) == sorted(graph.predecessors(note)) for note in notes)
    for report, field, theirs in [
        ("hubs", "centrality", networkx.degree_centrality),
        ("bridges", "betweenness", networkx.betweenness_centrality),
    ]:
        ours = {row.note_id: getattr(row, field) for row in brain.analyze_graph(report, limit=100)}
        assert ours == pytest.approx({note: value for note, value in theirs(graph).items() if value})
        assert list(ours.values()) == pytest.approx(sorted(ours.values(), reverse=True))


def test_an_empty_graph_has_reports_and_a_huge_one_is_refused(local, vault, monkeypatch):
    brain = agent(local, "ada")
    assert (brain.analyze_graph("stats").total_nodes, brain.analyze_graph("hubs"), brain.analyze_graph("bridges")) == (
        0,
        [],
        [],
    )
    monkeypatch.setattr(connections, "MOST_NOTES", 2)
    vault(local, {"a.md": "a", "b.md": "b"})
    vault(local, {"c.md": "c"}, "second")
    with pytest.raises(TooLarge, match="collection"):
        brain.analyze_graph("hubs")
    assert brain.analyze_graph("stats", collection="vault").total_nodes == 2
    monkeypatch.setattr(connections, "MOST_NOTES_FOR_BRIDGES", 1)
    with pytest.raises(TooLarge):
        brain.analyze_graph("bridges", collection="vault")
