"""Answers such as `30 days.`, which mean nothing without their question."""

import re
from itertools import pairwise

from fleetbrain.retrieval.analysis import is_unspaced
from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.words import words_of

_LONGEST = 80
_MOST_WORDS = 3
_READ_CHARS = 3_000
_POINTING_BACK = {"yes", "no", "it", "they", "ja", "nein", "oui", "non", "sí"}
_NO_SUBJECT = {"default", "limit", "answer", "value", "maximum", "minimum", "yes", "true", "false"}
_NO_ANSWER = re.compile(r"(?:I|we) (?:could|can|did|do) ?n[o']t (?:find|know|tell)|TODO\b|TBD\b", re.IGNORECASE)
_VERBS = {"is", "are", "was", "were", "has", "have", "had", "must", "can", "will", "should", "does", "do"}


def is_terse(text: str, question: str) -> bool:
    """Whether the text names no subject of its own."""
    if len(text) > _LONGEST:
        return False
    words = words_of(text)
    telling = [word for word in words if word.kind in ("plain", "name")]
    if len({word.term for word in telling} & {word.term for word in words_of(question)}) > 1:
        return False
    if (words and words[0].plain in _POINTING_BACK) or all(word.plain in _NO_SUBJECT for word in telling):
        return True
    if any(word.kind != "filler" and after.plain in _VERBS for word, after in pairwise(words)):
        return False
    # The parts of a host name or a path are one word, and so are two Chinese characters.
    spaced = [token for token in text.split() if any(word.typed in token for word in telling)]
    return len(spaced) + sum(is_unspaced(word.typed) for word in telling) / 2 <= _MOST_WORDS


def admits_ignorance(text: str) -> bool:
    """It may have every word of a question, and only ask it again."""
    return bool(_NO_ANSWER.match(text)) or (text.endswith("?") and "." not in text)


def is_off_topic(text: str, question: str) -> bool:
    """Whether it has a subject of its own and no word of the question, or admits that it is no answer."""
    if admits_ignorance(text):
        return True
    words = words_of(question)
    held = places(words, words_of(text[:_READ_CHARS]))
    return not is_terse(text, question) and not any(
        place.at and word.kind != "filler" for word, place in zip(words, held, strict=True)
    )
