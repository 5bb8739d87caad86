"""`make local-cloud`: the real stacks and bundle, deployed by the real command into MiniStack, on a real OpenSearch."""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from unittest import mock

import urllib3

from fleetbrain.auth.sign_in import store_address
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.store import S3Store
from fleetbrain.wiring import bucket_of
from infra.bundle import ROOT
from infra.deploy import Deployed, instructions
from tests.stack import signature
from tests.stack.aws import aws_environment, cdk_environment, client, isolated_environment
from tests.stack.loopback import Request, Response, serve
from tests.stack.ministack import connections, ministack, role_credentials
from tests.stack.opensearch import opensearch
from tests.stack.process import ServiceError
from tests.stack.serverless_proxy import ServerlessProxy

STAGE = "local"
_PER_HOP = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}


@dataclass(frozen=True)
class LocalCloud:
    deployed: Deployed
    endpoint: str
    """Of every AWS service."""
    search: ServerlessProxy
    signers: dict[str, str]
    """The name of each function, by the key id that it signs with."""

    def store_address(self) -> None:
        """Deploying stores CloudFront's, which leads nowhere here."""
        with mock.patch.dict(os.environ, isolated_environment(self.endpoint), clear=True):
            store_address(S3Store(Clients(), bucket_of(self.deployed.target)), self.deployed.url)


@contextmanager
def local_cloud(opensearch_url: str) -> Iterator[LocalCloud]:
    with ServerlessProxy(opensearch_url) as search, ministack(enforce_iam=True) as endpoint:
        deployed = run_deploy(endpoint, search.url)
        signers = {}
        for function in client("lambda", endpoint).list_functions()["Functions"]:
            key_id, signature.SECRETS[key_id] = role_credentials(function["FunctionArn"], function["Role"])
            signers[key_id] = function["FunctionName"].rpartition("-")[2]
        (api,) = client("apigatewayv2", endpoint).get_apis()["Items"]
        api_url = f"{endpoint}/_aws/execute-api/{api['ApiId']}/$default"
        with connections(endpoint) as pool, serve(partial(_forward, pool, api_url)) as url:
            cloud = LocalCloud(replace(deployed, url=url), endpoint, search, signers)
            cloud.store_address()
            yield cloud


def run_deploy(endpoint: str, search_url: str) -> Deployed:
    options = ["-c", f"stage={STAGE}", "-c", f"opensearch_endpoint={search_url}", "-c", "search=auto"]
    with cdk_environment(endpoint) as env:
        command = [sys.executable, "-m", "infra.deploy", "--yes", "--json", *options]
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=900, check=False)
    if done.returncode:
        raise ServiceError(f"The deploy command exited with {done.returncode}:\n{done.stderr[-8000:]}")
    return Deployed(**json.loads(done.stdout))


def _forward(pool: urllib3.PoolManager, api_url: str, request: Request) -> Response:
    """In CloudFront's place: the API at the root of a plain loopback address, where the console expects it."""
    reply = pool.request(
        request.method,
        api_url + request.path + (f"?{request.query}" if request.query else ""),
        body=request.body or None,
        headers={name: value for name, value in request.headers.items() if name not in _PER_HOP},
        decode_content=False,
        redirect=False,
    )
    headers = {name: value for name, value in reply.headers.items() if name.lower() not in _PER_HOP}
    return Response(reply.status, reply.data, headers)


def main() -> None:
    print("Starting OpenSearch and MiniStack, and deploying. The first run also installs them.", file=sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), opensearch() as opensearch_url, local_cloud(opensearch_url) as cloud:
        variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in aws_environment(cloud.endpoint).items())
        print(f"{instructions(cloud.deployed)}\n\nFor operator commands and `aws s3`:\nexport {variables}")
        print("\nCtrl-C stops it, and nothing is kept.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
