"""Edits a JSON file that may have comments, and leaves every other byte as it is.

A new member goes first in its object or array, where taking it out again gives back the very same text.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser

from fleetbrain.core.errors import Invalid

_PUNCTUATION = ("{", "}", "[", "]", ",", "comment")


class JsonFile:
    def __init__(self, text: bytes) -> None:
        self.text = text if text.strip() else b"{}\n"
        self._newline = "\r\n" if b"\r\n" in text else "\n"
        self._find([])

    @property
    def value(self) -> Any:
        return self.get([])

    def get(self, path: Sequence[str]) -> Any:
        """None if it is absent."""
        return _value(node) if (node := self._find(path)) else None

    def set(self, path: Sequence[str], value: object) -> None:
        if node := self._find(path):
            if _value(node) != value:
                self._splice(node.start_byte, node.end_byte, self._written(value, len(path)))
        elif parent := self._find(path[:-1]):
            self._insert(parent, "object", f"{json.dumps(path[-1])}: {self._written(value, len(path))}", path)
        else:
            self.set(path[:-1], {path[-1]: value})

    def add_item(self, path: Sequence[str], value: object) -> None:
        if array := self._find(path):
            self._insert(array, "array", self._written(value, len(path) + 1), [*path, ""])
        else:
            self.set(path, [value])

    def remove(self, path: Sequence[str]) -> None:
        """With the objects above it that this leaves empty."""
        if path and (node := self._find(path)) and node.parent:
            self._cut(node.parent)
            self._remove_if_empty(path[:-1])

    def remove_items(self, path: Sequence[str], is_ours: Callable[[Any], bool]) -> None:
        while (array := self._find(path)) and (
            item := next((it for it in _members(array) if is_ours(_value(it))), None)
        ):
            self._cut(item)
            self._remove_if_empty(path)

    def _remove_if_empty(self, path: Sequence[str]) -> None:
        if (node := self._find(path)) and node.child_count == 2:
            self._splice(node.start_byte + 1, node.end_byte - 1, "")
            self.remove(path)

    def _find(self, path: Sequence[str]) -> Node | None:
        document = Parser(Language(tree_sitter_json.language())).parse(self.text).root_node
        if document.has_error or [each.type for each in _members(document)] != ["object"]:
            raise Invalid("it is not a valid JSON object")
        node: Node | None = _members(document)[0]
        for depth, name in enumerate(path):
            if node and node.type != "object":
                raise Invalid(f"its {path[depth - 1]} is not an object")
            pairs = [each for each in _members(node) if _value(_members(each)[0]) == name] if node else []
            node = pairs[-1].child_by_field_name("value") if pairs else None
        return node

    def _insert(self, parent: Node, kind: str, member: str, path: Sequence[str]) -> None:
        if parent.type != kind:
            raise Invalid(f"its {path[-2]} is not an {kind}")
        after = "," if _members(parent) else self._line(len(path) - 1) if parent.child_count == 2 else ""
        self._splice(parent.start_byte + 1, parent.start_byte + 1, self._line(len(path)) + member + after)

    def _cut(self, member: Node) -> None:
        siblings = member.parent.children if member.parent else []
        at = siblings.index(member)
        commas = [each for each in siblings[at:] if each.type == ","] or [it for it in siblings if it.type == ","][-1:]
        # A line break that ends a comment must stay.
        start = member.start_byte if siblings[at - 1].type == "comment" else siblings[at - 1].end_byte
        for begin, end in sorted([(start, member.end_byte), *(each.byte_range for each in commas[:1])], reverse=True):
            self._splice(begin, end, "")

    def _written(self, value: object, depth: int) -> str:
        return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", self._line(depth))

    def _line(self, depth: int) -> str:
        return self._newline + "  " * depth

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text.encode() + self.text[end:]


def _members(node: Node) -> list[Node]:
    return [each for each in node.children if each.type not in (*_PUNCTUATION, ":")]


def _value(node: Node) -> Any:
    if node.type == "object":
        return {_value(_members(pair)[0]): _value(_members(pair)[-1]) for pair in _members(node)}
    if node.type == "array":
        return [_value(each) for each in _members(node)]
    return json.loads(node.text or b"", strict=False)
