"""Whether two statements that each answer a question give different answers."""

from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.retrieval.judge.words import Word, is_light, words_of

_NEGATIONS = ("not", "no", "never")


def answer_differently(question: str, one: str, other: str) -> bool:
    """Each must state a value that the other lacks. One that only says more is no conflict."""
    if max(len(one), len(other)) > FACT_CHARS:
        return False
    if _deny_each_other(words_of(one), words_of(other)):
        return True
    ours, theirs = _own_words(one, other, question), _own_words(other, one, question)
    if not (ours and theirs):
        return False
    if all(any(word.kind == "number" for word in words) for words in (ours, theirs)):
        return True
    if is_terse(one, question) and is_terse(other, question):
        return True
    # The same sentence with another name in it.
    return len(ours) + len(theirs) <= 4 and all(any(word.kind == "name" for word in words) for words in (ours, theirs))


def _deny_each_other(one: list[Word], other: list[Word]) -> bool:
    """The same sentence, but for a `not` or an opposite."""
    ours, theirs = (
        [word for word, place in zip(a, places(a, b), strict=True) if not place.at]
        for a, b in ((one, other), (other, one))
    )
    if any(place.rivals for place in places(ours, theirs)):
        return True
    apart = [word for word in (*ours, *theirs) if word.kind != "filler" or word.plain in _NEGATIONS]
    return len(apart) == 1 and apart[0].plain in _NEGATIONS


def _own_words(text: str, other: str, question: str) -> list[Word]:
    words = words_of(text)
    held = places(words, [*words_of(other), *words_of(question)])
    return [
        word
        for word, place in zip(words, held, strict=True)
        if not place.at and word.kind != "filler" and not is_light(word)
    ]
