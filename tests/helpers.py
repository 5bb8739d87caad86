"""Small things that many tests do."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from fleetbrain import Brain
from fleetbrain.core.entry import Caller
from fleetbrain.service.indexing import IndexOptions, LocalSource, index_sources

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
OPERATOR = Caller("operator", "bridge")


def agent(home, name, scope="write"):
    return Brain(home, Caller(name, f"{name}-ship", scope))


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def index(home, path, **options):
    return index_sources(home, OPERATOR, [LocalSource(path, IndexOptions(**options))])


def ids(results):
    return [result.entry_id for result in results]


def run(*arguments, program="fleetbrain", status=0, **options):
    """Run an installed command as a user would, and check how it exits."""
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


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
