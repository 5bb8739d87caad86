"""Measures of the whole graph, by rustworkx."""

from contextlib import suppress

import numpy as np
import rustworkx

from fleetbrain.core.limits import RESULTS
from fleetbrain.graph.betweenness import TooDeep, betweenness
from fleetbrain.graph.network import Edge, Network

_LARGE_GRAPH = 3_000  # notes; below this rustworkx takes about a second


class Analysis:
    def __init__(self, network: Network) -> None:
        self._bridges: list[tuple[int, float]] | None = None
        notes = range(len(network.nodes))
        self.graph: rustworkx.PyDiGraph[int, Edge] = rustworkx.PyDiGraph()
        self.graph.add_nodes_from(notes)
        self.graph.add_edges_from(
            [
                (source, target, edge)
                for source, edges in enumerate(network.outgoing(notes))
                for target, edge in edges.items()
            ]
        )

    def stats(self) -> dict[str, float]:
        """Components ignore direction."""
        notes, edges = self.graph.num_nodes(), self.graph.num_edges()
        links = sum(edge.type == "explicit" for edge in self.graph.edges())
        sizes = [len(component) for component in rustworkx.weakly_connected_components(self.graph)]
        return {
            "total_nodes": notes,
            "total_edges": edges,
            "explicit_edges": links,
            "semantic_edges": edges - links,
            "isolated_nodes": sizes.count(1),
            "connected_components": len(sizes),
            "largest_component": max(sizes, default=0),
            "avg_degree": 2 * edges / max(notes, 1),
        }

    def hubs(self, limit: int) -> list[tuple[int, float]]:
        """By degree centrality: edges in and out, over the number of other notes."""
        return _top(dict(rustworkx.digraph_degree_centrality(self.graph)), limit) if self.graph.num_edges() else []

    def bridges(self, limit: int) -> list[tuple[int, float]]:
        """By betweenness: the share of all shortest directed paths that pass through a note."""
        if self._bridges is None:
            self._bridges = _top(self._betweenness(), RESULTS)
        return self._bridges[:limit]

    def _betweenness(self) -> dict[int, float]:
        if (notes := self.graph.num_nodes()) >= _LARGE_GRAPH:
            with suppress(TooDeep):
                return dict(enumerate(betweenness(notes, np.array(self.graph.edge_list(), np.intp))))
        return dict(rustworkx.digraph_betweenness_centrality(self.graph, normalized=True))

    def path(self, start: int, end: int) -> list[int] | None:
        paths = rustworkx.digraph_dijkstra_shortest_paths(self.graph, start, end)
        return [start] if start == end else list(paths[end]) if end in paths else None

    def paths(self, start: int, depth: int) -> list[list[int]]:
        """A shortest path to each note within `depth` edges, nearest first."""
        found = rustworkx.digraph_dijkstra_shortest_paths(self.graph, start, None).values()
        return sorted((list(path) for path in found if len(path) <= depth + 1), key=lambda path: (len(path), path[-1]))


def _top(values: dict[int, float], limit: int) -> list[tuple[int, float]]:
    ranked = sorted(values.items(), key=lambda item: (-round(item[1], 12), item[0]))
    return [(note, value) for note, value in ranked[:limit] if value > 0]
