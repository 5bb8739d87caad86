"""Each function, and all that it may touch. None can write a key or the settings."""

from dataclasses import dataclass

OWN_FUNCTION = ("search_brain", "get_entry", "search_by_category", "ingest_fragment")
"""The tools that have one. The function `tools` serves the rest."""

_ALWAYS_READ = ("cloud", "settings", "keys/*", "entries/*")


@dataclass(frozen=True, kw_only=True)
class Rights:
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """A compare-and-swap reads too."""
    deletes: tuple[str, ...] = ()
    shreds: tuple[str, ...] = ()
    """Where it may destroy S3's old versions."""
    index: tuple[str, ...] = ()
    queue: tuple[str, ...] = ()

    @property
    def on_objects(self) -> dict[str, tuple[str, ...]]:
        actions = {
            "s3:GetObject": (*_ALWAYS_READ, *self.reads, *self.writes),
            "s3:PutObject": self.writes,
            "s3:DeleteObject": self.deletes,
            "s3:DeleteObjectVersion": self.shreds,
        }
        return {action: tuple(sorted(set(keys))) for action, keys in actions.items() if keys}

    @property
    def on_bucket(self) -> list[str]:
        # Without ListBucket on the whole bucket, S3 answers 403 for a key that is merely absent.
        return ["s3:ListBucket", *(["s3:ListBucketVersions"] if self.shreds else [])]


_SEARCH = ("ReadDocument",)
_BACKLOG = ("GetQueueAttributes",)
_PURGED = ("entries/*", "history/*", "vectors/*")

RIGHTS = {
    "search_brain": Rights(writes=("gaps/*",), index=_SEARCH, queue=_BACKLOG),
    "get_entry": Rights(reads=("history/*",)),
    "search_by_category": Rights(index=_SEARCH, queue=_BACKLOG),
    "ingest_fragment": Rights(writes=("entries/*", "history/*", "claims/*"), index=_SEARCH),
    "tools": Rights(
        reads=("collections/*",),
        writes=("entries/*", "history/*", "claims/*", "gaps/*", "vectors/*"),
        deletes=_PURGED,
        shreds=(*_PURGED, "claims/*", "gaps/*"),
        index=_SEARCH,
        queue=_BACKLOG,
    ),
    "indexer": Rights(
        reads=("sources/*",),
        writes=("entries/*", "history/*", "collections/*", "members/*", "receipts/*", "vectors/*"),
        deletes=("members/*", "receipts/*", "vectors/*"),
        shreds=("vectors/*",),
        index=("WriteDocument", "DescribeIndex"),
        queue=("SendMessage", "ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", *_BACKLOG),
    ),
}
