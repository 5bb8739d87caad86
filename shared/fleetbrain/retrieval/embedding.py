"""The Embedder: an ONNX model through fastembed, loaded on first use."""

from __future__ import annotations

import logging
import os
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fleetbrain.core.documents import batched
from fleetbrain.core.errors import Invalid, Unavailable
from fleetbrain.core.ports import Floats, Tokens

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from fastembed.text.onnx_embedding import OnnxTextEmbedding
    from tokenizers import Tokenizer

log = logging.getLogger("fleetbrain")

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# The default model's config allows 512 tokens, but it was trained on 256. Longer passages also blur any model's hits.
_LONGEST_PASSAGE = 256
_SPECIAL_TOKENS = 2
_TOKENIZED_AT_ONCE = 16_384
_QUEUED_AT_ONCE = 64
_RETRY_SECONDS = 30
_loading = threading.Lock()


@cache
def load_embedder(name: str, cache_dir: Path) -> FastEmbedder:
    """One for each model in a process, however many brains it opens."""
    return FastEmbedder(name, cache_dir)


class FastEmbedder:
    """Embeds one text at a time, on one thread for each core.

    An int8 model quantises its activations for a whole batch, so a text's neighbours would change its vector (by
    0.01 in cosine). Single texts need no padding either, which makes them as fast as the best batch size.
    """

    def __init__(self, name: str, cache_dir: Path) -> None:
        self.name = name
        self._cache_dir = cache_dir
        self._loaded: TextEmbedding | None = None
        self._failure = ("", 0.0)

    @cached_property
    def max_tokens(self) -> int:
        own_limit = (self._own_tokenizer.truncation or {}).get("max_length", _LONGEST_PASSAGE)
        return int(min(own_limit, _LONGEST_PASSAGE)) - _SPECIAL_TOKENS

    def token_starts(self, text: str) -> list[int]:
        starts: list[int] = []
        at = 0
        while at < len(text):  # In pieces, because the tokenizer needs hundreds of bytes for each token.
            end = at + _TOKENIZED_AT_ONCE
            if end < len(text) and (space := text.rfind(" ", at + 1, end)) > 0:
                end = space
            starts += [at + start for start, _ in self._counter.encode(text[at:end], add_special_tokens=False).offsets]
            at = end
        return starts

    def known_tokens(self, text: str) -> list[str]:
        encoded = self._counter.encode(text, add_special_tokens=False)
        pieces = zip(encoded.tokens, encoded.offsets, strict=True)
        return [text[start:end].strip() for token, (start, end) in pieces if token.lower() not in ("[unk]", "<unk>")]

    def embed(self, texts: Sequence[str]) -> Floats:
        import numpy as np

        from fleetbrain.retrieval.vectors import unit

        model = self._model
        with ThreadPoolExecutor(_cores()) as pool:
            rows = [
                row
                for batch in batched(texts, _QUEUED_AT_ONCE)  # A process cannot exit while the pool has work queued.
                for row in pool.map(lambda text: next(iter(model.passage_embed([text]))), batch)
            ]
        return unit(np.array(rows, dtype=np.float32))

    def embed_query(self, text: str) -> Floats:
        from fleetbrain.retrieval.vectors import unit

        return unit(next(iter(self._model.query_embed([text]))).astype("float32"))

    def read(self, text: str) -> Tokens:
        vectors = cast("OnnxTextEmbedding", self._model.model).onnx_embed([text]).model_output[0]
        return Tokens(self._own_tokenizer.encode(text).offsets, vectors.astype("float32"))

    @property
    def _own_tokenizer(self) -> Tokenizer:
        return cast("Tokenizer", vars(self._model.model)["tokenizer"])  # fastembed's base class does not declare it.

    @cached_property
    def _counter(self) -> Tokenizer:
        """A copy of the model's tokenizer that does not stop at the model's limit."""
        from tokenizers import Tokenizer

        tokenizer: Tokenizer = Tokenizer.from_str(self._own_tokenizer.to_str())
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @property
    def _model(self) -> TextEmbedding:
        if self._loaded is None:
            with _loading:
                self._loaded = self._loaded or self._load()
        return self._loaded

    def _load(self) -> TextEmbedding:
        if time.monotonic() < self._failure[1]:
            raise Unavailable(self._failure[0])
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        warnings.filterwarnings("ignore", "Cannot enable progress bars")  # fastembed tries, and the hub then warns.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        from fastembed import TextEmbedding
        from huggingface_hub import is_offline_mode, model_info
        from loguru import logger

        logger.disable("fastembed")  # It logs, at length, the failures that it also raises.
        _register(self.name)
        load = partial(TextEmbedding, self.name, cache_dir=str(self._cache_dir), threads=1, cuda=False)
        with suppress(Exception):  # Whatever it is, a download may mend it.
            return load(local_files_only=True)
        try:
            if not is_offline_mode():
                log.warning("downloading the model %s into %s, once", self.name, self._cache_dir)
            if self.name == DEFAULT_MODEL:  # Without a network this fails at once, and fastembed only after 15 s.
                model_info(self.name, timeout=10)
            return load()
        except Exception as error:  # The hub, the tokenizer and ONNX Runtime share no base class.
            reason = (
                f"the model {self.name} could not be loaded from {self._cache_dir} or downloaded "
                f"({' '.join(str(error).split())[:200]}); allow one download from huggingface.co, "
                "or search with mode=keyword, which needs no model"
            )
            self._failure = (reason, time.monotonic() + _RETRY_SECONDS)
            raise Unavailable(reason) from error


def _register(name: str) -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if name.lower() in {model["model"].lower() for model in TextEmbedding.list_supported_models()}:
        return
    if name != DEFAULT_MODEL:
        raise Invalid(f"unknown model {name!r}; use {DEFAULT_MODEL} or one of fastembed's supported text models")
    TextEmbedding.add_custom_model(
        name,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=name),
        dim=384,
        model_file="onnx/model_quantized.onnx",
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
