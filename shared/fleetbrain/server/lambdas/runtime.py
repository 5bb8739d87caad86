"""One execution environment: its brain, and its logs, metrics and traces, none of which may hold a key or a text."""

import logging
import os
import random
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from aws_lambda_powertools import Logger, Metrics, Tracer
from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext

from fleetbrain import environment
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.readers import CopyReader
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import CandidateQuery
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services
from fleetbrain.wiring import open_services

Event = dict[str, Any]
Handler = Callable[[Event, LambdaContext], Any]

SCHEDULED: Event = {"scheduled": True}
"""What a function gets every five minutes."""

logger = Logger(service="fleetbrain", utc=True)  # By that name it also formats what the library logs.
metrics = Metrics()
tracer = Tracer(patch_modules=["botocore"])

logging.getLogger().setLevel(logging.CRITICAL)  # Libraries' warnings quote the requests and files that they met.
if task_root := os.environ.get("LAMBDA_TASK_ROOT"):
    os.environ.setdefault("FLEETBRAIN_MODEL_CACHE", str(Path(task_root, "models")))


@cache
def services() -> Services:
    """Opened by the first event, so that no connection is copied into a SnapStart snapshot."""
    random.seed()  # Or all functions that were restored from one snapshot would back off in step.
    return open_services(environment.target())


def keep_warm() -> Event:
    """Load the model and bring the copy up to date, so that the next search finds both. It never wakes OpenSearch."""
    services().meter.flush()  # Its timer stands still while the function is frozen.
    embedder = services().indexer.embedder()
    wanted = CandidateQuery(Filters(), 1, vector=embedder.embed_query("warm up"), model=embedder.name)
    if isinstance(cloud := services().backend, CloudBackend) and isinstance(reader := cloud.index.reader(), CopyReader):
        reader.candidates(wanted)
    return {}


def observed(handler: Handler) -> Handler:
    traced = tracer.capture_lambda_handler(handler, capture_response=False, capture_error=False)
    measured = metrics.log_metrics(traced)
    logged: Handler = logger.inject_lambda_context(measured, log_event=False, clear_state=True)
    return logged


def count(name: str, value: int) -> None:
    metrics.add_metric(name, MetricUnit.Count, value)


def preload_for_snapshot(*modules: str) -> None:
    """Where no caller waits for initialisation, do the slow part of it. Elsewhere it waits for a valid key."""
    if os.environ.get("AWS_LAMBDA_INITIALIZATION_TYPE") in ("snap-start", "provisioned-concurrency"):
        for module in ("boto3", "opensearchpy", *modules):
            import_module(module)
        load_embedder(DEFAULT_MODEL, environment.model_cache()).embed_query("warm up")
