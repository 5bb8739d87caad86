"""YAML front matter as plain JSON data, in the author's spelling: `no` is not false, and `1.10` is not 1.1."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from fleetbrain.core import limits
from fleetbrain.core.errors import TooLarge

_OPENING = re.compile(r"\A\s*?^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_PROPERTY = re.compile(r"^[\w-][\w -]*:", re.MULTILINE)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{0,6}[1-9])?")
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_EXPANDED_CHARS = 4 * limits.FRONT_MATTER_BYTES


class FrontMatter(NamedTuple):
    data: dict[str, Any]
    end: int
    """Where the text after the block starts."""
    problem: str | None = None


def blanked(text: str, end: int) -> str:
    """The text with spaces for its front matter: offsets hold, and the closing rule makes no heading of the block."""
    return "\n".rjust(end) + text[end:] if end else text


def read_front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not (opening and closing):
        return FrontMatter({}, 0)
    block = text[opening.end() : closing.start()]
    if block.strip() and not _PROPERTY.search(block) and ":" not in block[:200]:
        return FrontMatter({}, 0)  # Prose between two rules.
    limits.check_size("the front matter", len(block.encode()), limits.FRONT_MATTER_BYTES)
    try:
        data = _Builder(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), block)).document()
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml reads ahead, and may reach its own limit before we reach ours.
            limits.too_deep()
        mark = getattr(error, "problem_mark", None)
        line = f" on line {text.count(chr(10), 0, opening.end()) + mark.line + 1}" if mark else ""
        reason = getattr(error, "problem", None) or " ".join(str(error).split())
        return FrontMatter({}, closing.end(), f"its front matter is not valid YAML{line} ({reason}); read as text")
    if not isinstance(data, dict | None):
        return FrontMatter({}, closing.end(), "its front matter is not a list of properties; read as text")
    limits.check_data(data)
    return FrontMatter(data or {}, closing.end())


class _Builder:
    """Builds values from the parser's events, which lets it stop deep nesting and alias bombs as they begin."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._events: Iterator[Any] = yaml.parse(source, _LOADER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

    def document(self) -> object:
        values = [self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        return values[0] if values else None

    def _value(self, event: Any, depth: int) -> object:
        before = self._size
        if isinstance(event, yaml.AliasEvent):
            value, size = self._anchors.get(event.anchor or "", (f"*{event.anchor}", 1))
            self._grow(size)
            return value
        if isinstance(event, yaml.ScalarEvent):
            self._grow(len(event.value) + 1)
            value = event.value if event.style else _plain(event.value)
        else:
            self._grow(1)
            value = self._collection(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - before)
        return value

    def _collection(self, start: Any, depth: int) -> object:
        if depth > limits.NESTING:
            limits.too_deep()
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(event, depth))
        end: Any = event
        written = self._source[start.start_mark.index : end.end_mark.index] if start.flow_style else ""
        # YAML sees collections in an unquoted `[[link]]` and a template's `{{date}}`. Their authors do not.
        if re.fullmatch(r"\[\[[^\[\]]*\]\]|\{\{[^{}]*\}\}", written):
            return written
        if isinstance(start, yaml.SequenceStartEvent):
            return items
        mapping = {as_text(key): value for key, value in zip(items[::2], items[1::2], strict=True)}
        if isinstance(merged := mapping.get("<<"), dict):
            del mapping["<<"]
            return merged | mapping
        return mapping

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > _EXPANDED_CHARS:
            raise TooLarge("the front matter's aliases expand past its limit of 64 KiB; write the values out")


def _plain(text: str) -> object:
    """A number or constant only where turning it back into text gives the same spelling."""
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] else int(text)
        return value if str(value) == text else text
    return _CONSTANTS.get(text, text)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else limits.dump_json(value)
