"""What a new entry leaves out, it takes from the entry that it corrects, or from the claim that it answers."""

from typing import Any

from fleetbrain.core.entry import Entry
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.retrieval.judge.words import words_of

_CORRECTS = "Corrects: "


def from_predecessor(predecessor: Entry, content: str, derived_title: str) -> dict[str, Any]:
    """Not its address and dates, which belong to the old fact. `derived_title` is the one that its text would give."""
    fields = {name: getattr(predecessor, name) for name in ("library", "category", "subcategory", "lifecycle")}
    fields["tags"] = list(predecessor.tags)
    if predecessor.title.startswith(_CORRECTS):
        fields["title"] = predecessor.title if is_terse(content, "") else None
    elif predecessor.title != derived_title and not _states_the_old_value(predecessor, content):
        fields["title"] = predecessor.title
    elif not predecessor.questions and is_terse(content, "") and not is_terse(predecessor.content, ""):
        fields["title"] = _CORRECTS + predecessor.title  # Or nothing would say what `Every 30 days.` is about.
    return fields


def _states_the_old_value(predecessor: Entry, content: str) -> bool:
    """As `Timeout is 30 s` does, once the text says 90."""
    values = {word.term for word in words_of(predecessor.content) if word.kind in ("number", "name")}
    asked = {word.term for question in predecessor.questions for word in words_of(question)}
    dropped = values - asked - {word.term for word in words_of(content)}
    return any(word.term in dropped for word in words_of(predecessor.title))
