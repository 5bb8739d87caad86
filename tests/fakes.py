"""A stand-in for the model, for tests that inject a fault, count what is embedded, or need many entries quickly."""

import re
import time
import zlib

import numpy as np

from fleetbrain.core.ports import Tokens
from fleetbrain.retrieval.analysis import STOP_WORDS, phrase
from fleetbrain.retrieval.vectors import unit


class FakeEmbedder:
    """Texts are close when they share words."""

    max_tokens = 254

    def __init__(self, name="fake", dimensions=384, delay=0.0):
        self.name = name
        self.dimensions = dimensions
        self.delay = delay
        self.embedded = []

    def token_starts(self, text):
        return [match.start() for match in re.finditer(r"\w{1,12}|[^\w\s]", text)]

    def known_tokens(self, text):
        return text.split()

    def read(self, text):
        spans = [match.span() for match in re.finditer(r"\w+", text)] or [(0, 0)]
        return Tokens(spans, np.array([6 * self.embed_query(text[start:end]) for start, end in spans]))

    def embed(self, texts):
        time.sleep(self.delay)
        self.embedded += texts
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        vector = np.full(self.dimensions, 1e-6, np.float32)
        for word in set(phrase(text).split()) - STOP_WORDS:
            vector += np.random.default_rng(zlib.crc32(word.encode())).standard_normal(self.dimensions, np.float32)
        return unit(vector)
