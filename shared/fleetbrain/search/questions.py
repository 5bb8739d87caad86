"""Questions as claims and gaps store them, and when two are the same one."""

import re
import unicodedata
from typing import Any

from fleetbrain.core.filters import Given, stated
from fleetbrain.core.identity import digest
from fleetbrain.core.limits import QUERY_CHARS, dump_json
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.settings import Settings
from fleetbrain.retrieval.pasted import reports_failure, telling_part

# Punctuation goes, except inside a word or as its sign: `C++` is not `C#`, nor `3.11` `3 11`.
_WORD = re.compile(r"[^\s?!,;:.'\"()\[\]“”‘’¿¡。、]+(?:[.,:][0-9]+)*")
_FILTER_CHARS = 520


def question_key(question: str) -> str:
    """The same whatever the case, spacing and punctuation. Only a flag such as `-D` keeps its case."""
    words = _WORD.findall(unicodedata.normalize("NFKC", question))
    return digest(" ".join(word if re.fullmatch("-[A-Z]", word) else word.casefold() for word in words))[:16]


def storable(question: str, settings: Settings) -> str:
    """Questions are stored and shown to others, so they get the care that entries get."""
    return kept_part(mask_secrets(question)[0] if settings.mask_secrets else question)


def kept_part(question: str) -> str:
    """Of a trace, the telling part, so that the same failure on another machine is the same question."""
    question = question.strip()
    if len(question) > QUERY_CHARS or ("\n" in question and reports_failure(question)):
        return telling_part(question)
    return " ".join(question.split())


def kept_filters(given: Given) -> dict[str, Any]:
    """The filters that a question was asked with, masked. One that is too long is left out."""
    return {name: _masked(value) for name, value in stated(given).items() if len(dump_json(value)) <= _FILTER_CHARS}


def _masked(value: object) -> object:
    if isinstance(value, dict):
        return {_masked(name): _masked(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each) for each in value]
    return mask_secrets(value)[0] if isinstance(value, str) else value
