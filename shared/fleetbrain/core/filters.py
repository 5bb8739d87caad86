"""Filters. Each equality is a facet, a `name=value` string, so an index needs one mechanism for them all."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fleetbrain.core.access import Access
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid
from fleetbrain.core.identity import digest, nfc
from fleetbrain.core.tags import parse_tags
from fleetbrain.core.times import parse_bound, to_epoch

Given = Mapping[str, Any]
"""The filter arguments of a tool, as they were sent."""

LIBRARY = "library="
"""Every entry that is in a library has a facet that starts with this."""

REVIEW = "review_after="

_FIELDS = ("category", "subcategory", "collection", "library", "source_ship", "agent_id")
_LONGEST_FACET = 200
_MOST_METADATA_FACETS = 256


@dataclass(frozen=True)
class Writer:
    """The filter `touched_by`. An index knows who made an entry, but not who has changed it."""

    agent_id: str
    since: float
    until: float
    edited: frozenset[str] = frozenset()
    """The entries with several versions, of which this agent wrote one in this period."""

    def wrote(self, entry: Entry) -> bool:
        if entry.version > 1:
            return entry.entry_id in self.edited
        return entry.agent_id == self.agent_id and self.since <= to_epoch(entry.created_at) <= self.until

    @property
    def as_author(self) -> "Filters":
        """For the entries that have one version."""
        return Filters((_facet("agent_id", self.agent_id),), None, self.since, self.until, include_inactive=True)


@dataclass(frozen=True)
class Filters:
    facets: tuple[str, ...] = ()
    path_prefix: str | None = None
    since: float = -math.inf
    until: float = math.inf
    """Both ends are inclusive, and apply to `created_at`."""
    include_inactive: bool = False
    access: Access | None = None
    """What the caller may read. No argument sets it."""
    writer: Writer | None = None
    due_by: str | None = None
    """A date. Only entries whose `review_after` is not later."""

    @classmethod
    def parse(cls, given: Given) -> "Filters":
        """From the filter arguments of a tool. A null or empty one is no filter."""
        if (count := len(given.get("metadata") or ())) > _MOST_METADATA_FACETS:
            raise Invalid(f"metadata names {count:,} fields, over the limit of {_MOST_METADATA_FACETS}; name fewer")
        facets = [_facet(name, given[name]) for name in _FIELDS if given.get(name)]
        facets += [_facet("tag", tag) for tag in parse_tags(given.get("tags"))]
        facets += _metadata_facets(given.get("metadata") or {})
        prefix = nfc(given.get("path_prefix") or "").replace("\\", "/").removeprefix("./")
        since = parse_bound(given["since"], "since") if given.get("since") else -math.inf
        until = parse_bound(given["until"], "until", end=True) if given.get("until") else math.inf
        filters = cls(tuple(sorted(facets)), prefix or None, include_inactive=bool(given.get("include_inactive")))
        if given.get("touched_by"):
            return replace(filters, writer=Writer(nfc(given["touched_by"]), since, until))
        return replace(filters, since=since, until=until)

    @property
    def narrows(self) -> bool:
        """Whether anything but being inactive can exclude an entry."""
        return bool(
            self.facets
            or self.access
            or self.writer
            or self.due_by
            or self.path_prefix
            or self.since > -math.inf
            or self.until < math.inf
        )

    def admits(self, entry: Entry) -> bool:
        """Judge the record itself, which an index may trail."""
        if entry.deleted or not (self.include_inactive or entry.active_until > time.time()):
            return False
        return not self.narrows or (
            (self.access is None or self.access.reads(entry.library))
            and (self.writer is None or self.writer.wrote(entry))
            and (self.due_by is None or (entry.review_after or "~")[:10] <= self.due_by)
            and facets_of(entry).issuperset(self.facets)
            and (entry.path or "").startswith(self.path_prefix or "")
            and self.since <= to_epoch(entry.created_at) <= self.until
        )


def stated(given: Given) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value}


def facets_of(entry: Entry) -> set[str]:
    facets = {_facet(name, value) for name in _FIELDS if (value := getattr(entry, name))}
    facets.update(_facet("tag", tag) for tag in entry.tags)
    facets.update(list(_metadata_facets(entry.metadata))[:_MOST_METADATA_FACETS])
    facets.add(title_facet(entry.title))
    if entry.review_after:
        facets.add(REVIEW + entry.review_after[:10])
    if entry.library and not _facet("library", entry.library).startswith(LIBRARY):  # A long name is hashed.
        facets.add(LIBRARY)
    return facets


def library_facets(access: Access) -> list[str]:
    return [_facet("library", name) for name in access.libraries]


def title_facet(title: str) -> str:
    return _facet("title", " ".join(title.casefold().split()))


def _metadata_facets(metadata: Mapping[str, Any]) -> Iterator[str]:
    """Top-level values and the items of lists, whatever their case, and with or without a wikilink's brackets."""
    for name, value in metadata.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                yield _facet(f"metadata.{name}".casefold(), str(item).casefold().removeprefix("[[").removesuffix("]]"))


def _facet(name: str, value: str) -> str:
    facet = nfc(f"{name}={value}")
    return facet if len(facet) <= _LONGEST_FACET and facet.isprintable() else digest(facet)
