"""Snapshots: a copy of the brain as one file in the bucket, from which a function starts. It holds no keys."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from botocore.exceptions import ClientError
from filelock import FileLock, Timeout

from fleetbrain.backends.aws.clients import Clients, explained, status_of
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.feed import Position
from fleetbrain.core.ports import Store
from fleetbrain.indexing.changes import Cursor
from fleetbrain.retrieval import analysis

PREFIX = "snapshots/"
WHOLE = PREFIX + "whole"
PARTIAL = PREFIX + "partial"
"""One that an indexer had no time to finish."""

_FOLDER_PREFIX = "fleetbrain-copy-"


class Described(NamedTuple):
    generation: str
    position: Position
    size: int
    written: float
    terms: int


class Snapshots:
    def __init__(self, clients: Clients, bucket: str, store: Store) -> None:
        self._clients = clients
        self._bucket = bucket
        self._store = store

    def describe(self, key: str = WHOLE) -> Described | None:
        with self._unless_absent(key):
            found = self._clients.s3.head_object(Bucket=self._bucket, Key=key)
            generation, position = found["Metadata"]["generation"], json.loads(found["Metadata"]["position"])
            terms = int(found["Metadata"].get("terms", analysis.FIRST_VERSION))
            return Described(generation, position, found["ContentLength"], found["LastModified"].timestamp(), terms)
        return None

    def download(self, key: str, path: Path) -> bool:
        """False if there is none. One stream fills a function's network, and is of one version of the object."""
        with self._unless_absent(key):
            body = self._clients.s3.get_object(Bucket=self._bucket, Key=key)["Body"]
            try:
                with path.open("wb") as file:
                    shutil.copyfileobj(body, file, 1 << 20)
            except OSError as error:
                raise Unavailable(f"cannot keep a copy of the brain in {path.parent}: {error.strerror}") from None
            return True
        return False

    def upload(self, key: str, path: Path, cursor: Cursor) -> None:
        metadata = {"generation": cursor.generation, "position": json.dumps(cursor.position)}
        metadata["terms"] = str(analysis.VERSION)
        with explained(f"s3://{self._bucket}/{key}"), path.open("rb") as file:
            self._clients.s3.put_object(Bucket=self._bucket, Key=key, Body=file, Metadata=metadata)
        if key == WHOLE:
            self._store.delete(PARTIAL)
        self._store.shred([PREFIX])

    def destroy(self) -> None:
        for key in list(self._store.keys(PREFIX)):
            self._store.delete(key)
        self._store.shred([PREFIX])

    @contextmanager
    def _unless_absent(self, key: str) -> Iterator[None]:
        with explained(f"s3://{self._bucket}/{key}"):
            try:
                yield
            except ClientError as error:
                if status_of(error) != 404:
                    raise


@contextmanager
def scratch_file() -> Iterator[Path]:
    """A place for a copy. `/tmp` outlives a function that crashes, so what no living process holds is removed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        with suppress(Timeout, OSError):
            if (folder / "brain.db").exists():  # Its owner takes the lock before it makes the file.
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder)
    with (
        tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, "lock"), thread_local=False),
    ):
        yield Path(name, "brain.db")
