"""Marks a passage in a tree of text, and the query's words within it."""

from collections.abc import Iterator, Sequence

from fleetbrain.retrieval.excerpts import matches
from fleetbrain.server.console.tree import Node


def with_passage(nodes: list[Node], source: str, offset: int, passage: range, terms: Sequence[str]) -> list[Node]:
    """`source` is what the nodes were parsed from, and stands at `offset` in the entry.

    The parser says where each block is. Its texts come in the order of the source, and are looked for there.
    """
    position = 0

    def marked(node: Node, end: int) -> Iterator[Node]:
        nonlocal position
        if isinstance(node, str):
            for line in node.splitlines(keepends=True):
                if (found := source.find(line.strip(), position, end)) >= 0:
                    position = found + len(line.strip())
                    found -= len(line) - len(line.lstrip())
                # A line with an escape or an entity is not there as it reads. It follows on what was.
                start = offset + (found if found >= 0 else position)
                yield from _split(line, passage.start - start, passage.stop - start, terms)
        elif "at" in node and (node["end"] <= passage.start or node["at"] >= passage.stop):
            yield node
        else:
            if "at" in node:
                position, end = node["at"] - offset, node["end"] - offset
            yield node | {"children": [piece for child in node["children"] for piece in marked(child, end)]}

    return [piece for node in nodes for piece in marked(node, len(source))]


def _split(text: str, start: int, end: int, terms: Sequence[str]) -> list[Node]:
    start, end = max(start, 0), max(end, 0)
    if not (inside := text[start:end]):
        return [text]
    pieces: list[Node] = []
    done = 0
    for match in matches(inside, terms):
        if match.start >= done:
            pieces += [inside[done : match.start], {"type": "mark", "children": [inside[match.start : match.end]]}]
            done = match.end
    return [text[:start], {"type": "passage", "children": [*pieces, inside[done:]]}, text[end:]]
