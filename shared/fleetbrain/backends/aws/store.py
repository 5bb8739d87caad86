"""The Store on a versioned S3 bucket, with conditional writes."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from botocore.exceptions import ClientError

from fleetbrain.backends.aws.clients import Clients, code_of, explained
from fleetbrain.core import deadline
from fleetbrain.core.documents import attempts, decode, encode
from fleetbrain.core.errors import Invalid, Unavailable, shown
from fleetbrain.core.parallel import THREADS, in_parallel
from fleetbrain.core.ports import Body, Document

_BUCKET = re.compile(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]")
_TRAIL = 32
_EARLIER_STATES = 4


class S3Store:
    """Our etag is the object's ETag and its trail: a random name for each of its latest writes, newest first.

    A put that was applied but not answered is sent again, and then fails on its own effect. The trail tells that
    from a lost race, even when others have written since; without it, an edit would be applied twice.
    """

    concurrency = THREADS

    def __init__(self, clients: Clients, bucket: str) -> None:
        if not _BUCKET.fullmatch(bucket):
            raise Invalid(f"{shown(bucket)} is not the name of a bucket; write the target as s3://BUCKET, with no path")
        self._clients = clients
        self._bucket = bucket

    def create(self) -> None:
        """Whoever deploys makes the bucket."""

    def get(self, key: str) -> Document | None:
        with self._about(key):
            try:
                found = self._clients.s3.get_object(Bucket=self._bucket, Key=key)
            except ClientError as error:
                if code_of(error) == "NoSuchKey":
                    return None
                raise
            return Document(decode(key, found["Body"].read()), f"{found['ETag']} {found['Metadata'].get('trail', '')}")

    def get_many(self, keys: Sequence[str]) -> list[Document | None]:
        return in_parallel(self.get, keys)

    def put(self, key: str, body: Body, replaces: str | None) -> bool:
        s3_etag, *earlier = replaces.split() if replaces else [""]
        trail = [os.urandom(6).hex(), *earlier][:_TRAIL]
        request: dict[str, Any] = {"IfMatch": s3_etag} if replaces else {"IfNoneMatch": "*"}
        request |= {"Body": encode(key, body).encode(), "Metadata": {"trail": " ".join(trail)}}
        turns, resent = attempts(key), False
        while True:
            next(turns)
            deadline.check()
            with self._about(key):
                try:
                    self._clients.s3.put_object(Bucket=self._bucket, Key=key, ContentType="application/json", **request)
                    return True
                except ClientError as error:
                    resent = resent or _was_resent(error.response)
                    if code_of(error) in ("PreconditionFailed", "NoSuchKey"):
                        return resent and self._landed(key, trail)
                    if code_of(error) != "ConditionalRequestConflict":  # Another write was under way, and may fail.
                        raise

    def delete(self, key: str) -> None:
        with self._about(key):
            self._clients.s3.delete_object(Bucket=self._bucket, Key=key)

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        with self._about(prefix):
            paginator = self._clients.s3.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self._bucket, Prefix=prefix, StartAfter=after or prefix[:-1]):
                yield from (each["Key"] for each in page.get("Contents", ()))

    def overwritten(self, key: str) -> list[Body]:
        def read(version: Mapping[str, Any]) -> Body:
            found = self._clients.s3.get_object(Bucket=self._bucket, Key=key, VersionId=version["VersionId"])
            return decode(key, found["Body"].read())

        with self._about(key):
            listed = self._clients.s3.list_object_versions(Bucket=self._bucket, Prefix=key, MaxKeys=_EARLIER_STATES + 1)
            return in_parallel(
                read, [it for it in listed.get("Versions", ()) if it["Key"] == key and not it["IsLatest"]]
            )

    def shred(self, prefixes: Sequence[str]) -> None:
        for prefix in prefixes:
            with self._about(prefix):
                paginator = self._clients.s3.get_paginator("list_object_versions")
                pages = list(paginator.paginate(Bucket=self._bucket, Prefix=prefix))
                # Markers last: removing one while a version lies under it would bring that version back.
                in_parallel(self._destroy, [v for page in pages for v in page.get("Versions", ()) if not v["IsLatest"]])
                in_parallel(self._destroy, [marker for page in pages for marker in page.get("DeleteMarkers", ())])

    def damage(self) -> list[str]:
        return []  # S3 checks its own.

    def batch(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _landed(self, key: str, trail: list[str]) -> bool:
        present = document.etag.split()[1:] if (document := self.get(key)) else []
        if len(present) == _TRAIL and set(trail).isdisjoint(present):
            raise Unavailable(f"S3 did not answer a write of {key}, which has changed often since; read it, and retry")
        return trail[0] in present

    def _destroy(self, version: Mapping[str, Any]) -> None:
        self._clients.s3.delete_object(Bucket=self._bucket, Key=version["Key"], VersionId=version["VersionId"])

    def _about(self, key: str) -> AbstractContextManager[None]:
        return explained(f"s3://{self._bucket}/{key}")


def _was_resent(response: Mapping[str, Any]) -> bool:
    return bool(response.get("ResponseMetadata", {}).get("RetryAttempts"))
