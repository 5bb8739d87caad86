"""Child processes that end, with everything they started, when their block does."""

import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import urllib3


class ServiceError(Exception):
    """An installed service or program did not do its job. Unlike a missing tool, this is never a reason to skip."""


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log_file: Path
    killed: bool = False

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def wait_until(self, ready: Callable[[], bool], goal: str, timeout: float, interval: float = 0.2) -> None:
        deadline = time.monotonic() + timeout
        while not ready():
            if (code := self.child.poll()) is not None:
                raise ServiceError(f"Waited for {goal}, but the process exited with {code}:\n{self.log[-4000:]}")
            if time.monotonic() > deadline:
                raise ServiceError(f"Waited {timeout:g} s for {goal}:\n{self.log[-4000:]}")
            time.sleep(interval)

    def kill(self) -> None:
        """End the whole group at once: nothing that these services hold outlives a test run."""
        if self.killed:
            return  # by now the id may be another process's
        self.killed = True
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()


@contextmanager
def running(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str],
    cwd: Path,
    log_file: Path | None = None,
    unprivileged: bool = False,
) -> Iterator[Process]:
    """Run a command in its own process group, with `env` as its whole environment."""
    user: dict[str, Any] = {}
    if unprivileged and (nobody := _stand_in_for_root()):
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    with log_file.open("wb") if log_file else tempfile.NamedTemporaryFile(prefix="fleetbrain-log-") as log:
        child = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0, **user
        )
        process = Process(child, Path(log.name))
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    """A temporary folder that an unprivileged child can enter."""
    with tempfile.TemporaryDirectory(prefix=f"fleetbrain-{name}-", ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def hand_over(folder: Path) -> None:
    """Let an unprivileged child write to a folder and all that it holds."""
    if nobody := _stand_in_for_root():
        for path in (folder, *folder.rglob("*")):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)


def base_environment(home: Path) -> dict[str, str]:
    """The least that a program needs: none of the developer's credentials, proxies or settings."""
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def answers(url: str) -> bool:
    try:
        return urllib3.request("GET", url, timeout=5, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False


def _stand_in_for_root() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None
