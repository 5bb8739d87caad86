"""An AWS environment that cannot reach a real account, and the CDK CLI inside it."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from tests.stack import install
from tests.stack.process import ServiceError, scratch_folder

ACCOUNT = "000000000000"
REGION = "us-east-1"
ACCESS_KEY = "test"
SECRET_KEY = "test"
NO_ENDPOINT = "http://127.0.0.1:0"  # nothing can listen on port 0, so a stray call fails at once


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


def cdk(
    *arguments: str | Path,
    cwd: Path,
    endpoint: str = NO_ENDPOINT,
    env: Mapping[str, str] | None = None,
    timeout: float = 600,
) -> subprocess.CompletedProcess[str]:
    """Run the CDK CLI, and raise with its output if it fails. In `cdk.json`, `python` means this interpreter."""
    prefix = install.cdk()
    with scratch_folder("cdk") as home:
        tools = {"PATH": install.path_with(prefix, Path(sys.prefix)), "CDK_HOME": str(home)}
        done = subprocess.run(
            [prefix / "bin/cdk", "--no-notices", "--no-color", *arguments],
            cwd=cwd,
            env={**isolated_environment(endpoint), **tools, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
    if done.returncode:
        raise ServiceError(f"cdk {arguments[0]} exited with {done.returncode}:\n{(done.stdout + done.stderr)[-8000:]}")
    return done
