"""`search_brain`, and `search_by_category` with a query."""

from fleetbrain import results
from fleetbrain.core.entry import Caller
from fleetbrain.core.filters import Given
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode
from fleetbrain.search.browse import check_window, parse_filters
from fleetbrain.search.empty_filters import warn_of_mistaken_filter
from fleetbrain.search.gap_tools import note_gap
from fleetbrain.search.hits import within_reply_limit, within_tokens
from fleetbrain.search.search import search
from fleetbrain.services import Services


def search_brain(
    services: Services,
    caller: Caller,
    query: str,
    given: Given,
    *,
    limit: int,
    threshold: float,
    mode: Mode,
    full: bool,
    max_tokens: int | None,
    literal: bool,
) -> list[results.Hit]:
    found = search(
        services, query, parse_filters(services, given), limit, mode=mode, threshold=threshold, literal=literal
    )
    hits = found.hits(full=full)
    if not hits and warn_of_mistaken_filter(services, query, given):
        return []
    # A stricter threshold says little about the brain; threshold 0 is for looking around.
    if not hits and 0 < threshold <= DEFAULT_THRESHOLD:
        note_gap(services, caller, query, given, found)
    if full:
        hits = within_reply_limit(hits)
    return within_tokens(hits, max_tokens) if max_tokens else hits


def search_page(
    services: Services, query: str, given: Given, limit: int, offset: int, *, literal: bool
) -> list[results.Hit]:
    check_window(limit, offset)
    hits = search(services, query, parse_filters(services, given), limit, offset=offset, literal=literal).hits()
    if not hits:
        warn_of_mistaken_filter(services, query, given)
    return hits
