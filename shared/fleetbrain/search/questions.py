"""When two questions are the same one."""

import re
import unicodedata

from fleetbrain.core.identity import digest
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.settings import Settings

# Punctuation goes, except inside a word or as its sign: `C++` is not `C#`, nor `3.11` `3 11`.
_WORD = re.compile(r"[^\s?!,;:.'\"()\[\]“”‘’¿¡。、]+(?:[.,:][0-9]+)*")


def question_key(question: str) -> str:
    """The same whatever the case, spacing and punctuation."""
    return digest(" ".join(_WORD.findall(unicodedata.normalize("NFKC", question).casefold())))[:16]


def storable(question: str, settings: Settings) -> str:
    """Questions are stored and shown to others, so they get the care that entries get."""
    return mask_secrets(question.strip())[0] if settings.mask_secrets else question.strip()
