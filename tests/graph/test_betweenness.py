"""The quick betweenness for large graphs gives what NetworkX gives."""

import networkx
import numpy as np
import pytest

from fleetbrain.core.ports import Node
from fleetbrain.graph import reports
from fleetbrain.graph.betweenness import TooDeep, betweenness
from fleetbrain.graph.network import Network
from fleetbrain.retrieval.calibration import Calibration

GRID = networkx.convert_node_labels_to_integers(networkx.grid_2d_graph(9, 9)).to_directed()
CHAIN = networkx.path_graph(100, networkx.DiGraph)
SIZES = [(1, 0), (2, 1), (5, 0), (16, 40), (17, 200), (100, 120), (150, 700)]


def quick(graph):
    return dict(enumerate(betweenness(len(graph), np.array(graph.edges, np.intp))))


@pytest.mark.parametrize("graph", [GRID, *(networkx.gnm_random_graph(*size, seed=1, directed=True) for size in SIZES)])
def test_every_value_equals_that_of_networkx(graph):
    assert quick(graph) == pytest.approx(networkx.betweenness_centrality(graph), rel=1e-12, abs=0)


def test_a_long_chain_is_refused():
    with pytest.raises(TooDeep):
        quick(CHAIN)


@pytest.mark.parametrize("graph", [GRID, CHAIN])
def test_bridges_of_a_large_graph_are_the_same_by_either_way(graph, monkeypatch):
    nodes = [Node(f"{at:03}", "", None, None, (), [f"{to:03}" for to in graph[at]], None) for at in graph]
    analysis = reports.Analysis(Network(nodes, "explicit", 1, 0, Calibration()))
    monkeypatch.setattr(reports, "_LARGE_GRAPH", 10)
    theirs = {at: value for at, value in networkx.betweenness_centrality(graph).items() if value}
    assert dict(analysis.bridges(100)) == pytest.approx(theirs)
