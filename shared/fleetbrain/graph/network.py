"""The directed graph of notes: at most one edge for each ordered pair, and a link wins over resemblance.

Edges are worked out for the notes that are asked about, so one note's connections do not cost the whole graph.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from fleetbrain.core.documents import batched
from fleetbrain.core.ports import Node
from fleetbrain.graph.names import Names
from fleetbrain.retrieval.calibration import Calibration

Kind = Literal["all", "explicit", "semantic"]

_COMPARED_AT_ONCE = 512


class Edge(NamedTuple):
    type: Literal["explicit", "semantic"]
    weight: float


LINK = Edge("explicit", 1.0)


class Network:
    def __init__(
        self, nodes: Iterable[Node], kind: Kind, least_cosine: float, most_edges: int, calibration: Calibration
    ) -> None:
        self.nodes = sorted(nodes, key=lambda node: (node.collection or "", node.id or node.entry_id))
        self.names = Names(self.nodes)
        self._kind = kind
        self._least_cosine = (least_cosine - calibration.offset) / calibration.slope
        self._most_edges = most_edges
        self._calibration = calibration
        with_vectors = [(at, node.centroid) for at, node in enumerate(self.nodes) if node.centroid is not None]
        self._embedded = np.array([at for at, _ in with_vectors], np.intp)
        self._vectors = np.array([vector for _, vector in with_vectors], np.float32)
        self._row_of = {at: row for row, (at, _) in enumerate(with_vectors) if kind != "explicit"}

    def outgoing(self, notes: Sequence[int]) -> list[dict[int, Edge]]:
        """For each of these notes, its edges by the note that they lead to: links first, then the nearest."""
        edges = []
        for note, similar in zip(notes, self.similar(notes), strict=True):
            links = dict.fromkeys(self._links[note], LINK)
            edges.append(links | {at: Edge("semantic", cosine) for at, cosine in similar.items() if at not in links})
        return edges

    def incoming(self, note: int) -> dict[int, Edge]:
        sources = [at for at, targets in enumerate(self._links) if note in targets]
        if note in self._row_of:
            # A little below the line, since sums in another order can differ in the last digit.
            near = self._vectors @ self._vectors[self._row_of[note]] >= self._least_cosine - 1e-4
            sources += self._embedded[near].tolist()
        found = {at: edges[note] for at, edges in zip(sources, self.outgoing(sources), strict=True) if note in edges}
        return dict(sorted(found.items(), key=lambda item: (item[1].type, -item[1].weight)))

    def similar(self, notes: Sequence[int]) -> list[dict[int, float]]:
        """For each of these notes, its nearest notes with their cosines."""
        found: dict[int, dict[int, float]] = {}
        for batch in batched((at for at in notes if at in self._row_of), _COMPARED_AT_ONCE):
            rows = [self._row_of[at] for at in batch]
            block = self._vectors[rows] @ self._vectors.T
            block[range(len(rows)), rows] = -2
            for note, cosines in zip(batch, block, strict=True):
                near = np.flatnonzero(cosines >= self._least_cosine)
                rounded = self._calibration(cosines[near]).astype(float).round(4)
                best = np.argsort(-rounded, kind="stable")[: self._most_edges]
                found[note] = dict(zip(self._embedded[near[best]].tolist(), rounded[best].tolist(), strict=True))
        return [found.get(note, {}) for note in notes]

    def unresolved(self, note: int) -> list[str]:
        targets = self.nodes[note].links if self._kind != "semantic" else ()
        return [target.removeprefix("./") for target in targets if self.names.resolve(target, note) is None]

    @cached_property
    def _links(self) -> list[dict[int, None]]:
        """For each note, those that it links to, in the order of its text. A link to itself is no edge."""
        links = []
        for source, node in enumerate(self.nodes):
            found = (self.names.resolve(target, source) for target in (node.links if self._kind != "semantic" else ()))
            links.append(dict.fromkeys(at for at in found if at is not None and at != source))
        return links
