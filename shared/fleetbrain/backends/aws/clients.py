"""boto3's clients, and their failures as ours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError, ProfileNotFound

from fleetbrain.core.errors import Invalid, NoBrain, Unavailable, Unreachable

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_sqs import SQSClient

# Three attempts at these timeouts still end inside the time in which a server must answer.
_CONFIG = Config(
    connect_timeout=2, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 3}, max_pool_connections=64
)


class Clients:
    """Made on first use. A client may be shared between threads, but the session that makes it may not."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def session(self) -> boto3.Session:
        return boto3.Session()

    @cached_property
    def s3(self) -> "S3Client":
        with self._lock:
            return self.session.client("s3", config=_CONFIG)

    def sqs(self, region: str | None) -> "SQSClient":
        with self._lock:
            return self.session.client("sqs", region_name=region, config=_CONFIG)


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def status_of(error: ClientError) -> int:
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)


@contextmanager
def explained(what: str) -> Iterator[None]:
    """`what` names the object or queue that the calls inside are about."""
    try:
        yield
    except (NoCredentialsError, NoRegionError, ProfileNotFound) as error:
        raise Invalid(f"cannot reach {what}: {error}; set AWS_PROFILE and AWS_REGION, or run `aws configure`") from None
    except BotoCoreError as error:
        raise Unreachable(f"cannot reach {what}: {error}; try again") from error
    except ClientError as error:
        if code_of(error) == "NoSuchBucket":
            raise NoBrain(f"the bucket of {what} does not exist; check its name, and the AWS account") from None
        # Not `Forbidden`: that would blame the caller's key for what the server's own role lacks.
        advice = "check the AWS credentials, and what they are allowed" if status_of(error) == 403 else "try again"
        raise Unavailable(f"{error.operation_name} on {what} failed with {code_of(error)}; {advice}") from error
