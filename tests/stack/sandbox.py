"""A small cloud brain whose functions run one by one, from the real bundle, under `awslambdaric`."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from fleetbrain import Brain
from fleetbrain.auth.keys import create_key, revoke_key
from fleetbrain.backends.aws.setup import configure
from fleetbrain.core.entry import SCOPES, Caller
from fleetbrain.services import Services
from fleetbrain.wiring import open_services
from infra import bundle
from infra.options import Options
from tests.stack import install
from tests.stack.aws import aws_environment, client, isolated_environment
from tests.stack.runtime_api import Function, lambda_function, unpacked
from tests.stack.serverless_proxy import ServerlessProxy

EVENTS = bundle.ROOT / "events"
TEXT = "# Signing keys\n\nRotate the quokka signing keys every ninety days."
"""The entry that the sample events name."""
FILES = {
    "sources/vault/Café notes + more.md": "# Café\n\nThe espresso machine is descaled on Fridays.",
    "sources/vault/broken.pdf": "%PDF-1.7 quokka",
    "sources/faq/faq.jsonl": '{"id": 1, "title": "Refunds", "body": "Refunds take a week."}\n{"quokka\n"quokka"\n',
}


@dataclass(frozen=True)
class Sandbox:
    task: Path
    endpoint: str
    bucket: str
    queue_url: str
    services: Services
    search: ServerlessProxy
    keys: dict[str, str]
    """By scope, and one that is `revoked`."""

    def start(self, name: str, timeout: float = 60, **env: str) -> AbstractContextManager[Function]:
        env = aws_environment(self.endpoint) | Options().variables(self.bucket) | env
        return lambda_function(self.task, f"functions.{name}.handler.handler", env=env, timeout=timeout)

    def event(self, name: str) -> Any:
        """A file of `events/`, with a write key where it says KEY."""
        text = (EVENTS / f"{name}.json").read_text()
        return json.loads(text.replace("Bearer KEY", f"Bearer {self.keys['write']}"))


def built_bundle() -> Path:
    with mock.patch.dict(os.environ, PATH=install.path_with(install.bundle_python())):
        return bundle.build()


@contextmanager
def sandbox(endpoint: str, opensearch_url: str) -> Iterator[Sandbox]:
    """Nothing consumes its queue, and its bucket sends no events: only what is invoked happens."""
    name, s3 = f"sandbox-{secrets.token_hex(4)}", client("s3", endpoint)
    s3.create_bucket(Bucket=name)
    s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    for key, text in FILES.items():
        s3.put_object(Bucket=name, Key=key, Body=text.encode())
    queue_url = client("sqs", endpoint).create_queue(QueueName=name)["QueueUrl"]
    with (
        ServerlessProxy(opensearch_url) as search,
        unpacked(built_bundle()) as task,
        closing(open_services(f"s3://{name}")) as services,
        mock.patch.dict(os.environ, isolated_environment(endpoint), clear=True),
    ):
        configure(name, search.url, queue_url)
        services.indexer.converge([Brain(services, Caller("ada", "bridge")).ingest_fragment(TEXT).entry_id])
        keys = {scope: create_key(services.store, scope, "bridge", scope)[1] for scope in SCOPES}
        revoked, keys["revoked"] = create_key(services.store, "gone", "bridge", "admin")
        revoke_key(services.store, revoked.key_id)
        yield Sandbox(task, endpoint, name, queue_url, services, search, keys)
