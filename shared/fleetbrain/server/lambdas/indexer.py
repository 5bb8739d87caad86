"""A batch of SQS messages to the indexer. One that fails comes back alone, a little later each time."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

import boto3
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from fleetbrain.core.errors import Unavailable
from fleetbrain.server.api import explained
from fleetbrain.server.lambdas import runtime
from fleetbrain.server.lambdas.runtime import logger
from fleetbrain.server.queue_worker import UPKEEP, handle_message

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

_LEAST_SECONDS = 15
_LONGEST_PAUSE = 900

# Raising would put every failure's message in the log, and some of them quote a file.
_processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)


def index_batch(event: runtime.Event, context: LambdaContext) -> PartialItemFailureResponse:
    if event == runtime.SCHEDULED:
        handle_message(runtime.services(), UPKEEP, lambda: context.get_remaining_time_in_millis() / 1000)
        return {"batchItemFailures": []}
    response = process_partial_response(event, _index, _processor, context)
    runtime.count("Retried", len(response["batchItemFailures"]))
    return response


def _index(record: SQSRecord, lambda_context: LambdaContext) -> None:
    def seconds_left() -> float:
        return lambda_context.get_remaining_time_in_millis() / 1000

    try:
        if seconds_left() < _LEAST_SECONDS:  # A timeout would fail the messages that are done, too.
            raise Unavailable("the messages before this one took the invocation's time")
        problems = handle_message(runtime.services(), record.body, seconds_left)
    except Exception as failure:
        error = explained(failure)
        cause = str(error) if isinstance(error, Unavailable) else None  # The other errors quote their input.
        logger.warning("will retry", extra={"message_id": record.message_id, "outcome": error.code, "cause": cause})
        _retry_soon(record)
        raise
    for problem in problems:
        logger.warning("unreadable", extra={"problem": problem})
        runtime.count("UnreadableFiles", 1)


def _retry_soon(record: SQSRecord) -> None:
    """Left alone, a message is hidden for half an hour, which is a long time to pay for one throttled request."""
    pause = min(2 ** int(record.attributes.approximate_receive_count), _LONGEST_PAUSE)
    with suppress(BotoCoreError, ClientError):
        url = _queue_url(record.event_source_arn)
        _sqs().change_message_visibility(QueueUrl=url, ReceiptHandle=record.receipt_handle, VisibilityTimeout=pause)


def _queue_url(arn: str) -> str:
    *_, account, name = arn.split(":")
    return f"{_sqs().meta.endpoint_url}/{account}/{name}"


@cache
def _sqs() -> "SQSClient":
    return boto3.client("sqs")
