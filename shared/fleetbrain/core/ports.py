"""What a home must provide. One contract suite runs on every adapter of a port."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.filters import Filters

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats: TypeAlias = NDArray[np.float32]
else:
    Floats = Any  # The core does not load numpy.

Body: TypeAlias = dict[str, Any]


class Document(NamedTuple):
    body: Body
    etag: str
    """Opaque. It names this state of the document in a compare-and-swap."""


class Store(Protocol):
    """The record: JSON documents by key. A write has happened, durably, when its method returns."""

    @property
    def concurrency(self) -> int:
        """How many of its calls are worth having under way at once."""

    def create(self) -> None:
        """Make the store if there is none. Until then every other method raises `NoBrain`."""

    def get(self, key: str) -> Document | None: ...

    def get_many(self, keys: Sequence[str]) -> list[Document | None]: ...

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        """Write if the document's etag is `replaces` (None: if there is no document). False if it is not."""

    def delete(self, key: str) -> None: ...

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """In ascending order."""

    def overwritten(self, key: str) -> list[Body]:
        """The last few earlier states of a document, where the store keeps any."""

    def shred(self, prefixes: Sequence[str]) -> None:
        """Destroy every leftover of replaced and deleted documents whose keys start with one of `prefixes`."""

    def damage(self) -> list[str]:
        """What is wrong with the place that holds the documents, such as a file that has been cut short."""

    def batch(self) -> AbstractContextManager[object]:
        """Commit the writes inside as one, where the store can. Correctness never rests on it."""


class Tokens(NamedTuple):
    """A text as a model has read it. The mean of the vectors is the text's own."""

    spans: list[tuple[int, int]]
    """Where each token is. It is empty for those that the model adds."""
    vectors: Floats
    """Of each token in its context. A longer one weighs more in the text's meaning."""


class Embedder(Protocol):
    """Text to unit vectors. A text's vector depends on nothing else. Raises `Unavailable` if it cannot load."""

    @property
    def name(self) -> str: ...

    @property
    def max_tokens(self) -> int:
        """How many tokens of text the model reads well."""

    def token_starts(self, text: str) -> list[int]:
        """The offset of each token."""

    def known_tokens(self, text: str) -> list[str]:
        """The pieces of the text that the model has a token for."""

    def embed(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str) -> Floats: ...

    def read(self, text: str) -> Tokens: ...

    def __hash__(self) -> int: ...


class Chunk(NamedTuple):
    """An embedded stretch of an entry's content."""

    start: int
    end: int
    digest: str
    """Of the text that was embedded: an unchanged chunk keeps its vector."""
    vector: Floats


@dataclass(frozen=True)
class CandidateQuery:
    """What to fetch candidates for. Terms and phrases are analysed already: an index only splits them at spaces."""

    filters: Filters
    size: int
    terms: tuple[str, ...] = ()
    core: int = 0
    """The first `core` terms are the query's words; the rest are other spellings of them."""
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    title: str | None = None
    """A title facet."""
    vector: Floats | None = None
    model: str | None = None
    """The model that made `vector`."""
    timeout: float | None = None
    """For a caller that can do without the answer."""


@dataclass(frozen=True)
class Candidates:
    """Distinct candidate entries, as columns, with every signal filled in for each of them.

    It is the union of the `size` nearest entries, the `size` best by BM25 (those that hold all core terms first)
    and those with the title that was asked for. Each passes the filters, holds every phrase and holds nothing excluded.
    """

    entry_ids: list[str]
    titled: NDArray[np.bool_]
    bm25: Floats
    """On Lucene's scale: see `retrieval.bm25`."""
    held: NDArray[np.bool_]
    """Terms by candidates."""
    frequencies: list[int]
    """For each term, how many entries of the whole index hold it."""
    total: int
    cosine: Floats
    """Of each entry's nearest chunk; 0 where the query or the entry has no vector."""
    spans: list[tuple[int, int]]
    """Where that chunk is."""
    centroids: Floats
    """Candidates by dimensions: the unit mean of each entry's chunks. No columns without a query vector."""


@dataclass(frozen=True)
class Counts:
    """Of active entries. `days` is keyed by the UTC date of `created_at`."""

    entries: int
    chunks: int
    categories: dict[str, int]
    collections: dict[str, int]
    agents: dict[str, int]
    days: dict[str, int]


class Node(NamedTuple):
    """What the graph needs of an entry."""

    entry_id: str
    title: str
    collection: str | None
    id: str | None
    aliases: Sequence[str]
    links: Sequence[str]
    centroid: Floats | None
    """None for a note without prose, or without vectors yet."""


class Fillable(Protocol):
    """What indexing needs of an index."""

    def model(self) -> str | None:
        """The model whose vectors the index holds; None before the first."""

    def replace(self, model: str, entries: Sequence[tuple[Entry, Sequence[Chunk]]]) -> None:
        """Make the index hold just this of each entry; nothing of a deleted one. Refuses another model's vectors."""

    def vectors(self, entry_ids: Sequence[str]) -> Mapping[str, Floats]:
        """Vectors that these entries had, by chunk digest. Missing ones only cost time."""

    def pending(self, limit: int | None = None) -> list[str]:
        """Entries that are known to lack vectors."""

    def versions(self) -> dict[str, int]:
        """The version held of each entry that is not deleted; -1 where the index holds it only in part."""


class Staged(Fillable, Protocol):
    def activate(self) -> None:
        """Make this index the one that serves."""


class Index(Fillable, Protocol):
    """Derived from the Store. A read sees every write that was acknowledged before it began."""

    def chunking(self) -> int:
        """The version of chunking that the index was begun with."""

    def renew_terms(self) -> bool:
        """Take a short step in replacing the terms of an earlier release, if it can. True once none are left."""

    def behind(self, entry_ids: Sequence[str]) -> list[str]:
        """Those of these entries, just written, that the Store did not index whole by itself."""

    def steady(self) -> AbstractContextManager[object]:
        """For one call that writes no entry. The reads inside look for new writes only once."""

    def candidates(self, wanted: CandidateQuery) -> Candidates: ...

    def browse(self, filters: Filters, limit: int, offset: int) -> list[str]:
        """Newest first, then by id."""

    def load(self, entry_ids: Sequence[str]) -> list[Entry]:
        """From the record, or from a copy of it that is as new as the index."""

    def counts(self, filters: Filters) -> Counts: ...

    def unembedded(self, filters: Filters) -> int:
        """How many of these entries can be found only by their words, for now."""

    def nodes(self, filters: Filters, limit: int) -> list[Node]: ...

    def shred(self, entry_id: str) -> None:
        """Destroy every leftover of a purged entry."""

    def beside(self, model: str, dimensions: int) -> Staged:
        """An index to fill while this one serves."""


class IndexUnavailable(Unavailable):
    """An index that lives elsewhere did not do as asked."""


class IndexMissing(IndexUnavailable):
    """It has been deleted. Only `reindex` helps."""


def other_model(indexed: str, offered: str) -> Unavailable:
    """The error that keeps the vectors of two models apart."""
    return Unavailable(
        f"the index was built with the model {indexed}, not {offered}; run `fleetbrain reindex --model {offered}`, "
        "or unset FLEETBRAIN_MODEL. Searching with mode=keyword works meanwhile"
    )


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int | None) -> None: ...


class Operator(Protocol):
    """Carries out long work a step at a time, such as `admin/undo`: a server, or the same steps in this process."""

    @property
    def progress(self) -> Progress: ...

    def operate(self, operation: str, request: Mapping[str, Any]) -> Any: ...


def silent(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that reports to nobody."""
