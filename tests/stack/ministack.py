"""MiniStack, for `cdk deploy`, Lambda and HTTP APIs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import urllib3

from tests.stack import install
from tests.stack.aws import CERTIFICATES, aws_environment
from tests.stack.process import base_environment, free_port, running
from tests.stack.scratch import bundle_folder


@contextmanager
def ministack(log_file: Path | None = None, *, enforce_iam: bool = False) -> Iterator[str]:
    """Start an empty MiniStack and yield its URL. With IAM comes TLS, because the policies refuse anything else."""
    command = [install.ministack() / "bin/ministack"]
    port = free_port()
    url = f"{'https' if enforce_iam else 'http'}://127.0.0.1:{port}"
    with bundle_folder("ministack") as folder:
        if enforce_iam:
            CERTIFICATES[url] = str(folder / "ministack-tls/server.crt")  # It makes one there as it starts.
        env = {
            **base_environment(folder),
            **aws_environment(url),
            "AUTH": str(enforce_iam).lower(),
            "USE_SSL": str(enforce_iam).lower(),
            "PATH": install.path_with(install.bundle_python()),  # for its openssl
            "POWERTOOLS_TRACE_DISABLED": "true",  # Handlers inherit it: there is no X-Ray daemon here.
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "LAMBDA_EXECUTOR": "local",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
        }
        with running(command, env=env, cwd=folder, log_file=log_file) as process:
            process.wait_until(lambda: _healthy(url), "MiniStack", timeout=60)
            yield url


def connections(url: str) -> urllib3.PoolManager:
    return urllib3.PoolManager(ca_certs=CERTIFICATES.get(url), maxsize=32, retries=False, timeout=60)


def _healthy(url: str) -> bool:
    try:
        with connections(url) as pool:
            return pool.request("GET", f"{url}/_ministack/health", timeout=5).status == 200
    except urllib3.exceptions.HTTPError:
        return False


def role_credentials(function_arn: str, role_arn: str) -> tuple[str, str]:
    """The key id and the secret that MiniStack gives a function when it enforces IAM."""
    digest = hashlib.sha256(f"{function_arn}:{role_arn}".encode()).hexdigest()
    return f"ASIA{digest[:16].upper()}", hashlib.sha256(f"secret:{digest}".encode()).hexdigest()
