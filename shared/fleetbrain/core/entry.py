"""The record of one piece of knowledge, as the Store keeps it."""

import math
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from fleetbrain.core.access import Access
from fleetbrain.core.times import to_epoch

Scope = Literal["read", "write", "admin"]
SCOPES: tuple[Scope, ...] = ("read", "write", "admin")
CATEGORIES = ("knowledge", "project_doc", "session_record", "source_code", "config_script", "trading", "media")
CODE = ("source_code", "config_script")
"""The categories whose text is not Markdown."""


@dataclass(frozen=True)
class Caller:
    """Who is asking. A key or the environment decides this, never a tool argument."""

    agent_id: str
    ship: str
    scope: Scope = "admin"
    request: str | None = None
    """The same on every retry of one call, so that an edit is applied once."""
    client: str | None = None
    """The process or MCP session, where several work under one name. A one-off command has none."""
    access: Access | None = None
    key_id: str | None = field(default=None, compare=False)

    def may(self, scope: Scope) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One version of an entry. A purged entry keeps the first three fields, its two flags and its libraries."""

    entry_id: str
    identity: str
    version: int = 0
    deleted: bool = False
    purged: bool = False

    title: str = ""
    content: str = ""
    category: str = "knowledge"
    subcategory: str | None = None
    tags: tuple[str, ...] = ()
    library: str | None = None
    former_libraries: tuple[str, ...] = ()
    """Those that a sync has moved it out of, with "" for none. Their replicas must hear that it has gone."""
    lifecycle: str | None = None
    expires_at: str | None = None
    review_after: str | None = None
    """From then on the entry is stale: still searched, but no longer `found`."""
    source_url: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    questions: tuple[str, ...] = ()
    """What this entry was stored to answer; searched along with its text."""
    supersedes: str | None = None
    superseded_by: str | None = None

    # Found when the text was read, so that no search has to parse it again.
    markdown: bool = True
    headings: tuple[tuple[int, str], ...] = ()
    links: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()

    # Provenance: the first author, and the writer of this version.
    source: str = "manual"
    agent_id: str = ""
    source_ship: str = ""
    created_at: str = ""
    updated_at: str | None = None
    written_by: str = ""
    written_at: str = ""
    requests: tuple[str, ...] = ()
    restores: int | None = None
    """The version that `undo` went back to with this one; 0 for before the first."""

    # Synced entries only.
    collection: str | None = None
    id: str | None = None
    path: str | None = None
    origin: str | None = None
    """The file of the source that holds this record."""
    fingerprint: str | None = None

    unknown: dict[str, Any] = field(default_factory=dict)
    """Fields that a later release has stored. They are written back as they are."""

    @property
    def active_until(self) -> float:
        """When the entry leaves search, in epoch seconds."""
        if self.deleted or self.superseded_by:
            return -math.inf
        return to_epoch(self.expires_at) if self.expires_at else math.inf

    @property
    def active(self) -> bool:
        return self.active_until > time.time()

    @property
    def stale(self) -> bool:
        return self.review_after is not None and to_epoch(self.review_after) <= time.time()

    def to_json(self) -> dict[str, Any]:
        """The stored form, which leaves out what is at its default."""
        own = {name: value for name, value in vars(self).items() if value != _DEFAULTS.get(name, ...)}
        unknown: dict[str, Any] = own.pop("unknown", {})
        return own | unknown

    @classmethod
    def from_json(cls, body: dict[str, Any]) -> "Entry":
        known: dict[str, Any] = {}
        unknown = {}
        for name, value in body.items():
            if name in _STORED_FIELDS:
                known[name] = tuple(value) if isinstance(value, list) else value
            else:
                unknown[name] = value
        known["headings"] = tuple(map(tuple, body.get("headings", ())))
        return cls(**known, unknown=unknown)


_DEFAULTS = dict(vars(Entry(entry_id="", identity="")))
_STORED_FIELDS = _DEFAULTS.keys() - {"unknown"}
del _DEFAULTS["entry_id"], _DEFAULTS["identity"]
