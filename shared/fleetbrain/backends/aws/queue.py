"""The indexer's queue. S3 sends it every write; we send it work to fan out or carry on."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from fleetbrain.backends.aws.clients import Clients, explained
from fleetbrain.core.formats import NEWEST_MESSAGE
from fleetbrain.core.ports import Body

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

_REGION = re.compile(r"//sqs\.([a-z0-9-]+)\.amazonaws\.")


class SqsQueue:
    def __init__(self, clients: Clients, url: str) -> None:
        self.url = url
        self._clients = clients

    def send(self, messages: Iterable[Body]) -> None:
        for message in messages:
            # In ASCII: SQS refuses some characters that a file's name may hold.
            body = json.dumps({"format": NEWEST_MESSAGE, **message})
            with explained(self.url):
                self._sqs.send_message(QueueUrl=self.url, MessageBody=body)

    def backlog(self) -> int:
        """About how many messages are waiting or being handled."""
        with explained(self.url):
            found = self._sqs.get_queue_attributes(
                QueueUrl=self.url,
                AttributeNames=["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
            )
        return sum(map(int, found["Attributes"].values()))

    @cached_property
    def _sqs(self) -> "SQSClient":
        named = _REGION.search(self.url)
        return self._clients.sqs(named[1] if named else None)
