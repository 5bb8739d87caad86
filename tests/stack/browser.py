"""A real Chromium under Playwright: the one on PATH, else Debian's package, which is installed on first use."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.stack.install import ToolUnavailableError, axe

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # Whatever a page does, it stays on this machine.
]


@contextmanager
def chromium():
    program = _found() or _installed()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser


def accessibility_faults(page):
    """What axe-core finds against WCAG 2.1 AA in the page as it is now."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((axe() / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
    found = page.evaluate("axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'], preload: false})")
    return [(rule["id"], node["html"]) for rule in found["violations"] for node in rule["nodes"]]


def _found():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def _installed():
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise ToolUnavailableError("Cannot install Chromium without root and apt-get; put chromium on PATH")
    apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    # One unreachable source fails the update, yet the package may still be there.
    for step in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
        done = subprocess.run([*apt, *step], env=environment, capture_output=True, text=True, timeout=600)
    if not (program := _found()):
        raise ToolUnavailableError(f"Cannot install Chromium: {done.stderr[-2000:]}")
    return program
