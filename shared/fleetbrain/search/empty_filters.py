"""A filter that no entry passes. It would look like "nothing is stored", and send an agent to the web."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from fleetbrain.core.errors import Unavailable, shown
from fleetbrain.core.filters import Filters, Given
from fleetbrain.core.notices import notice
from fleetbrain.core.tags import parse_tags
from fleetbrain.services import Services

_NAMING = ("collection", "library", "subcategory", "tags", "agent_id", "source_ship", "path_prefix")
_COMPARED = 20


class EmptyFilter(NamedTuple):
    explanation: str
    mistaken: bool
    """Otherwise it may name what is yet to be written, as the first question in a new library does."""


def empty_filter(services: Services, query: str, given: Given) -> EmptyFilter | None:
    """For a search that has found nothing."""
    with suppress(Unavailable):  # The search itself has its answer.
        for name in filter(given.get, _NAMING):
            for value in parse_tags(given[name]) if name == "tags" else [given[name]]:
                if not services.index.browse(Filters.parse({name: value, "include_inactive": True}), 1, 0):
                    return _explained(services, query, name, value)
    return None


def warn_of_mistaken_filter(services: Services, query: str, given: Given) -> bool:
    """For a tool whose result is a bare list, which has no room for a cause. Returns whether it has warned."""
    if (empty := empty_filter(services, query, given)) and empty.mistaken:
        notice(empty.explanation)
        return True
    return False


def _explained(services: Services, query: str, name: str, value: str) -> EmptyFilter:
    if name == "collection":  # Only a sync makes one, so no answer could be stored in it.
        known = {_letters(each): each for each in services.index.counts(Filters()).collections}
        nearest = [known[each] for each in difflib.get_close_matches(_letters(value), known, 1, cutoff=0)]
    else:
        nearest = [each for each in _near_the_query(services, query, name, value) if _letters(each) == _letters(value)]
    cause = f"The filter {name}={shown(value)} matches no entry"
    if nearest:
        return EmptyFilter(f"{cause}; the nearest is {shown(nearest[0])}. Ask again with that, or without it.", True)
    if name == "collection":
        return EmptyFilter(f"{cause}; there are no collections. Ask again without it.", True)
    return EmptyFilter(f"{cause}.", False)


def _near_the_query(services: Services, query: str, name: str, value: str) -> Iterable[str]:
    """An index lists no libraries or tags. The entries that the query would have found have the ones that matter."""
    if not query:
        return
    from fleetbrain.search.search import search  # A list without a query loads no numpy.

    found = search(services, query, Filters(), _COMPARED, mode="keyword", threshold=0, literal=True)
    for entry, _, _ in found.matches:
        if name == "tags":
            yield from entry.tags
        elif name == "path_prefix":
            yield (entry.path or "")[: len(value)]
        else:
            yield getattr(entry, name) or ""


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name
