"""What the tools return. `model_dump()` of a result is exactly its JSON over HTTP and MCP."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")

Omitted = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""None in Python where the JSON leaves the field out."""


Reason = Literal["related", "differs", "stale", "disputed", "conflict"]
"""Why the best entry is no answer."""


class Result(BaseModel):
    # Unknown fields are ignored, so that this client keeps working with a newer server.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Hit(Result):
    """An entry that matched, with the passage that shows why."""

    entry_id: str
    title: str
    content: str
    category: str
    tags: list[str]
    source_ship: str
    created_at: str
    score: float
    heading: Omitted[str] = None
    offset: Omitted[int] = None
    next_offset: Omitted[int] = None
    updated_at: Omitted[str] = None
    collection: Omitted[str] = None
    id: Omitted[str] = None
    question: Omitted[str] = None
    library: Omitted[str] = None
    source_url: Omitted[str] = None
    expires_at: Omitted[str] = None
    review_after: Omitted[str] = None
    agent_id: Omitted[str] = None
    differs: Omitted[list[str]] = None
    confirmations: Omitted[int] = None


class Entry(Result):
    """One version of an entry. `tags` and `entities` are comma-separated."""

    entry_id: str
    title: str
    content: str
    category: str
    subcategory: str | None
    tags: str
    entities: str
    source: str
    source_ship: str
    agent_id: str
    ss_agent_id: str
    created_at: str
    updated_at: str
    version: int
    library: Omitted[str] = None
    lifecycle: Omitted[str] = None
    expires_at: Omitted[str] = None
    review_after: Omitted[str] = None
    source_url: Omitted[str] = None
    collection: Omitted[str] = None
    id: Omitted[str] = None
    metadata: Omitted[dict[str, Any]] = None
    answers: Omitted[list[str]] = None
    supersedes: Omitted[str] = None
    superseded_by: Omitted[str] = None
    updated_by: Omitted[str] = None
    next_offset: Omitted[int] = None
    warnings: Omitted[list[str]] = None


class Version(Result):
    """A line of an entry's history. `agent_id` wrote this version."""

    version: int
    updated_at: str
    agent_id: str
    title: str
    deleted: bool


class Similar(Result):
    entry_id: str
    title: str


class Ingested(Result):
    """The entry is stored. `similar` is null if the index did not answer in time.

    `active` is there only when it is false: searches will not find this text, and a warning says why.
    """

    entry_id: str
    title: str
    category: str
    write_status: Literal["success"]
    vectorized: bool
    duplicate: bool
    similar: list[Similar] | None
    warnings: list[str]
    active: Omitted[bool] = None
    queued: Omitted[bool] = None
    conflicts: Omitted[list[Similar]] = None


class Deleted(Result):
    entry_id: str
    deleted: bool


class Stats(Result):
    """Counts of active entries. `days` has the latest 366 dates on which entries were created."""

    entries: int
    chunks: int
    categories: dict[str, int]
    collections: dict[str, int]
    agents: dict[str, int]
    days: dict[str, int]
    last_synced: dict[str, str]
    model: str


class Claim(Result):
    claim_id: str
    agent_id: str
    expires_at: str


class Verdict(Result):
    """What the brain knows about a question, and what to do next."""

    verdict: Literal["found", "weak", "missing", "claimed"]
    results: list[Hit]
    next_step: str
    claim: Claim | None
    reason: Omitted[Reason] = None
    as_of: Omitted[str] = None


class Released(Result):
    released: bool


class Feedback(Result):
    """The entry's standing after a vote. `reports` counts those that nobody has answered yet."""

    entry_id: str
    confirmations: int
    reports: int
    claim: Claim | None
    next_step: Omitted[str] = None


class Review(Result):
    """An entry that needs a person. `other_id` is the one that it conflicts with."""

    entry_id: str
    title: str
    reason: Literal["disputed", "conflict", "stale"]
    other_id: Omitted[str] = None
    notes: list[str]


class Accepted(Result):
    entry_id: str
    other_id: str


class UsageCounts(Result):
    """Each `found` is a web search saved. `misled` counts the three negative outcomes of feedback."""

    asked: int
    found: int
    weak: int
    missing: int
    claimed: int
    helped: int
    misled: int


class Usage(UsageCounts):
    """`days` is by UTC date."""

    agents: dict[str, UsageCounts]
    days: dict[str, UsageCounts]


class Gap(Result):
    """A question that the brain could not answer, counted with its rewordings."""

    query: str
    count: int
    agents: list[str]
    last_asked: str
    filters: Omitted[dict[str, Any]] = None
    verdict: Omitted[Literal["weak", "missing"]] = None
    wordings: Omitted[list[str]] = None
    libraries: Omitted[list[str]] = None


class Identity(Result):
    """Who the brain takes the caller for. `libraries` is null for one that sees everything."""

    agent_id: str
    source_ship: str
    scope: Literal["read", "write", "admin"]
    libraries: list[str] | None
    read_shared: Omitted[bool] = None


class NoteRef(Result):
    """A note of the graph. `note_id` is its path in its collection, or the entry id of a fragment."""

    entry_id: str
    note_id: str
    title: str


class Edge(NoteRef):
    type: Literal["explicit", "semantic"]
    weight: float


class Neighbour(NoteRef):
    similarity: float


class Route(Result):
    """A shortest way along outgoing edges, as note ids, to the note with this entry id and title."""

    entry_id: str
    title: str
    path: list[str]
    length: int


class Connections(NoteRef):
    outgoing: list[Edge]
    incoming: list[Edge]
    semantic: list[Neighbour]
    paths: dict[str, Route]
    unresolved: list[str]


class GraphStats(Result):
    total_nodes: int
    total_edges: int
    explicit_edges: int
    semantic_edges: int
    isolated_nodes: int
    connected_components: int
    largest_component: int
    avg_degree: float


class Hub(NoteRef):
    centrality: float
    in_degree: int
    out_degree: int
    total_degree: int


class Bridge(NoteRef):
    betweenness: float
