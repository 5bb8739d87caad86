"""Entries that seem to say otherwise than a new one. Nothing is retired: a mark lists the two for a person."""

from collections.abc import Sequence

from fleetbrain.core import votes
from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Entry
from fleetbrain.core.ports import Embedder, Store
from fleetbrain.retrieval.judge.conflicts import answer_differently
from fleetbrain.retrieval.judge.contradiction import contradict
from fleetbrain.retrieval.judge.terse import is_off_topic, is_terse
from fleetbrain.search.questions import question_key


def among(store: Store, embedder: Embedder, entry: Entry, others: Sequence[Entry]) -> list[Entry]:
    """Those of `others` that conflict with the entry. Each pair is marked."""
    found = [each for each in others if each.active and comparable(entry, each) and _conflict(embedder, entry, each)]
    if found:
        own, *theirs = votes.standings(store, [entry, *found])
        found = [it.entry for it in theirs if not (it.is_true_beside(entry) or own.is_true_beside(it.entry))]
    for other in found:
        mark(store, entry, other)
    return found


def comparable(one: Entry, other: Entry) -> bool:
    """Two libraries may each have their own answer."""
    return one.entry_id != other.entry_id and (one.library == other.library or not (one.library and other.library))


def mark(store: Store, *pair: Entry) -> None:
    if comparable(*pair):
        texts = {each.entry_id: votes.text_digest(each) for each in pair}
        amend(store, votes.FOR_REVIEW + "+".join(sorted(texts)), lambda body: body | texts)


def _conflict(embedder: Embedder, one: Entry, other: Entry) -> bool:
    asked = set(map(question_key, other.questions))
    for question in (each for each in one.questions if question_key(each) in asked):
        if not any(is_off_topic(each.content, question) for each in (one, other)):
            return answer_differently(embedder, question, one.content, other.content, both_stored_for_it=True)
    # `30 days.` and `14 days.` take their subjects from their questions or titles, which this does not compare.
    if any(is_terse(each.content, "") and (each.questions or each.title != each.content) for each in (one, other)):
        return False
    return contradict(embedder, one.content, other.content)
