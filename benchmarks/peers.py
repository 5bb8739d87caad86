"""What fleetbrain is measured against."""

from collections import Counter
from collections.abc import Sequence

import bm25s
import numpy as np
import Stemmer

from benchmarks.datasets import Corpus
from fleetbrain.core.documents import batched
from fleetbrain.core.ports import Embedder, Floats

_DEPTH = 100
_FUSION_K = 60


class Baselines:
    """BM25 by bm25s, one vector for each document, and the reciprocal rank fusion that most hybrid engines use."""

    def __init__(self, corpus: Corpus, embedder: Embedder) -> None:
        self._ids = [each["id"] for each in corpus.documents]
        self._embedder = embedder
        self._bm25 = bm25s.BM25(k1=1.2, b=0.75)
        self._bm25.index(_terms(corpus.texts), show_progress=False)
        cut = [_cut(text, embedder) for text in corpus.texts]
        self._vectors = np.concatenate([embedder.embed(batch) for batch in batched(cut, 256)])

    def keyword(self, query: str) -> list[str]:
        terms = _terms([query])[0]
        return self._best(self._bm25.get_scores(terms)) if terms else []

    def vectors(self, query: str) -> list[str]:
        return self._best(self._vectors @ self._embedder.embed_query(query))

    def fused(self, query: str) -> list[str]:
        scores = Counter[str]()
        for ranking in (self.keyword(query), self.vectors(query)):
            scores.update({name: 1 / (_FUSION_K + place) for place, name in enumerate(ranking, 1)})
        return [name for name, _ in scores.most_common()]

    def _best(self, scores: Floats) -> list[str]:
        return [self._ids[at] for at in np.argsort(-scores, kind="stable")[:_DEPTH] if scores[at] > 0]


def _terms(texts: Sequence[str]) -> list[list[str]]:
    """Split at underscores too, or BM25 would be a straw man on code."""
    analysis = {"token_pattern": r"[^\W_]{2,}", "stopwords": "en_plus", "stemmer": Stemmer.Stemmer("english")}
    return bm25s.tokenize(texts, return_ids=False, show_progress=False, **analysis)


def _cut(text: str, embedder: Embedder) -> str:
    starts = embedder.token_starts(text)
    return text[: starts[embedder.max_tokens]] if len(starts) > embedder.max_tokens else text
