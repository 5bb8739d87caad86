"""The graph, with what a picture needs beyond the tools' results."""

from itertools import pairwise
from typing import Any

from fleetbrain.arguments import Address, Label
from fleetbrain.graph.connections import connections, view_of
from fleetbrain.graph.network import Kind
from fleetbrain.server.console.viewer import Viewer


def around(viewer: Viewer, note: Address, kind: Kind = "all", collection: Label | None = None) -> dict[str, Any]:
    """Two steps out. `onward` says, for each note, how many others it is joined to, in either direction."""
    found = connections(viewer.services, note, 2, kind, collection)
    view = view_of(viewer.services, kind, collection)
    shown = {edge.entry_id for edge in (*found.incoming, *found.outgoing)}
    shown |= {route.entry_id for route in found.paths.values()}
    graph = view.analysis.graph
    onward = {
        node.entry_id: len(set(graph.neighbors_undirected(at))) - 1
        for at, node in enumerate(view.network.nodes)
        if node.entry_id in shown
    }
    return found.model_dump() | {"onward": onward}


def way(
    viewer: Viewer, start: Address, end: Address, kind: Kind = "all", collection: Label | None = None
) -> dict[str, Any]:
    """The shortest path from start to end, or else back. Each note has the kind of edge that leads to it."""
    view = view_of(viewer.services, kind, collection)
    first, last = map(view.network.names.find, (start, end))
    path = view.analysis.path(first, last) or view.analysis.path(last, first) or []
    edges = [None, *(view.analysis.graph.get_edge_data(*pair).type for pair in pairwise(path))]
    notes = [view.ref(at) | {"type": edge} for at, edge in zip(path, edges, strict=False)]
    return {"notes": notes, "backwards": bool(path) and path[0] != first}
