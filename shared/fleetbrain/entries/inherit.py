"""What a new entry leaves out, it takes from the entry that it corrects, or from the claim that it answers."""

from typing import Any

from fleetbrain.core.entry import Caller, Entry
from fleetbrain.core.errors import Invalid
from fleetbrain.core.ports import Store
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.retrieval.judge.words import words_of
from fleetbrain.search import claims, gaps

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


def library_asked_in(store: Store, caller: Caller, answers: str, question: str) -> str | None:
    """For an answer that names no library. It takes the question along, so it must not go where that was not asked.

    None leaves it to the caller's default.
    """
    known = claims.claims_on(store, claims.claim_id_of(question))
    if answers in known:
        asked = [known[answers].libraries]
    elif caller.access:
        asked = [*(each.libraries for each in known.values()), *gaps.asked_in(store, question)]
    else:
        return None  # Whoever sees everything, and types the question, is storing shared knowledge.
    usual = caller.access.libraries[0] if caller.access else None
    if not asked or any(not libraries or usual in libraries for libraries in asked):
        return None
    if len(names := sorted({name for libraries in asked for name in libraries or ()})) > 1:
        raise Invalid(f"this question was asked in {' and '.join(names)}; say with library where its answer goes")
    return names[0]
