"""Whether two statements that each answer a question give different answers."""

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.judge.contradiction import Side, contradict, sides
from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.judge.terse import is_terse
from fleetbrain.retrieval.judge.words import words_of

_SAME_COSINE = 0.8
_SAID_ALREADY = 0.5
_YES_OR_NO = ("yes", "no", "ja", "nein", "oui", "non")


def answer_differently(embedder: Embedder, question: str, one: str, other: str, *, both_stored_for_it: bool) -> bool:
    """Two that were stored for this very question differ unless they say the same. Others must state two values.

    One that only says more is no conflict.
    """
    if max(len(one), len(other)) > FACT_CHARS or not (words_of(one) and words_of(other)):
        return False
    ours, theirs = both = sides(embedder, one, other)
    if all(side.words[0].plain in _YES_OR_NO for side in both):
        if ours.words[0].plain != theirs.words[0].plain:
            return True
    elif ours.negated != theirs.negated and all(is_terse(text, question) for text in (one, other)):
        return not ours.opposed
    if contradict(embedder, one, other):
        return True
    asked = {word.term for word in words_of(question)}
    if all(any(side.words[each.words.start].term not in asked for each in side.own_amounts) for side in both):
        return True
    new = [_beyond(side, side.own, question) for side in both]
    if not all(words or side.own_amounts for side, words in zip(both, new, strict=True)):
        return False
    if any(each not in ours.own_amounts and ours.words[each.words.start].term not in asked for each in ours.amounts):
        return False  # They give the same value.
    if all(is_terse(text, question) for text in (one, other)) or (ours.opposed and ours.negated == theirs.negated):
        return True
    if all(set(words) & set(side.names) for side, words in zip(both, new, strict=True)):
        return both_stored_for_it or sum(map(len, new)) <= 4
    return both_stored_for_it and not _say_the_same(ours, theirs, new, question)


def _say_the_same(ours: Side, theirs: Side, new: list[list[int]], question: str) -> bool:
    """By what each adds to the question: most of one is in the other, or the model finds the two alike."""
    added = [_beyond(side, side.telling, question) for side in (ours, theirs)]
    if any(len(own) <= _SAID_ALREADY * len(all_) and all_ for own, all_ in zip(new, added, strict=True)):
        return True
    unexplained = (set(own) & set(side.unexplained) for side, own in zip((ours, theirs), new, strict=True))
    cosine = ours.comparison.ours.vector @ theirs.comparison.ours.vector
    return bool(cosine >= _SAME_COSINE) and not all(unexplained)


def _beyond(side: Side, positions: list[int], question: str) -> list[int]:
    """Those of its words that the question does not have."""
    held = places(side.words, words_of(question))
    return [at for at in positions if not held[at].at]
