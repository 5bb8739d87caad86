"""LocalStack in host mode, for S3, SQS and the events between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.stack import install
from tests.stack.process import answers, base_environment, free_port, running, scratch_folder


@contextmanager
def localstack(log_file: Path | None = None) -> Iterator[str]:
    """Start an empty LocalStack and yield its URL."""
    command = [str(install.localstack() / "bin/python"), "-m", "localstack.runtime.main"]
    address = f"127.0.0.1:{free_port()}"
    with scratch_folder("localstack") as folder:
        env = base_environment(folder) | {
            "FILESYSTEM_ROOT": str(folder),
            "GATEWAY_LISTEN": address,
            "GATEWAY_SERVER": "hypercorn",  # the default server ignores the host and binds every interface
            "LOCALSTACK_HOST": address,
            "SERVICES": "s3,sqs,sts",  # Lambda and DynamoDB would try a download
            "SQS_ENDPOINT_STRATEGY": "path",
            "SQS_DISABLE_CLOUDWATCH_METRICS": "1",
            "DISABLE_EVENTS": "1",
            "SKIP_SSL_CERT_DOWNLOAD": "1",
            "DNS_ADDRESS": "0",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        with running(command, env=env, cwd=folder, log_file=log_file) as process:
            process.wait_until(lambda: answers(f"http://{address}/_localstack/health"), "LocalStack", timeout=120)
            yield f"http://{address}"
