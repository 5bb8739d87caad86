"""`get_connections` and `analyze_graph`."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from fleetbrain import results
from fleetbrain.core.errors import Invalid, NotFound, TooLarge, Unavailable, shown
from fleetbrain.core.filters import Filters
from fleetbrain.graph.cache import cached
from fleetbrain.graph.network import Edge, Kind, Network
from fleetbrain.graph.reports import Analysis
from fleetbrain.graph.spreading import spread
from fleetbrain.readers.kinds import kind_of
from fleetbrain.retrieval.calibration import Calibration, calibrate
from fleetbrain.retrieval.embedding import DEFAULT_MODEL
from fleetbrain.retrieval.legibility import in_other_script
from fleetbrain.services import Services

# Semantic edges and bridges take time by the square of the notes, and a server has 25 s. See docs/benchmarks.md.
MOST_NOTES = 20_000
MOST_NOTES_FOR_BRIDGES = 15_000

_MOST_LISTED = 1_000  # of each list in a reply


def connections(services: Services, name: str, depth: int, kind: Kind, collection: str | None) -> results.Connections:
    view = view_of(services, kind, collection)
    network = view.network
    note = network.names.find(name)
    paths = view.analysis.paths(note, depth)[:_MOST_LISTED] if depth > 1 else []
    similar = network.similar([note])[0]
    return results.Connections(
        **view.ref(note),
        outgoing=view.edges(network.outgoing([note])[0]),
        incoming=view.edges(network.incoming(note)),
        semantic=[results.Neighbour(**view.ref(at), similarity=cosine) for at, cosine in similar.items()],
        paths={view.note_id(path[-1]): view.route(path) for path in paths},
        unresolved=[target for target in network.unresolved(note) if kind_of(target) != "binary"][:_MOST_LISTED],
    )


def analyze(
    services: Services, report: str, limit: int, start: str | None, end: str | None, kind: Kind, collection: str | None
) -> results.GraphStats | list[results.Hub] | list[results.Bridge] | results.Route:
    if any((name is not None) != (report == "path") for name in (start, end)):
        raise Invalid("start and end name the two notes of report=path; give both for that report, and for no other")
    view = view_of(services, kind, collection, MOST_NOTES_FOR_BRIDGES if report == "bridges" else None)
    ends = [view.network.names.find(name) for name in (start, end) if name is not None]
    analysis = view.analysis
    if report == "stats":
        return results.GraphStats.model_validate(analysis.stats())
    if report == "bridges":
        return [results.Bridge(**view.ref(at), betweenness=value) for at, value in analysis.bridges(limit)]
    if report == "hubs":
        return [
            results.Hub(**view.ref(at), centrality=value, in_degree=into, out_degree=out, total_degree=into + out)
            for at, value in analysis.hubs(limit)
            for into, out in [(analysis.graph.in_degree(at), analysis.graph.out_degree(at))]
        ]
    if not (path := analysis.path(*ends)):
        raise NotFound(
            f"no path leads from {shown(start)} to {shown(end)}; edges have a direction, so try the way back"
        )
    return view.route(path)


def activated(
    services: Services, scores: Mapping[str, float], rounds: int, collection: str | None
) -> list[tuple[results.NoteRef, float]]:
    """The notes that activation reaches from these entries, strongest first."""
    view = view_of(services, "all", collection)
    seeds = {at: scores[node.entry_id] for at, node in enumerate(view.network.nodes) if node.entry_id in scores}
    return [(results.NoteRef(**view.ref(at)), level) for at, level in spread(view.network, seeds, rounds)]


def view_of(services: Services, kind: Kind, collection: str | None, most: int | None = None) -> "View":
    if kind != "explicit":
        services.schedule.catch_up()
    name = (services.access, services.settings, kind, collection)
    view = cached(services, name, lambda: View(services, kind, collection))
    if len(view.network.nodes) > (most or MOST_NOTES):
        raise _too_large(most or MOST_NOTES)
    return view


def _too_large(most: int) -> TooLarge:
    return TooLarge(f"the graph has over {most:,} notes, which is the limit for this; name a smaller collection")


class View:
    """The network of a brain or of one collection, with its notes as results name them."""

    def __init__(self, services: Services, kind: Kind, collection: str | None) -> None:
        calibration, settings = Calibration(), services.settings
        if kind != "explicit":
            with suppress(Unavailable):  # The vectors are stored. Only the scale of another model needs that model.
                calibration = calibrate(services.indexer.embedder())
        nodes = services.index.nodes(Filters.parse({"collection": collection}), MOST_NOTES + 1)
        if len(nodes) > MOST_NOTES:
            raise _too_large(MOST_NOTES)
        if collection and not nodes:
            raise NotFound(f"there is no collection {shown(collection)} with notes in it; get_stats lists the names")
        if services.indexer.model_name == DEFAULT_MODEL:  # It would join all the notes of a script that it cannot read.
            nodes = [node._replace(centroid=None) if in_other_script(node.title) else node for node in nodes]
        self.network = Network(nodes, kind, settings.edge_cosine, settings.edges_per_note, calibration)
        self._uses = Counter(node.id for node in nodes)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.network)

    def note_id(self, note: int) -> str:
        node = self.network.nodes[note]
        return node.id if node.id and self._uses[node.id] == 1 else node.entry_id

    def ref(self, note: int) -> dict[str, Any]:
        node = self.network.nodes[note]
        return {"entry_id": node.entry_id, "note_id": self.note_id(note), "title": node.title}

    def edges(self, edges: dict[int, Edge]) -> list[results.Edge]:
        return [results.Edge(**self.ref(at), **edge._asdict()) for at, edge in list(edges.items())[:_MOST_LISTED]]

    def route(self, path: list[int]) -> results.Route:
        end = self.network.nodes[path[-1]]
        return results.Route(
            entry_id=end.entry_id, title=end.title, path=list(map(self.note_id, path)), length=len(path) - 1
        )
