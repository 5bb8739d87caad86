"""Whether two questions ask the same, so that they share a claim and a gap."""

from collections.abc import Sequence

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.judge import signals
from fleetbrain.retrieval.judge.answer_kinds import kind_asked
from fleetbrain.retrieval.judge.comparison import Comparison
from fleetbrain.retrieval.judge.reading import read
from fleetbrain.retrieval.judge.rules import Evidence, rule
from fleetbrain.retrieval.judge.symbols import other_symbols
from fleetbrain.retrieval.judge.words import words_of
from fleetbrain.retrieval.pasted import telling_part

_COMPARED = 3


def first_wording(embedder: Embedder, question: str, others: Sequence[str]) -> str | None:
    """The one of `others` that asks the same, if any does."""
    asked = _telling_terms(question)
    shared = {other: len(asked & (terms := _telling_terms(other))) / max(len(asked | terms), 1) for other in others}
    closest = sorted((other for other in others if shared[other]), key=lambda other: -shared[other])[:_COMPARED]
    margins = {other: rule("rewording").margin(rewording_evidence(embedder, question, other)) for other in closest}
    return max((other for other in closest if margins[other] > 0), key=margins.__getitem__, default=None)


def rewording_evidence(embedder: Embedder, one: str, other: str) -> Evidence:
    """The same whichever of the two comes first."""
    first, second = (read(embedder, telling_part(each)) for each in (one, other))
    ways = (Comparison(first, second), Comparison(second, first))
    there, back = (signals.of_overlap(way) | signals.of_stored_question(way) for way in ways)
    both_lack = all(way.lacking for way in ways)
    lacks = [lack._replace(signals={**lack.signals, "both_lack": both_lack}) for way in ways for lack in way.lacks()]
    found = {name: (there[name] + back[name]) / 2 for name in there}
    lacks += other_symbols(first.text, second.text)
    same_kind = kind_asked(first.text) == kind_asked(second.text)
    return Evidence("rewording", found, lacks, same_kind and all(signals.is_complete(way, found) for way in ways))


def _telling_terms(question: str) -> set[str]:
    return {word.term for word in words_of(question) if word.kind != "filler"}
