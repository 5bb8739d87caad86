"""An AWS environment that cannot reach a real account, and the CDK CLI inside it."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3

from tests.stack import install
from tests.stack.process import ServiceError, scratch_folder

ACCOUNT = "000000000000"
REGION = "us-east-1"
ACCESS_KEY = "test"
SECRET_KEY = "test"
NO_ENDPOINT = "http://127.0.0.1:0"  # nothing can listen on port 0, so a stray call fails at once

CERTIFICATES: dict[str, str] = {}
"""The certificate file of each endpoint that speaks TLS."""


def aws_environment(endpoint: str = NO_ENDPOINT) -> dict[str, str]:
    """Variables that send every AWS client to `endpoint`, with dummy keys and no telemetry."""
    if urlsplit(endpoint).hostname != "127.0.0.1":
        raise ValueError(f"Tests talk only to 127.0.0.1, not to {endpoint}")
    return {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        **({"AWS_CA_BUNDLE": CERTIFICATES[endpoint]} if endpoint in CERTIFICATES else {}),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "CDK_DISABLE_CLI_TELEMETRY": "true",
        "CDK_DISABLE_VERSION_CHECK": "true",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }


def isolated_environment(endpoint: str = NO_ENDPOINT) -> dict[str, str]:
    """This process's environment, with `aws_environment` in place of all its AWS settings, profiles included."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "CDK_"))}
    return inherited | aws_environment(endpoint)


def client(service: str, endpoint: str) -> Any:
    session = boto3.Session(ACCESS_KEY, SECRET_KEY, region_name=REGION)
    return session.client(service, endpoint_url=endpoint, verify=CERTIFICATES.get(endpoint))


@contextmanager
def cdk_environment(endpoint: str = NO_ENDPOINT) -> Iterator[dict[str, str]]:
    """With the CDK CLI on PATH, this interpreter as `python`, and Lambda's version to compile the bundle."""
    with scratch_folder("cdk") as home:
        path = install.path_with(install.cdk(), Path(sys.prefix), install.bundle_python())
        yield isolated_environment(endpoint) | {"PATH": path, "CDK_HOME": str(home)}


def cdk(
    *arguments: str | Path,
    cwd: Path,
    endpoint: str = NO_ENDPOINT,
    env: Mapping[str, str] | None = None,
    timeout: float = 600,
) -> subprocess.CompletedProcess[str]:
    """Run the CDK CLI, and raise with its output if it fails."""
    with cdk_environment(endpoint) as variables:
        done = subprocess.run(
            [install.cdk() / "bin/cdk", "--no-notices", "--no-color", *arguments],
            cwd=cwd,
            env={**variables, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
    if done.returncode:
        raise ServiceError(f"cdk {arguments[0]} exited with {done.returncode}:\n{(done.stdout + done.stderr)[-8000:]}")
    return done
