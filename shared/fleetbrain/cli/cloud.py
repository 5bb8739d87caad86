"""`configure`: a cloud brain from a bucket and an OpenSearch that you run yourself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from fleetbrain.cli.session import Session, command
from fleetbrain.wiring import bucket_of, require_aws

if TYPE_CHECKING:
    from fleetbrain.backends.aws.deployment import Auth
    from fleetbrain.backends.aws.followers import Search


@click.command()
@click.argument("endpoint")
@click.option(
    "--queue", metavar="URL", help="The SQS queue of an indexer. Without one (''), writers index for themselves."
)
@click.option(
    "--auth",
    type=click.Choice(["aoss", "es", "basic", "none"]),
    help="Sign for Serverless or a managed domain, or log in as $FLEETBRAIN_OPENSEARCH_LOGIN. [default: by its host]",
)
@click.option(
    "--search",
    type=click.Choice(["auto", "opensearch"]),
    help="With auto, each process searches a copy of its own while the brain is small. [default: opensearch]",
)
@command
def configure(session: Session, endpoint: str, queue: str | None, auth: Auth | None, search: Search | None) -> None:
    """Make a bucket a brain, on your own OpenSearch.

    The bucket must exist, and OpenSearch needs its k-NN plugin. A deployed stack has done this already.

    \b
      fleetbrain configure https://search.example.com:9200 --brain s3://my-brain
    """
    bucket = bucket_of(session.target)
    require_aws()
    from fleetbrain.backends.aws import setup

    made = setup.configure(bucket, endpoint, queue, auth=auth, search=search)
    result = {"endpoint": made.endpoint, "auth": made.auth, "queue": made.queue_url, "index": made.live.name}
    session.show(result, lambda _: f"s3://{bucket} searches the index {made.live.name} at {made.endpoint}.")
