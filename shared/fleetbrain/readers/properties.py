"""What the properties of a note or record say about it: its tags, aliases, dates and links."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from dateutil import parser

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.tags import split_tags
from fleetbrain.core.times import from_epoch, parse_time
from fleetbrain.readers.front_matter import as_text
from fleetbrain.readers.outline import WIKILINK, wikilink_target

_CREATED = ("created_at", "created", "date_created", "date")
_UPDATED = ("updated_at", "updated", "date_updated", "date_modified", "modified", "lastmod")
_TWO_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_EPOCH = re.compile(r"([0-9]{9,10})(?:[0-9]{3}|\.[0-9]+)?")
_TITLE_CHARS = 100


class Properties:
    """Names are matched whatever their case. What cannot be used is noted in `warnings`, never guessed."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = {name.strip().lower().replace(" ", "_"): value for name, value in reversed(list(data.items()))}
        self.warnings: list[str] = []

    def text(self, *names: str) -> str | None:
        """The first of these that has a value, on one line."""
        values = (" ".join(" ".join(self._items(name)).split()) for name in names)
        return next((value[: limits.LABEL_CHARS] for value in values if value), None)

    def url(self) -> str | None:
        found = (item for name in ("source_url", "url", "source") for item in self._items(name))
        return next((item for item in found if re.fullmatch(r"https?://\S{1,3990}", item)), None)

    def tags(self, inline: Iterable[str] = ()) -> tuple[str, ...]:
        listed = [part for item in self._items("tags") + self._items("tag") for part in re.split(r"\s+#|;", item)]
        tags = [tag[: limits.LABEL_CHARS] for tag in split_tags([*listed, *inline])]
        if len(tags) > limits.TAGS:
            self.warnings.append(f"it has {len(tags)} tags; the first {limits.TAGS} are kept")
        return tuple(tags[: limits.TAGS])

    def aliases(self) -> tuple[str, ...]:
        value = self._data.get("aliases") or self._data.get("alias")
        items = value if isinstance(value, list) else as_text(value).split(",")
        return tuple(alias for item in items if (alias := as_text(item).strip()))

    def links(self) -> tuple[str, ...]:
        targets = (wikilink_target(inside) for text in _strings(self._data) for inside in WIKILINK.findall(text))
        return tuple(filter(None, targets))

    def created_at(self) -> str | None:
        return self._time(_CREATED)

    def updated_at(self) -> str | None:
        return self._time(_UPDATED)

    def _items(self, name: str) -> list[str]:
        value = self._data.get(name)
        items = value if isinstance(value, list) else [value]
        return [as_text(item) for item in items if not isinstance(item, dict | None)]

    def _time(self, names: tuple[str, ...]) -> str | None:
        for name in names:
            written = (self.text(name) or "").removeprefix("[[").removesuffix("]]")
            if not written or "{{" in written or "<%" in written:  # Templates hold placeholders.
                continue
            try:
                return parse_time(_iso(written), name)
            except Invalid:
                self.warnings.append(f"{name} {shown(written)} is not used as its date; write it as 2026-03-01")
        return None


def _iso(written: str) -> str:
    """The ways that people write a date, as ISO 8601. One that is not a single day, such as 01/02/2024, is left."""
    if epoch := _EPOCH.fullmatch(written):
        return from_epoch(int(epoch[1]))
    # dateutil guesses the order of day and month, and fills in what is missing. Two opposite guesses must agree.
    day_first = not written[:4].isdigit()
    try:
        one = parser.parse(written, default=_TWO_DAYS[0], tzinfos=_zone)
        other = parser.parse(written, default=_TWO_DAYS[1], tzinfos=_zone, dayfirst=day_first)
        return one.isoformat() if one == other and str(one.year) in written else written
    except (ValueError, ArithmeticError):
        return written


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} could be several time zones")
    return offset


def first_line(text: str) -> str:
    """A title for text that has none."""
    lines = (line[0] for line in re.finditer(r"[^\r\n]+", text))
    line = next((line for line in lines if re.search(r"\w", line) and not line.startswith(("```", "~~~"))), text)
    title = " ".join(re.sub(r"^\s*#{1,6}\s", "", line.lstrip()[:1000]).split())
    return title if len(title) <= _TITLE_CHARS else title[:_TITLE_CHARS].rsplit(" ", 1)[0] + "…"


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
