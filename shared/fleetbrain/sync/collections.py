"""Collections. Each has one owning source, so that two sources never prune each other's entries."""

from dataclasses import dataclass

from fleetbrain.core import limits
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


def collection_key(name: str) -> str:
    return PREFIX + digest(name)[:16]


def all_collections(store: Store) -> list[Collection]:
    return sorted(
        (Collection(**known_fields(Collection, body)) for body in scan(store, PREFIX)), key=lambda each: each.name
    )


def own(store: Store, name: str, source: str, *, adopt: bool) -> None:
    if not name.strip() or len(name) > limits.LABEL_CHARS:
        raise Invalid(
            f"{shown(name)} cannot name a collection; give 1 to {limits.LABEL_CHARS} characters to --collection"
        )

    def edit(body: Body) -> Body:
        if body.get("source", source) != source and not adopt:
            raise Conflict(
                f"collection {name!r} belongs to {body['source']}; give {source} another name with --collection, "
                "or pass --adopt if it is the same source, moved"
            )
        return {**body, "name": name, "source": source}

    amend(store, collection_key(name), edit)


def mark_synced(store: Store, name: str) -> None:
    amend(store, collection_key(name), lambda body: {**body, "last_synced": now()})
