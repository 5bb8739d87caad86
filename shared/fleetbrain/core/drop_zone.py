"""The port of the drop zone."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, Protocol

SOURCES = "sources/"
"""Where a bucket's drop zone is."""


class Upload(NamedTuple):
    """One state of a file in the drop zone."""

    name: str
    """Below the drop zone's root, as it was uploaded."""
    size: int
    modified: str
    stamp: str
    """Changes whenever the content does."""


class DropZone(Protocol):
    """Files that users copy to a brain, in a folder for each collection."""

    @property
    def location(self) -> str: ...

    def find(self, name: str) -> Upload | None: ...

    def uploads(self, prefix: str = "") -> Iterator[Upload]: ...

    def open(self, upload: Upload) -> BinaryIO:
        """Reading raises `Unavailable` once the file has changed."""
