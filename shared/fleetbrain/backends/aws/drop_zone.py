"""The files under `sources/` in the bucket. They are only ever read."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from botocore.exceptions import ClientError

from fleetbrain.backends.aws.clients import Clients, explained, status_of
from fleetbrain.core.drop_zone import SOURCES, Upload
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.limits import MIB
from fleetbrain.core.times import from_epoch

_BLOCK = 4 * MIB
_KEY_BYTES = 1_024


class S3DropZone:
    def __init__(self, clients: Clients, bucket: str) -> None:
        self.location = f"s3://{bucket}/{SOURCES}"
        self._clients = clients
        self._bucket = bucket

    def find(self, name: str) -> Upload | None:
        if len((SOURCES + name).encode()) > _KEY_BYTES:  # S3 would refuse the question.
            return None
        with explained(self.location + name):
            try:
                found = self._clients.s3.head_object(Bucket=self._bucket, Key=SOURCES + name)
            except ClientError as error:
                if status_of(error) == 404:
                    return None
                raise
        return Upload(name, found["ContentLength"], from_epoch(int(found["LastModified"].timestamp())), found["ETag"])

    def uploads(self, prefix: str = "") -> Iterator[Upload]:
        with explained(self.location + prefix):
            paginator = self._clients.s3.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self._bucket, Prefix=SOURCES + prefix):
                for each in page.get("Contents", ()):
                    modified = from_epoch(int(each["LastModified"].timestamp()))
                    yield Upload(each["Key"].removeprefix(SOURCES), each["Size"], modified, each["ETag"])

    def open(self, upload: Upload) -> BinaryIO:
        return io.BufferedReader(_Ranges(self, upload), _BLOCK)

    def read(self, upload: Upload, start: int, end: int) -> bytes:
        with explained(self.location + upload.name):
            try:
                return self._clients.s3.get_object(
                    Bucket=self._bucket,
                    Key=SOURCES + upload.name,
                    IfMatch=upload.stamp,
                    Range=f"bytes={start}-{end - 1}",
                )["Body"].read()
            except ClientError as error:
                if status_of(error) in (404, 412, 416):
                    raise Unavailable(f"{self.location}{upload.name} changed while it was read; try again") from None
                raise


class _Ranges(io.RawIOBase):
    """One request for each block: S3 would close a stream that stands still while its records are stored."""

    def __init__(self, zone: S3DropZone, upload: Upload) -> None:
        self._zone = zone
        self._upload = upload
        self._at = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._upload.size)
        data = self._zone.read(self._upload, self._at, end) if end > self._at else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
