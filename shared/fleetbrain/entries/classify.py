"""For a fragment that names no category or tags: those that its nearest neighbours agree on."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from fleetbrain.core.access import Access
from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import Filters
from fleetbrain.core.identity import nfc
from fleetbrain.core.limits import ADVISED_TAGS
from fleetbrain.search.similar import nearest_entries
from fleetbrain.services import Services

_NEIGHBOURS = 5
_RELATED_COSINE = 0.4
"""About where a search begins to take two texts for related."""
_FEWEST_VOTES = 2
_AGREEMENT = 0.75


class Labels(NamedTuple):
    category: str | None
    tags: list[str]


def agreed_labels(services: Services, new: Entry) -> Labels:
    """Raises `Unavailable` if the index or the model does not answer in time."""
    # Whoever reads the new entry sees these labels. So even a writer who sees all takes none from another library.
    readable = Filters(access=Access((nfc(new.library),) if new.library else (), read_shared=True))
    near = nearest_entries(services, new.content, readable, _NEIGHBOURS, _RELATED_COSINE)

    def agreed(labels: Iterable[str]) -> list[str]:
        needed = max(_FEWEST_VOTES, _AGREEMENT * len(near))
        return [label for label, votes in Counter(labels).most_common(ADVISED_TAGS) if votes >= needed]

    known = services.settings.all_categories
    categories = agreed(each.category for each in near if each.category in known)
    return Labels(next(iter(categories), None), agreed(tag for each in near for tag in each.tags))
