"""Listing entries without a query, and the checks that a list shares with a search. It loads no model."""

from fleetbrain import results
from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.filters import Filters, Given
from fleetbrain.core.votes import with_renewals
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.search.empty_filters import warn_of_mistaken_filter
from fleetbrain.search.hits import hit
from fleetbrain.search.writers import with_edits
from fleetbrain.services import Services


def browse(services: Services, given: Given, limit: int, offset: int) -> list[results.Hit]:
    check_window(limit, offset)
    filters = parse_filters(services, given)
    entries = with_renewals(services.store, services.index.load(services.index.browse(filters, limit, offset)))
    if not entries:
        warn_of_mistaken_filter(services, "", given)
    return [hit(entry, 1.0, excerpt(entry, {})) for entry in entries if filters.admits(entry)]


def parse_filters(services: Services, given: Given) -> Filters:
    # A mistyped category would look like "nothing is there", and send the agent to the web.
    if given.get("category"):
        services.settings.check_category(given["category"])
    return with_edits(services, Filters.parse(given))


def check_window(limit: int, offset: int) -> None:
    if offset + limit > limits.WINDOW:
        raise Invalid(f"offset + limit is {shown(offset + limit)}, over {limits.WINDOW:,}; page on with until instead")
