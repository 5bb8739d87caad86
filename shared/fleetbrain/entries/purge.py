"""Destroying an entry for good. It takes several steps, so a mark stays until the last of them is done."""

from fleetbrain.core import votes
from fleetbrain.core.errors import BrainError
from fleetbrain.entries.read import UNFINISHED_PURGES
from fleetbrain.search import claims, gaps, open_claims
from fleetbrain.services import Services


def purge(services: Services, entry_id: str) -> None:
    """Safe to run again."""
    entry, mark = services.ledger.require(entry_id), UNFINISHED_PURGES + entry_id
    try:
        again = not services.store.put(mark, {}, None)
        # The questions that it answered go first: once the entry is gone, a second try could not know them.
        questions = {question for version in (*services.ledger.past(entry), entry) for question in version.questions}
        [standing] = votes.standings(services.store, [entry])
        questions.update(vote.query for vote in standing.votes if vote.query)
        forgetting = (claims.forget, open_claims.forget, gaps.forget)
        keys = [forget(services.store, question) for question in questions for forget in forgetting]
        if keys or standing.votes or again:  # In a file, each shredding rewrites all of it.
            services.store.shred([*keys, *votes.forget(services.store, entry_id)])
        services.ledger.purge(entry_id)
        services.index.shred(entry_id)
        services.store.delete(mark)
    except BrainError as error:
        raise type(error)(
            f"{error}. The entry is deleted, but its text is not destroyed yet; purge {entry_id} again"
        ) from error


def unfinished_purges(services: Services) -> list[str]:
    return [key.removeprefix(UNFINISHED_PURGES) for key in services.store.keys(UNFINISHED_PURGES)]
