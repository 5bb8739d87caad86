"""`serve` against its own OpenAPI document, under load, and when it is told to stop."""

import signal
import socket
import subprocess
import threading
import time

import anyio
import pytest

from benchmarks.soak import soak
from fleetbrain import Unavailable
from fleetbrain.core import limits
from fleetbrain.server.call import Call
from tests.helpers import BIN, run, run_json, serving


@pytest.mark.slow
def test_schemathesis_finds_nothing(path, tmp_path):
    run("add", "A walrus.", "--brain", path)
    key = run_json("keys", "create", "--agent", "fuzzer", "--ship", "ss1", "--scope", "admin", "--brain", path)["key"]
    with serving(path) as server:
        options = [
            "--max-examples=15",
            "--seed=1",
            "--generation-database=none",
            "--phases=fuzzing",
            "--no-color",
        ]
        # A schema cannot say that a category must exist or that `find` needs `replace`, so it allows too much.
        checks = ["--checks=all", "--exclude-checks=positive_data_acceptance"]
        command = [
            BIN / "schemathesis",
            "run",
            f"{server.url}/v1/openapi.json",
            f"--header=Authorization: Bearer {key}",
        ]
        done = subprocess.run([*command, *options, *checks], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_many_clients_get_nothing_but_answers(tmp_path):
    outcome = soak(tmp_path, clients=64, seconds=3)
    assert set(outcome.statuses) == {200}


def test_sigterm_finishes_the_request_under_way(path):
    body = b'{"content": "Stored while the server was stopping."}'
    with serving(path) as server:
        address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        with socket.create_connection(address) as client:
            head = f"POST /v1/ingest_fragment HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
            client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert client.recv(100).startswith(b"HTTP/1.1 100")
            server.send_signal(signal.SIGTERM)
            while socket.socket().connect_ex(address) == 0:
                time.sleep(0.02)
            client.sendall(body)
            assert client.recv(100).startswith(b"HTTP/1.1 200")
        assert server.wait(30) == 0
    assert run_json("stats", "--brain", path)["entries"] == 1
    assert [each.name for each in path.parent.iterdir()] == ["brain.db"]


def test_work_that_outlasts_the_deadline_is_answered_as_unavailable(local, monkeypatch):
    monkeypatch.setattr(limits, "ANSWER_SECONDS", 0.6)
    stuck = threading.Event()
    with pytest.raises(Unavailable, match="try again"):
        anyio.run(Call(local).in_time, stuck.wait)
    stuck.set()
