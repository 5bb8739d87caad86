"""A brain that this process reaches directly: its adapters and model, and the rule for when writes get indexed."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from fleetbrain.core.documents import batched
from fleetbrain.core.errors import BrainError
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.ports import Backend, Embedder, Index, IndexUnavailable, Progress, other_model, silent
from fleetbrain.retrieval.embedding import DEFAULT_MODEL
from fleetbrain.retrieval.indexer import converge

log = logging.getLogger("fleetbrain")

USUAL_BACKLOG = 50

_BATCH = 32
_POLL_SECONDS = 1.0
_CLOUD_POLL_SECONDS = 60.0  # S3 charges for each look.


class Home:
    def __init__(self, backend: Backend, models: Callable[[str], Embedder], model: str | None = None) -> None:
        """`model` insists on one model. Without it, the index's own is used, and the default for a new index."""
        self.backend = backend
        self.store = backend.store
        self.ledger = Ledger(backend.store)
        self.models = models
        self.model = model
        self.progress: Progress = silent
        self._filler: threading.Thread | None = None
        self._wake = threading.Event()

    @property
    def index(self) -> Index:
        return self.backend.index

    @property
    def model_name(self) -> str:
        return self.index.model() or self.model or DEFAULT_MODEL

    @property
    def fills_in_background(self) -> bool:
        return self._filler is not None

    @property
    def far_behind(self) -> bool:
        """Whether so much is queued that a search without a hit proves nothing.

        A busy fleet always has a few writes on their way, and search is known to trail them by seconds. A bulk load,
        or an indexer that has stopped, is another matter.
        """
        return bool((queue := self.backend.queue) and queue.backlog() > USUAL_BACKLOG)

    def embedder(self) -> Embedder:
        name = self.model_name
        if self.model and self.model != name:
            raise other_model(name, self.model)
        return self.models(name)

    def settle(self, entry_ids: Sequence[str], *, slow: bool = False) -> tuple[bool, list[str]]:
        """Index entries that were just written, unless that is someone else's job or `slow` work for a server.

        Returns whether they now have vectors, and warnings: the record is safe, so no failure here fails the write.
        """
        try:
            if self.backend.queue:
                return False, []
            behind = self.index.behind(entry_ids)
            if slow and self._filler and set(behind) <= set(self.index.pending()):
                self._index_keywords(behind)
                self._wake.set()
                return not behind, []
            self.converge(behind)
        except BrainError as error:
            if not isinstance(error, IndexUnavailable):  # Then it may be only the model that is missing.
                with suppress(BrainError):
                    self._index_keywords(entry_ids)
            return False, [f"stored, but not yet searchable by meaning: {error}"]
        return True, []

    def catch_up(self) -> None:
        """Give vectors to entries that lack them, unless a background thread is doing so."""
        if not self._filler:
            self.converge(self.index.pending())
        elif self.backend.cloud:
            self._wake.set()

    def converge(self, entry_ids: Sequence[str], index: Index | None = None, embedder: Embedder | None = None) -> None:
        for done, batch in enumerate(batched(entry_ids, _BATCH)):
            self.progress("Embedding", done * _BATCH, len(entry_ids))
            converge(self.ledger, index or self.index, embedder or self.embedder(), batch)
            self.progress("Embedding", done * _BATCH + len(batch), len(entry_ids))

    def fill_in_background(self) -> None:
        """For a server: no request waits while long texts, or what other processes left, are embedded."""
        self._filler = threading.Thread(target=self._fill, name="fleetbrain-vectors", daemon=True)
        self._filler.start()

    def close(self) -> None:
        self._filler = None
        self._wake.set()
        self.backend.close()

    def _index_keywords(self, entry_ids: Sequence[str]) -> None:
        if self.backend.cloud:  # Embedded, they were committed with the record.
            for batch in batched(entry_ids, _BATCH):
                converge(self.ledger, self.index, None, batch)

    def _fill(self) -> None:
        reported = None
        while self._filler:
            try:
                if pending := self.index.pending(_BATCH):
                    self.converge(pending)
                    continue
            except Exception as error:  # Whatever it is, the entries stay pending and the server must go on.
                if self._filler and str(error) != reported:
                    log.warning("cannot embed the pending entries: %s", reported := str(error))
            self._wake.wait(_CLOUD_POLL_SECONDS if self.backend.cloud else _POLL_SECONDS)
            self._wake.clear()
