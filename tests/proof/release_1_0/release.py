"""Installs release 1.0.0 from git history, and has it fill a file or a bucket.

`pytest tests/proof --keep-release-fixtures` writes what it stored to `stored/`, for checkouts without that history.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import uv

from tests.helpers import ROOT, write_files
from tests.stack.install import tool

COMMIT = "0722a75"
HERE = Path(__file__).parent
STORED = HERE / "stored"
NOTES = {
    "ops/Backups.md": "---\naliases: [Dumps]\nstatus: final\n---\n# Backups\nThey run nightly. #ops [[Restore]]",
    "Restore.md": "Restoring app.v2.yaml takes getSnapshotId and an hour. 数据库备份",
}


def in_history():
    return (
        subprocess.run(["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"], cwd=ROOT, capture_output=True).returncode == 0
    )


@tool(f"fleetbrain-{COMMIT}")
def installed(prefix):
    """Only the package: its dependencies are all in our own lock file."""
    with tempfile.TemporaryDirectory() as source:
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        options = ["--quiet", "--no-deps", "--compile-bytecode", "--python", sys.executable, "--target", prefix]
        subprocess.run([uv.find_uv_bin(), "pip", "install", *options, source], check=True)


def released(*arguments, status=0):
    """Run Python with release 1.0.0 in the place of today's package."""
    environment = {**os.environ, "PYTHONPATH": str(installed())}
    done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def fill(target):
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(released(HERE / "fill.py", target, write_files(Path(folder, "vault"), NOTES)).stdout)
