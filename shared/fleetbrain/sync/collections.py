"""Collections. Each has one owning source, so that two sources never prune each other's entries."""

from dataclasses import dataclass

from fleetbrain.core import limits
from fleetbrain.core.access import Access
from fleetbrain.core.documents import amend, scan
from fleetbrain.core.errors import Conflict, Invalid, shown
from fleetbrain.core.formats import known_fields
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import now

PREFIX = "collections/"


@dataclass(frozen=True)
class Collection:
    name: str
    source: str
    last_synced: str | None = None
    library: str | None = None


@dataclass(frozen=True)
class Source:
    location: str
    """A real path, or an address."""
    kind: str
    """Shown as each entry's `source`."""
    collection: str
    insist: bool = False
    """Put every record in `collection`, even one that names another."""
    lenient: bool = False
    """Skip a record that names another source's collection, instead of failing: the source has other files."""
    machine: str | None = None
    """For a path, which is another folder on every machine."""
    library: str | None = None
    """Without one, a collection stays in the library that it has."""

    @property
    def owner(self) -> str:
        return f"{self.machine}:{self.location}" if self.machine else self.location

    def owns(self, owner: str) -> bool:
        """Release 1.0.0 stored a bare path. The first machine to sync it again becomes its owner."""
        return owner in (self.owner, self.location)


def collection_key(name: str) -> str:
    return PREFIX + digest(name)[:16]


def all_collections(store: Store) -> list[Collection]:
    return sorted(
        (Collection(**known_fields(Collection, body)) for body in scan(store, PREFIX)), key=lambda each: each.name
    )


def own(store: Store, name: str, source: Source, *, adopt: bool, access: Access | None = None) -> str | None:
    """Take the collection for this source, and return its library."""
    if not name.strip() or len(name) > limits.LABEL_CHARS:
        raise Invalid(
            f"{shown(name)} cannot name a collection; give 1 to {limits.LABEL_CHARS} characters to --collection"
        )

    def edit(body: Body) -> Body:
        if body and not source.owns(body["source"]) and not adopt:
            raise Conflict(
                f"collection {name!r} belongs to {body['source']}; give {source.owner} another name with --collection, "
                "or pass --adopt if it is the same source, moved"
            )
        library = source.library or body.get("library") or (access.libraries[0] if access else None)
        return {**body, "name": name, "source": source.owner} | ({"library": library} if library else {})

    return amend(store, collection_key(name), edit).get("library")


def mark_synced(store: Store, name: str) -> None:
    amend(store, collection_key(name), lambda body: {**body, "last_synced": now()})
