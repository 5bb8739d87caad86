"""Text that a model cannot read. It turns such text into unknown tokens or single letters, which all look alike."""

import re

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.analysis import is_ideographic

# Past Latin and its extensions. One such letter alone is a symbol, as in `5 μm`.
_OTHER_SCRIPT = re.compile(r"(?:[^\W\d_\x00-\u024f\u1e00-\u1eff][\u0300-\u036f\u0591-\u0eff]*){2,}")
_SAMPLE_CHARS = 400
_LEAST_READ = 0.7


def legible_part(embedder: Embedder, text: str) -> str:
    """The text without the scripts that the model cannot read. Empty if that leaves no word."""
    sample = " ".join(_OTHER_SCRIPT.findall(text[: 10 * _SAMPLE_CHARS]))[:_SAMPLE_CHARS]
    if not sample:
        return text
    read = sum(
        len(token) for token in embedder.known_tokens(sample) if len(token) > 1 or (token and is_ideographic(token))
    )
    if read >= _LEAST_READ * len(sample.replace(" ", "")):
        return text
    rest = _OTHER_SCRIPT.sub(" ", text)
    return " ".join(rest.split()) if re.search(r"[A-Za-z]{2}", rest) else ""


def is_legible(embedder: Embedder, text: str) -> bool:
    """Whether the model reads most of it."""
    return len(legible_part(embedder, text)) > len(text) / 2


def in_other_script(text: str) -> bool:
    """Whether most of it is not in Latin letters. It needs no model."""
    return not text.isascii() and len(_OTHER_SCRIPT.sub("", text)) < len(text) / 2
