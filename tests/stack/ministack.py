"""MiniStack, for `cdk deploy`, Lambda and HTTP APIs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.stack import install
from tests.stack.aws import aws_environment
from tests.stack.process import answers, base_environment, free_port, running, scratch_folder


@contextmanager
def ministack(log_file: Path | None = None) -> Iterator[str]:
    """Start an empty MiniStack and yield its URL."""
    command = [install.ministack() / "bin/ministack"]
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with scratch_folder("ministack") as folder:
        env = {
            **base_environment(folder),
            **aws_environment(url),
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "LAMBDA_EXECUTOR": "local",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
        }
        with running(command, env=env, cwd=folder, log_file=log_file) as process:
            process.wait_until(lambda: answers(f"{url}/_ministack/health"), "MiniStack", timeout=60)
            yield url
