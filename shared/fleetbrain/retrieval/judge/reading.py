"""A text, read once: its words, their senses, and what the model makes of each."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fleetbrain.core.ports import Embedder, Floats
from fleetbrain.retrieval.judge.words import Word, words_of
from fleetbrain.retrieval.vectors import unit


@dataclass(frozen=True)
class Reading:
    text: str
    words: list[Word]
    vector: Floats
    word_vectors: Floats
    """Unit vectors, in context."""
    weights: Floats
    """How much each word weighs in the meaning of the text."""
    pieces: list[int]
    """How many tokens the model needs for each word. A rare one takes more."""


@lru_cache(maxsize=64)
def read(embedder: Embedder, text: str) -> Reading:
    words, tokens = words_of(text), embedder.read(text)
    starts, ends = np.array(tokens.spans).reshape(-1, 2).T
    word_starts, word_ends = np.array([(word.start, word.end) for word in words]).reshape(-1, 2).T
    is_part = (starts < word_ends[:, None]) & (ends > word_starts[:, None])  # words by tokens
    pieces = is_part.sum(axis=1)
    means = is_part.astype(np.float32) @ tokens.vectors / np.maximum(pieces, 1)[:, None].astype(np.float32)
    return Reading(
        text, words, unit(tokens.vectors.mean(axis=0)), unit(means), np.linalg.norm(means, axis=1), pieces.tolist()
    )
