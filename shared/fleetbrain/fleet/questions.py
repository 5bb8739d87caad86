"""When two questions are the same one."""

import re
import unicodedata

from fleetbrain.core.identity import digest

# Punctuation goes, except inside a word or as its sign: `C++` is not `C#`, nor `3.11` `3 11`.
_WORD = re.compile(r"[^\s?!,;:.'\"()\[\]“”‘’¿¡。、]+(?:[.,:][0-9]+)*")


def question_key(question: str) -> str:
    """The same whatever the case, spacing and punctuation."""
    return digest(" ".join(_WORD.findall(unicodedata.normalize("NFKC", question).casefold())))[:16]
