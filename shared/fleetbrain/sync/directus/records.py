"""A Directus item as a record, by its collection's field mapping."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fleetbrain.core.errors import Invalid, TooLarge
from fleetbrain.readers.front_matter import as_text
from fleetbrain.readers.html import html_to_text
from fleetbrain.readers.jsonl import record_of
from fleetbrain.readers.records import Record, Skipped
from fleetbrain.sync.directus.client import Item
from fleetbrain.sync.directus.config import CollectionConfig

_USUAL = {"title": ["title", "name", "headline"], "body": ["summary", "description", "body", "content", "text"]}
# An editor's HTML opens with a tag, or is one paragraph with tags in it. Markdown that quotes HTML is neither.
_OPENS_WITH_TAG = re.compile(r"\s*<(?:p|h[1-6]|div|ul|ol|table|blockquote|pre|figure|section|article|span)[\s>]", re.I)
_HOLDS_TAG = re.compile(r"</[a-z][a-z0-9]{0,12}>|<br\s?/?>", re.I)


def directus_records(items: Iterable[Item], config: CollectionConfig) -> Iterator[Record | Skipped]:
    for item in items:
        key = item.get(config.primary_key, config.name)
        place = f"{config.name}/{key}"
        try:
            yield record_of({**_mapped(item, config), "id": key}, origin=place, place=place)
        except (Invalid, TooLarge) as error:
            yield Skipped(place, str(error), unread=place)


def _mapped(item: Item, config: CollectionConfig) -> Item:
    """Fields that no mapping names stay as they are, and so become metadata."""
    mapping = dict([*_USUAL.items(), *config.fields.items()])
    mapped: Item = {}
    used = {"collection", "_id"}
    for ours, theirs in mapping.items():
        found = {name: values for name in theirs if (values := _values(item, name.split(".")))}
        texts = [_text(value, name, config) for name, values in found.items() for value in values]
        if ours == "body":
            mapped[ours] = "\n\n".join(texts) if texts or any(name in item for name in theirs) else None
        elif texts:
            mapped[ours] = texts if ours == "tags" else texts[0]
        used.update(found if ours in ("body", "tags") else list(found)[:1])
    return {name: value for name, value in item.items() if name not in used} | mapped


def _values(value: Any, path: list[str]) -> list[Any]:
    if isinstance(value, list):
        return [each for item in value for each in _values(item, path)]
    if path:
        return _values(value.get(path[0]), path[1:]) if isinstance(value, dict) else []
    return [] if value in (None, "") else [value]


def _text(value: Any, name: str, config: CollectionConfig) -> str:
    text = as_text(value)
    looks_like_html = _OPENS_WITH_TAG.match(text) or (
        _HOLDS_TAG.search(text) and "`" not in text and "\n\n" not in text
    )
    return html_to_text(text) if (looks_like_html if config.html is None else name in config.html) else text
