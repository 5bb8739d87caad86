"""A cloud brain on an emulator and the Serverless proxy."""

import itertools
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cache
from typing import Any

import pytest

from fleetbrain.admin.check import check
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.setup import configure
from fleetbrain.retrieval.embedding import DEFAULT_MODEL
from fleetbrain.server.queue_worker import handle_message
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent
from tests.stack.aws import aws_environment
from tests.stack.serverless_proxy import ServerlessProxy


def use_endpoint(monkeypatch: pytest.MonkeyPatch, url: str) -> None:
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in aws_environment(url).items():
        monkeypatch.setenv(name, value)


@cache
def _clients_of(url: str) -> Clients:
    return Clients()  # Making boto3's clients anew would take longer than most tests.


@pytest.fixture
def clients(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Clients:
    """Clients of the emulator. The environment points there too, for `s3://` targets and for subprocesses.

    LocalStack takes twice as long for a call, so it serves only the tests that are marked as being about S3 or SQS.
    """
    url = request.getfixturevalue(
        "localstack_url" if request.node.get_closest_marker("localstack") else "ministack_url"
    )
    use_endpoint(monkeypatch, url)
    return _clients_of(url)


@pytest.fixture
def bucket(clients: Clients) -> str:
    """The name of a new, versioned bucket."""
    name = f"brain-{os.urandom(6).hex()}"
    clients.s3.create_bucket(Bucket=name)
    clients.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    return name


@pytest.fixture
def queue_url(clients: Clients, bucket: str) -> str:
    """A queue that hears of the bucket's entries and sources."""
    sqs = clients.sqs(None)
    url = sqs.create_queue(QueueName=bucket, Attributes={"VisibilityTimeout": "600"})["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    rules = [
        {
            "QueueArn": arn,
            "Events": ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"],
            "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": prefix}]}},
        }
        for prefix in ("entries/", "sources/")
    ]
    clients.s3.put_bucket_notification_configuration(
        Bucket=bucket, NotificationConfiguration={"QueueConfigurations": rules}
    )
    return url


@pytest.fixture
def cloud_backend(
    clients: Clients, bucket: str, serverless: ServerlessProxy, monkeypatch: pytest.MonkeyPatch
) -> Iterator[CloudBackend]:
    """Without a queue or a delay, so that OpenSearch itself answers for every write."""
    monkeypatch.setattr("fleetbrain.backends.aws.upkeep.SHOWN_AFTER_SECONDS", 0)
    monkeypatch.setattr("fleetbrain.backends.aws.opensearch_index.INLINE_SECONDS", 20)  # A busy machine is not asleep.
    monkeypatch.setattr("fleetbrain.search.similar._SIMILAR_SECONDS", 20)
    configure(bucket, serverless.url, clients=clients)
    with closing(CloudBackend(bucket, clients)) as backend:
        yield backend
    assert serverless.refusals == []


@pytest.fixture
def cloud_tail_backend(cloud_backend: CloudBackend, monkeypatch: pytest.MonkeyPatch) -> CloudBackend:
    """OpenSearch follows only every other write, so that answers come partly from the feed's tail."""
    turns, follow = itertools.cycle([True, False]), cloud_backend.upkeep.after_write
    monkeypatch.setattr(cloud_backend.upkeep, "after_write", lambda **options: next(turns) and follow(**options))
    return cloud_backend


@pytest.fixture
def cloud_copy_backend(cloud_backend: CloudBackend, fake: FakeEmbedder) -> CloudBackend:
    """Answers come from the process's own copy."""
    cloud_backend.followers.change(search="auto")
    Services(cloud_backend, lambda _: fake)
    cloud_backend.upkeep.after_write()
    return cloud_backend


class QueuedBrain:
    """A brain whose writes reach the index as S3 events through SQS. The test plays the part of Lambda."""

    def __init__(self, clients: Clients, bucket: str, queue_url: str) -> None:
        self.model = FakeEmbedder(DEFAULT_MODEL)
        self.services = Services(CloudBackend(bucket, clients), lambda _: self.model)
        self.brain = agent(self.services, "ada", "admin")
        self.problems: list[str] = []
        self._s3, self._bucket = clients.s3, bucket
        self._sqs, self._queue_url = clients.sqs(None), queue_url

    def upload(self, files: Mapping[str, str | bytes | None]) -> None:
        """Into the drop zone. None deletes."""
        for name, content in files.items():
            if content is None:
                self._s3.delete_object(Bucket=self._bucket, Key=f"sources/{name}")
            else:
                self._s3.put_object(Bucket=self._bucket, Key=f"sources/{name}", Body=content)

    def take(self) -> list[str]:
        """Empty the queue without handling anything."""
        bodies = []
        while messages := self._receive(wait=0):
            bodies += [message["Body"] for message in messages]
            self._acknowledge(messages)
        return bodies

    def lose(self, events: int) -> None:
        """Throw the next events away."""
        while events > 0:
            messages = self._receive(wait=10)
            assert messages, "no event came"
            events -= sum("Records" in message["Body"] for message in messages)
            self._acknowledge(messages)

    def handle(self, body: str, seconds_left: float = 900) -> None:
        self.problems += handle_message(self.services, body, lambda: seconds_left)

    def work(self, seconds_left: float = 900, wait: int = 0) -> int:
        """Handle one batch of messages, and count them."""
        messages = self._receive(wait)
        for message in messages:
            self.handle(message["Body"], seconds_left)
        self._acknowledge(messages)
        return len(messages)

    def drain(self, seconds_left: float = 900) -> None:
        """An emulator sends events from other threads, so the queue must stay empty for a moment."""
        while self.work(seconds_left) or time.sleep(0.1) or self.work(seconds_left):
            pass

    def settle(self) -> None:
        """Work until the index agrees with the record, with nothing on its way."""
        for _ in range(5):
            self.drain()
            if (report := check(self.services)).ok and not report.pending:
                return
        raise AssertionError(report)

    def synced(self) -> dict[str, str]:
        """The text of every entry that came from a source, by collection and id."""
        return {
            f"{it.collection}/{it.id}": it.content for it in self.services.ledger if it.collection and not it.deleted
        }

    def _receive(self, wait: int) -> list[Any]:
        found = self._sqs.receive_message(QueueUrl=self._queue_url, MaxNumberOfMessages=10, WaitTimeSeconds=wait)
        return found.get("Messages", [])

    def _acknowledge(self, messages: list[Any]) -> None:
        if receipts := [{"Id": it["MessageId"], "ReceiptHandle": it["ReceiptHandle"]} for it in messages]:
            self._sqs.delete_message_batch(QueueUrl=self._queue_url, Entries=receipts)


@pytest.fixture
def queued(clients: Clients, bucket: str, queue_url: str, serverless: ServerlessProxy) -> Iterator[QueuedBrain]:
    configure(bucket, serverless.url, queue_url, clients=clients)
    with closing((brain := QueuedBrain(clients, bucket, queue_url)).services):
        yield brain
    assert serverless.refusals == []
