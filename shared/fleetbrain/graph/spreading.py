"""Spreading activation: relevance flows from a search's hits along the graph, fading with each step."""

from collections.abc import Mapping

from fleetbrain.graph.network import Network

_DECAY = {"explicit": 0.8, "semantic": 0.5}
_FAINTEST = 0.05
_WIDEST_FRONT = 50


def spread(network: Network, seeds: Mapping[int, float], rounds: int) -> list[tuple[int, float]]:
    """Notes with their activation, strongest first. A note takes its strongest way in, so hubs do not pile it up."""
    activation, front = dict(seeds), list(seeds)
    for _ in range(rounds):
        raised = {}
        for source, edges in zip(front, network.outgoing(front), strict=True):
            for target, edge in edges.items():
                arriving = activation[source] * _DECAY[edge.type] * edge.weight
                if arriving > activation.get(target, _FAINTEST):
                    activation[target] = raised[target] = arriving
        front = sorted(raised, key=lambda note: -activation[note])[:_WIDEST_FRONT]
    return sorted(activation.items(), key=lambda item: (-item[1], item[0]))
