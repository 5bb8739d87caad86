"""Runs a handler from a bundle as Lambda does: under `awslambdaric`, read-only, with nothing else on its path."""

import json
import queue
import re
import socket
import time
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.stack import install
from tests.stack.aws import ACCOUNT, REGION, aws_environment
from tests.stack.loopback import Request, Response, serve
from tests.stack.process import Process, ServiceError, base_environment, hand_over, running, scratch_folder
from tests.stack.scratch import bundle_folder

FUNCTION_NAME = "function-under-test"
MAX_PAYLOAD_BYTES = 6 * 1024 * 1024


@dataclass(frozen=True)
class Reply:
    payload: Any  # when `failed`, Lambda's error document: errorType, errorMessage, stackTrace
    failed: bool
    seconds: float


class RuntimeApi:
    """Lambda's side of the conversation with one runtime process."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.ready_at: float | None = None
        self.init_error: Any = None
        self.events: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._sent_at = 0.0

    def answer(self, request: Request) -> Response | None:
        match request.path.split("/")[3:]:
            case ["invocation", "next"]:
                self.ready_at = self.ready_at or time.monotonic()
                return self._next_event()
            case ["invocation", _, "response" | "error" as outcome]:
                seconds = time.monotonic() - self._sent_at
                if len(request.body) > MAX_PAYLOAD_BYTES:
                    self.replies.put(Reply({"errorType": "Function.ResponseSizeTooLarge"}, True, seconds))
                else:
                    self.replies.put(Reply(request.json(), outcome == "error", seconds))
            case ["restore", "next"]:
                return Response(200)
            case ["init", "error"]:
                self.init_error = request.json()
            case _:
                return Response(404)
        return Response(202)

    def _next_event(self) -> Response | None:
        if (event := self.events.get()) is None:
            return None
        self._sent_at = time.monotonic()
        headers = {
            "Content-Type": "application/json",
            "Lambda-Runtime-Aws-Request-Id": str(uuid.uuid4()),
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + self.timeout) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{FUNCTION_NAME}",
            "Lambda-Runtime-Trace-Id": f"Root=1-{int(time.time()):08x}-{'1' * 24};Parent={'2' * 16};Sampled=1",
        }
        return Response(200, event, headers)


class Function:
    """One execution environment, initialised and waiting for events."""

    def __init__(self, api: RuntimeApi, process: Process, daemon: socket.socket, init_seconds: float) -> None:
        self.init_seconds = init_seconds
        self.replies: list[Reply] = []
        self._api = api
        self._process = process
        self._daemon = daemon
        self._traces: list[Any] = []

    def invoke(self, event: Any) -> Reply:
        """Send an event and wait for its reply. As on Lambda, a timeout ends the environment."""
        self._api.events.put(json.dumps(event).encode())
        try:
            self._process.wait_until(lambda: not self._api.replies.empty(), "a reply", self._api.timeout, 0.005)
        except ServiceError:
            self.kill()
            raise
        self.replies.append(self._api.replies.get())
        return self.replies[-1]

    def kill(self) -> None:
        """End the process at once, even in the middle of an invocation on another thread."""
        self._process.kill()

    @property
    def cold_start_seconds(self) -> float:
        """Initialisation plus the first invocation, which pays for whatever loads on use."""
        return self.init_seconds + self.replies[0].seconds

    @property
    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self._process.child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) / 1024

    @property
    def log(self) -> str:
        return self._process.log

    @property
    def records(self) -> list[Any]:
        """The log's structured lines: messages and metrics."""
        return [json.loads(line) for line in self.log.splitlines() if line.startswith("{")]

    @property
    def traces(self) -> list[Any]:
        """The segments that it has sent to X-Ray's daemon."""
        with suppress(BlockingIOError):
            while datagram := self._daemon.recv(65_536, socket.MSG_DONTWAIT):
                self._traces.append(json.loads(datagram.partition(b"\n")[2]))
        return self._traces

    @property
    def libraries(self) -> str:
        """The files that it has mapped: every native module that it imported is among them."""
        return Path(f"/proc/{self._process.child.pid}/maps").read_text()


@contextmanager
def lambda_function(
    task: Path,
    handler: str,
    *,
    env: Mapping[str, str] | None = None,
    timeout: float = 30,
    memory_mb: int = 1024,
) -> Iterator[Function]:
    """Cold-start `handler` from a folder that `unpacked` made. `memory_mb` is only reported to it, not enforced."""
    runtime = install.lambda_runtime()
    api = RuntimeApi(timeout)
    with scratch_folder("lambda") as folder, serve(api.answer) as url, socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.bind(("127.0.0.1", 0))
        (temporary := folder / "tmp").mkdir()
        hand_over(temporary)
        variables = {
            **base_environment(temporary),
            **aws_environment(),
            "HOME": "/nonexistent",  # Lambda has no home folder to keep caches in
            "TZ": ":UTC",
            "PYTHONPATH": str(task),
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{daemon.getsockname()[1]}",
            "LAMBDA_TASK_ROOT": str(task),
            "AWS_EXECUTION_ENV": f"AWS_Lambda_python{install.LAMBDA_PYTHON_VERSION}",
            "AWS_LAMBDA_RUNTIME_API": url.removeprefix("http://"),
            "AWS_LAMBDA_FUNCTION_NAME": FUNCTION_NAME,
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(memory_mb),
            "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
            **(env or {}),
        }
        command = [str(runtime / "bin/python"), "-u", "-m", "awslambdaric", handler]
        started = time.monotonic()
        try:
            with running(command, env=variables, cwd=task, unprivileged=True) as process:
                process.wait_until(lambda: bool(api.ready_at or api.init_error), f"{handler} to load", timeout, 0.005)
                if api.ready_at is None:
                    raise ServiceError(f"{handler} did not load: {api.init_error}\n{process.log}")
                yield Function(api, process, daemon, api.ready_at - started)
        finally:
            api.events.put(None)


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """Read-only. Read permissions are the zip's: a file that only its owner can read fails on Lambda too."""
    with bundle_folder("task") as task, zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            Path(opened.extract(member, task)).chmod(member.external_attr >> 16 & 0o555)
        for folder in filter(Path.is_dir, [task, *task.rglob("*")]):
            folder.chmod(0o555)
        yield task
