"""Each function, and all that it may touch. None can write a key."""

from dataclasses import dataclass

OWN_FUNCTION = ("search_brain", "get_entry", "search_by_category", "ingest_fragment")
"""The tools that have one. The function `tools` serves the rest."""

_ALWAYS_READ = ("cloud", "settings", "keys/*", "grants/*", "entries/*", "feedback/*")


@dataclass(frozen=True, kw_only=True)
class Rights:
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """A compare-and-swap reads too."""
    deletes: tuple[str, ...] = ()
    shreds: tuple[str, ...] = ()
    """Where it may destroy S3's old versions."""
    old_versions: tuple[str, ...] = ()
    """Where it may read them, to keep a version that an operator has copied an older one over."""
    index: tuple[str, ...] = ()
    queue: tuple[str, ...] = ()

    @property
    def on_objects(self) -> dict[str, tuple[str, ...]]:
        actions = {
            "s3:GetObject": (*_ALWAYS_READ, *self.reads, *self.writes),
            "s3:GetObjectVersion": self.old_versions,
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
_FOLLOWED = ("followers", "feed/*", "snapshots/*", "vectors/*")
"""What a function reads to keep its copy, or the tail of the feed."""
_ANNOUNCING = ("feed/*", "waiting/*")
_SYNCING = ("collections/*", "members/*", "settings")
"""An import adds its categories to the settings."""
_VOTING = ("feedback/*", "review/*", "usage/*", "wordings/*")
_SIGNING_IN = ("grants/*", "seal")
_PURGED = ("entries/*", "history/*", "vectors/*")

# Every writer of entries may destroy history: one that loses a race with a purge must take back what it copied there.
RIGHTS = {
    "search_brain": Rights(reads=("history/*", *_FOLLOWED), writes=("gaps/*",), index=_SEARCH),
    "get_entry": Rights(reads=("history/*", "purges/*")),
    "search_by_category": Rights(reads=("history/*", *_FOLLOWED), index=_SEARCH),
    "ingest_fragment": Rights(
        reads=_FOLLOWED,
        writes=("entries/*", "history/*", "claims/*", "review/*", *_ANNOUNCING),
        deletes=("history/*", "waiting/*"),
        shreds=("history/*",),
        old_versions=("entries/*",),
        index=_SEARCH,
    ),
    "tools": Rights(
        reads=("address", *_FOLLOWED),
        writes=(
            *_PURGED,
            "claims/*",
            "gaps/*",
            "requests/*",
            "purges/*",
            *_ANNOUNCING,
            *_SYNCING,
            *_SIGNING_IN,
            *_VOTING,
        ),
        deletes=(*_PURGED, "feedback/*", "members/*", "purges/*", "review/*", "snapshots/*", "waiting/*"),
        shreds=(*_PURGED, "claims/*", "feedback/*", "gaps/*", "snapshots/*"),
        old_versions=("entries/*",),
        index=_SEARCH,
    ),
    "indexer": Rights(
        reads=("sources/*",),
        writes=("entries/*", "history/*", "collections/*", "members/*", "receipts/*", *_FOLLOWED, *_ANNOUNCING),
        deletes=("history/*", "members/*", "receipts/*", "vectors/*", "snapshots/*", "waiting/*"),
        shreds=("history/*", "vectors/*", "snapshots/*"),
        old_versions=("entries/*",),
        index=("WriteDocument", "DescribeIndex", *_SEARCH),
        queue=("SendMessage", "ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", "GetQueueAttributes"),
    ),
}
