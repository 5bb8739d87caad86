"""The model of a brain, and the work of indexing entries with it."""

from collections.abc import Callable, Sequence

from fleetbrain.core.documents import batched
from fleetbrain.core.ledger import Ledger
from fleetbrain.core.ports import Embedder, Fillable, Index, Progress, other_model, silent
from fleetbrain.indexing.converge import converge
from fleetbrain.retrieval.embedding import DEFAULT_MODEL

BATCH = 32


class Indexer:
    def __init__(self, ledger: Ledger, index: Index, models: Callable[[str], Embedder], model: str | None) -> None:
        """`model` insists on one model. Without it, the index's own is used, and the default for a new index."""
        self.ledger = ledger
        self.index = index
        self.models = models
        self.required_model = model
        self.progress: Progress = silent

    @property
    def model_name(self) -> str:
        return self.index.model() or self.required_model or DEFAULT_MODEL

    def embedder(self) -> Embedder:
        name = self.model_name
        if self.required_model and self.required_model != name:
            raise other_model(name, self.required_model)
        return self.models(name)

    def judge_embedder(self) -> Embedder:
        """The judge's weights fit the default model, so it reads with that one whichever model ranks."""
        return self.models(DEFAULT_MODEL)

    def converge(
        self, entry_ids: Sequence[str], index: Fillable | None = None, embedder: Embedder | None = None
    ) -> None:
        """Bring an index, by default the live one, up to these entries."""
        done = 0
        for batch in batched(entry_ids, BATCH):
            self.progress("Embedding", done, len(entry_ids))
            converge(self.ledger, index or self.index, embedder or self.embedder(), batch)
            done += len(batch)
            self.progress("Embedding", done, len(entry_ids))

    def converge_keywords(self, entry_ids: Sequence[str]) -> None:
        """Without the model: the entries are found by keyword, and go on waiting for their vectors."""
        for batch in batched(entry_ids, BATCH):
            converge(self.ledger, self.index, None, batch)
