"""What sources yield."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fleetbrain.core.errors import Invalid

READER_VERSION = "2"
"""Part of every fingerprint. Raise it when a reader improves, and the next sync reads every file again."""

BINARY = "binary file"
"""Why a picture, an archive or the like is skipped."""

_DIGEST_CHARS = 32


def fingerprint_of(data: bytes, reader: str = "") -> str:
    """`reader` names whatever else decides how the data is read."""
    return READER_VERSION + reader + hashlib.sha256(data).hexdigest()[:_DIGEST_CHARS]


def same_data(fingerprint: str, other: str) -> bool:
    """Whether they differ only in the reader, if at all."""
    return fingerprint[-_DIGEST_CHARS:] == other[-_DIGEST_CHARS:]


@dataclass(frozen=True, kw_only=True)
class Note:
    """The fields of an entry that its source decides."""

    title: str
    content: str
    category: str = "knowledge"
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    source_url: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    markdown: bool = False
    headings: tuple[tuple[int, str], ...] = ()
    links: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Record:
    id: str
    origin: str
    """The file that holds the record, below the source's root."""
    place: str
    """How to name it to a person: the file, and the line if the file holds many."""
    fingerprint: str
    read: Callable[[], Note]
    """Called only if the fingerprint has changed."""
    collection: str | None = None
    modified: str | None = None
    """The file's own time, for a record that states none."""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    unread: str | None = None
    """The file or folder that could not be read in full. Entries that came from it stay."""


class NothingToIndex(Invalid):
    """A file was read without trouble, and is blank, binary or secret. Its earlier entry goes."""
