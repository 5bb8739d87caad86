"""A cloud brain on LocalStack and the Serverless proxy."""

import os
from collections.abc import Iterator
from contextlib import closing

import pytest

from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.setup import configure
from tests.stack.aws import aws_environment
from tests.stack.serverless_proxy import ServerlessProxy


def use_endpoint(monkeypatch: pytest.MonkeyPatch, url: str) -> None:
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in aws_environment(url).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def _shared_clients() -> Clients:
    return Clients()  # Making boto3's clients anew would take longer than most tests.


@pytest.fixture
def clients(localstack_url: str, _shared_clients: Clients, monkeypatch: pytest.MonkeyPatch) -> Clients:
    """Clients of LocalStack. The environment points there too, for `s3://` targets and for subprocesses."""
    use_endpoint(monkeypatch, localstack_url)
    return _shared_clients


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
    """Without a queue or a delay, so that a write is found at once, as in the embedded home."""
    monkeypatch.setattr("fleetbrain.backends.aws.index.INLINE_SECONDS", 20)  # A busy test machine is not asleep.
    monkeypatch.setattr("fleetbrain.service.ingesting._SIMILAR_SECONDS", 20)
    configure(bucket, serverless.url, clients=clients)
    with closing(CloudBackend(bucket, clients)) as backend:
        yield backend
    assert serverless.refusals == []
