"""The version of each kind of stored document. A kind is the first part of a document's key.

Format 1 is what release 1.0.0 wrote. That release fails on a field that it does not know, so a document that has one
is marked format 2, which it refuses as "a newer format". Every other document stays format 1, and both releases can
share a brain.

From format 2 on, a reader keeps the fields that it does not know, so adding a field needs no new version. Raise a
kind's `newest` only for a change that an older reader must not pass over, such as a limit on a key.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

FIRST = 1
EXTENSIBLE = 2
RESTRICTED = 3


@dataclass(frozen=True)
class Kind:
    first_fields: str | None = None
    """The fields of format 1. None where release 1.0.0 passes over those that it does not know."""
    is_table: bool = False
    """Whether the document maps names to rows. The fields are then those of each row."""
    newest: int = EXTENSIBLE
    """The newest format that this release reads."""
    restrictions: str = ""
    """Fields that take a right away. A reader that does not know them must refuse the document."""

    def format_of(self, body: Mapping[str, Any]) -> int:
        """The oldest format that holds this document."""
        if not body.keys().isdisjoint(self.restrictions.split()):
            return RESTRICTED
        if self.first_fields is None:
            return FIRST
        known = set(self.first_fields.split())
        rows = body.values() if self.is_table else [body]
        return FIRST if all(isinstance(row, Mapping) and known.issuperset(row) for row in rows) else EXTENSIBLE


ENTRY = Kind(
    """entry_id identity version deleted purged title content category subcategory tags library lifecycle expires_at
    source_url metadata questions supersedes superseded_by markdown headings links aliases source agent_id source_ship
    created_at updated_at written_by written_at requests restores collection id path origin fingerprint"""
)
COLLECTION = Kind("name source last_synced")

KINDS = {
    "entries": ENTRY,
    "history": ENTRY,
    "collections": COLLECTION,
    "keys": Kind(
        "key_id agent_id ship scope created_at revoked_at hash",
        newest=RESTRICTED,
        restrictions="libraries expires_at rate",
    ),
    "feedback": Kind(),
    "wordings": Kind(),
    "review": Kind(),
    "usage": Kind(),
    "grants": Kind(),
    "seal": Kind(),
    "address": Kind(),
    "requests": Kind(),
    "purges": Kind(),
    "claims": Kind("claim_id query agent_id ship expires entry_id", is_table=True),
    "gaps": Kind("query filters count agents last_asked model vector", is_table=True),
    "cloud": Kind("endpoint auth queue_url live building"),
    "settings": Kind(),
    "feed": Kind(),
    "follower": Kind(),
    "followers": Kind(),
    "members": Kind(),
    "outbox": Kind(),
    "waiting": Kind(),
    "pending": Kind(),
    "receipts": Kind(),
    "vectors": Kind(),
}

NEWEST_EXPORT = EXTENSIBLE
NEWEST_MESSAGE = FIRST
NEWEST_PAGE = FIRST


def kind_of_key(key: str) -> Kind:
    return KINDS.get(key.partition("/")[0]) or Kind()


def known_fields(record_type: type, body: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a stored document that a dataclass has fields for."""
    return {field.name: body[field.name] for field in fields(record_type) if field.name in body}
