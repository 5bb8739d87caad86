"""What a bucket says about the rest of its brain: where OpenSearch and the queue are, and which index serves."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Literal

from fleetbrain.backends.aws.recent import Recent
from fleetbrain.core.documents import amend
from fleetbrain.core.errors import NoBrain
from fleetbrain.core.formats import known_fields
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Body, Store
from fleetbrain.indexing import chunking

KEY = "cloud"

Auth = Literal["aoss", "es", "basic", "none"]


@dataclass(frozen=True)
class Generation:
    """One OpenSearch index. If it has no model yet, its first vectors name one."""

    name: str
    model: str | None
    dimensions: int
    chunking: int = chunking.VERSION


@dataclass(frozen=True)
class Deployment:
    endpoint: str
    auth: Auth
    queue_url: str | None
    live: Generation
    building: Generation | None = None

    @classmethod
    def of(cls, body: Body) -> "Deployment":
        live = Generation(**known_fields(Generation, body["live"]))
        building = Generation(**known_fields(Generation, body["building"])) if body["building"] else None
        return cls(body["endpoint"], body["auth"], body["queue_url"], live, building)

    def over(self, stored: Body) -> Body:
        """The stored form, with the fields of `stored` that this release does not know."""
        body = stored | asdict(self)
        before = {each["name"]: each for each in (stored["live"], stored["building"]) if each}
        for role in ("live", "building"):
            if body[role]:
                body[role] = before.get(body[role]["name"], {}) | body[role]
        return body


class Registry(Recent[Deployment]):
    """Reads and changes a bucket's `Deployment`."""

    def __init__(self, store: Store, bucket: str) -> None:
        super().__init__()
        self.index_prefix = f"fleetbrain-{digest(bucket)[:8]}-"  # Several brains may share one OpenSearch.
        self._store = store
        self._bucket = bucket

    def present(self) -> Deployment:
        if not (document := self._store.get(KEY)):
            raise NoBrain(
                f"s3://{self._bucket} holds no brain yet; deploy one, or name its OpenSearch: `fleetbrain configure`"
            )
        return self._remember(Deployment.of(document.body))

    def change(self, edit: Callable[[Deployment], Deployment]) -> Deployment:
        return self._remember(Deployment.of(amend(self._store, KEY, lambda body: edit(Deployment.of(body)).over(body))))

    def new_generation(self, model: str | None, dimensions: int) -> Generation:
        return Generation(self.index_prefix + os.urandom(4).hex(), model, dimensions)
