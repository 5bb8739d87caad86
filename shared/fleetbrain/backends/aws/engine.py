"""A brain's indexes on one OpenSearch: making, filling, searching and dropping them."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from fleetbrain.backends.aws import schema
from fleetbrain.backends.aws.opensearch import Action, OpenSearch, Refused
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.ports import Body, IndexMissing

PATIENT_SECONDS = 40
"""A sleeping collection wakes within 30."""

_ABSENT = "index_not_found_exception"
_VISIBLE_SECONDS = 120  # Serverless takes 10, and 60 in its first generation.


class Engine(OpenSearch):
    @property
    def oversampling(self) -> int:
        """Serverless bills by memory, so vectors are compressed there. More are then fetched, and scored exactly."""
        return 3 if self.serverless else 1

    def create(self, index: str, dimensions: int) -> None:
        definition = schema.definition(dimensions, "32x" if self.serverless else "1x")
        if self.serverless:  # Or larger indexes are built on GPUs, which are billed apart and have no ceiling.
            definition["settings"]["index.knn.remote_index_build.enabled"] = False
        try:
            self.call("PUT", f"/{index}", definition, _patiently())
        except Refused as error:
            if error.kind != "resource_already_exists_exception":
                raise

    def names(self, prefix: str) -> list[str]:
        return [each["name"] for each in self.call("GET", f"/_resolve/index/{prefix}*", None, _patiently())["indices"]]

    def drop(self, index: str) -> None:
        try:
            self.call("DELETE", f"/{index}", None, _patiently())
        except Refused as error:
            if error.kind != _ABSENT:
                raise

    def require(self, index: str, seconds: float) -> None:
        """A write to a deleted index would make a new one, without k-NN, in which searches would find little."""
        try:
            described = self.call("GET", f"/{index}/_mapping", None, time.monotonic() + seconds)
        except Refused as error:
            raise _missing(index) if error.kind == _ABSENT else error from None
        if described[index]["mappings"].get("properties", {}).get("vector", {}).get("type") != "knn_vector":
            raise _missing(index)

    def write(self, index: str, actions: Iterable[Action]) -> None:
        self.bulk(index, actions, PATIENT_SECONDS)

    def search(self, index: str, body: Body, deadline: float) -> Body:
        try:
            return super().search(index, body, deadline)
        except Refused as error:
            raise _missing(index) if error.kind == _ABSENT else error from None

    def await_writes(self, index: str) -> None:
        """Serverless cannot be told to refresh. So write a marker, and wait until a search sees it."""
        marker = f"marker-{os.urandom(8).hex()}"
        self.require(index, PATIENT_SECONDS)
        self.write(index, [Action(marker, {"kind": "marker"})])
        deadline, pause = time.monotonic() + _VISIBLE_SECONDS, 0.05
        try:
            while not self.search(index, {"query": {"ids": {"values": [marker]}}}, _patiently())["hits"]["hits"]:
                if time.monotonic() > deadline:
                    raise Unavailable(f"OpenSearch has not shown a write after {_VISIBLE_SECONDS} s; try again later")
                time.sleep(pause := min(2 * pause, 1))
        finally:
            with suppress(Unavailable):  # No search matches one that is left.
                self.write(index, [Action(marker)])


def _missing(index: str) -> IndexMissing:
    return IndexMissing(f"the OpenSearch index {index} is gone; the entries are safe, so run `fleetbrain reindex`")


def _patiently() -> float:
    return time.monotonic() + PATIENT_SECONDS
