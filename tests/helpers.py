"""Small things that many tests do."""

import json
import re
import subprocess
import sys
import threading
import time
from contextlib import chdir, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from fleetbrain import Brain
from fleetbrain.cli import main
from fleetbrain.cli.compat import local_brain_search, search_tool
from fleetbrain.cli.terminal import exit_status
from fleetbrain.core.entry import Caller
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
OPERATOR = Caller("operator", "bridge")

both_homes = pytest.mark.parametrize(
    "backend", ["embedded", pytest.param("cloud", marks=pytest.mark.slow)], indirect=True
)
"""For a test of something that each home does in its own way. Without it, `backend` is the embedded one."""


def agent(services, name, scope="write"):
    return Brain(services, Caller(name, f"{name}-ship", scope))


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def index(services, path, **options):
    return index_sources(services, OPERATOR, [LocalSource(path, IndexOptions(**options))])


def ids(results):
    return [result.entry_id for result in results]


PROGRAMS = {
    "fleetbrain": partial(main.invoke, main.cli, "fleetbrain"),
    "local-brain-search": partial(main.invoke, local_brain_search.cli, "local-brain-search"),
    "search-tool": search_tool.perform_command,
}


def run(*arguments, program="fleetbrain", status=0, cwd=".", **options):
    """Run a command in this process, where the model is loaded already, and check how it exits."""
    command = partial(PROGRAMS[program], list(map(str, arguments)))
    with chdir(cwd):
        whole = click.Command(program, callback=lambda: sys.exit(exit_status(command)))
        done = CliRunner().invoke(whole, catch_exceptions=False, **options)
    assert done.exit_code == status, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def run_process(*arguments, program="fleetbrain", status=0, **options):
    """Run an installed command, for tests of its start-up, its limits or its environment."""
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def process_json(*arguments, **options):
    return json.loads(run_process(*arguments, "--json", **options).stdout)


def later(monkeypatch, module, seconds):
    """Move one module's clock on."""
    monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: time.time() + seconds))


@contextmanager
def serving(target, *arguments, command=(BIN / "fleetbrain",)):
    """`fleetbrain serve` on a free port. Yields the process, with its address as `url`."""
    line = [*command, "serve", "--brain", str(target), "--port", "0", *arguments]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            banner = process.stderr.readline()
            assert "Serving" in banner, banner + process.stderr.read()
            process.url = re.search(r" at (http://\S+)", banner)[1]
            yield process
        finally:
            process.terminate()
            process.communicate(timeout=40)


@contextmanager
def web_server(reply, tls=None):
    """A loopback server that answers with `reply(request)`: status, headers, body. It has `url` and `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append(self)
            status, headers, body = reply(self)
            data = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url, server.requests = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
