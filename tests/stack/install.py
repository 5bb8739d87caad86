"""Installs the test services on first use. `python -m tests.stack.install` installs them all."""

import asyncio
import fcntl
import functools
import os
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uv

from infra import CDK_VERSION
from infra.bundle import PYTHON as LAMBDA_PYTHON_VERSION

OPENSEARCH_VERSION = "3.5.0"
AXE_VERSION = "4.14.1"
LOCALSTACK_VERSION = "4.14.0"
MINISTACK_VERSION = "1.5.33"
AWSLAMBDARIC_VERSION = "4.2.3"
NODE_VERSION = "22"
GEMINI_CLI_VERSION = "0.61.0"
GEMINI_SDK_VERSION = "1.23.0"
"""Of the MCP SDK that this Gemini CLI is built on."""
MCP_CLIENT_VERSION = "2.6.0"

Recipe = Callable[[Path], None]
Installer = Callable[[], Path]


class ToolUnavailableError(Exception):
    """A test service cannot be installed on this machine."""


def tools_folder() -> Path:
    # Not under the home folder: OpenSearch refuses to run as root, and `nobody` cannot enter root's home.
    default = f"/var/tmp/fleetbrain-test-tools-{os.getuid()}"
    folder = Path(os.environ.get("FLEETBRAIN_TEST_TOOLS") or default).absolute()
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)
    if folder.lstat().st_uid not in (0, os.getuid()):
        raise PermissionError(f"{folder} belongs to another user; set FLEETBRAIN_TEST_TOOLS to a folder of your own")
    return folder.resolve()


def tool(name: str) -> Callable[[Recipe], Installer]:
    """Turn a recipe that fills a folder into a function that returns the folder, filling it only once."""

    def decorate(recipe: Recipe) -> Installer:
        def installer() -> Path:
            try:
                return _ensure(tools_folder() / name, recipe)
            except Exception as error:  # rattler's errors share no narrower base
                raise ToolUnavailableError(f"Cannot install {name}: {error}") from error

        installer.__name__ = recipe.__name__
        return functools.cache(installer)

    return decorate


@tool(f"python-{LAMBDA_PYTHON_VERSION}")
def bundle_python(prefix: Path) -> None:
    _conda(prefix, f"python={LAMBDA_PYTHON_VERSION}")


@tool(f"opensearch-{OPENSEARCH_VERSION}")
def opensearch(prefix: Path) -> None:
    _conda(prefix, f"opensearch={OPENSEARCH_VERSION}")
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as download:
        plugin = _maven_copy(f"org.opensearch.plugin:opensearch-knn:{OPENSEARCH_VERSION}.0:zip", Path(download))
        java = {"OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm")}
        _run(home / "bin/opensearch-plugin", "install", "--batch", plugin.as_uri(), env=java)


@tool(f"localstack-{LOCALSTACK_VERSION}")
def localstack(prefix: Path) -> None:
    _conda(prefix, "python=3.13")
    # Later releases of its unpinned dependencies break it, with the misleading "No component plugins found".
    _pip(prefix, f"localstack-core[runtime]=={LOCALSTACK_VERSION}", "--exclude-newer=2026-03-01")


@tool(f"ministack-{MINISTACK_VERSION}")
def ministack(prefix: Path) -> None:
    # Handlers run on MiniStack's own interpreter, and expect the boto3 that Lambda provides.
    _venv(prefix, f"ministack=={MINISTACK_VERSION}", "boto3")


@tool(f"awslambdaric-{AWSLAMBDARIC_VERSION}")
def lambda_runtime(prefix: Path) -> None:
    _venv(prefix, f"awslambdaric=={AWSLAMBDARIC_VERSION}")


@tool(f"cdk-{CDK_VERSION}-node-{NODE_VERSION}")
def cdk(prefix: Path) -> None:
    _conda(prefix, f"nodejs={NODE_VERSION}")
    _npm(prefix, "install", "--global", f"--prefix={prefix}", f"aws-cdk@{CDK_VERSION}")


@tool(f"mcp-clients-{MCP_CLIENT_VERSION}-gemini-{GEMINI_CLI_VERSION}")
def mcp_clients(prefix: Path) -> None:
    """They run on the CDK's Node."""
    sdks = f"@modelcontextprotocol/client@{MCP_CLIENT_VERSION}", f"@modelcontextprotocol/sdk@{GEMINI_SDK_VERSION}"
    prefix.mkdir()
    _npm(cdk(), "install", "--ignore-scripts", f"--prefix={prefix}", *sdks)
    # Gemini CLI has hundreds of dependencies, and its transport needs none of them.
    _npm(cdk(), "pack", f"--pack-destination={prefix}", f"@google/gemini-cli-core@{GEMINI_CLI_VERSION}")
    (archive,) = prefix.glob("*.tgz")
    _run(
        "tar",
        "-xzf",
        archive,
        "-C",
        prefix,
        "package/package.json",
        "package/dist/src/tools/mcp-compliance-transport.js",
    )
    archive.unlink()


@tool("maven-3")
def maven(prefix: Path) -> None:
    _conda(prefix, "maven=3", "openjdk>=21", "openssl>=3.2")
    # This JDK brings its own certificate authorities. Give it the machine's, which the other clients use too.
    if authorities := ssl.get_default_verify_paths().cafile:
        store = prefix / "lib/jvm/lib/security/jssecacerts"
        options = ["-export", "-nokeys", "-jdktrust", "anyExtendedKeyUsage", "-certpbe", "NONE", "-nomac"]
        _run(prefix / "bin/openssl", "pkcs12", *options, "-passout", "pass:", "-in", authorities, "-out", store)


@tool(f"axe-{AXE_VERSION}")
def axe(prefix: Path) -> None:
    _npm(cdk(), "install", "--ignore-scripts", f"--prefix={prefix}", f"axe-core@{AXE_VERSION}")


def path_with(*prefixes: Path) -> str:
    """PATH, with the programs of these prefixes first."""
    return os.pathsep.join([*(str(prefix / "bin") for prefix in prefixes), os.environ.get("PATH", os.defpath)])


def _ensure(prefix: Path, recipe: Recipe) -> Path:
    # Environments record their own path, so they are built in place and marked, not renamed when done.
    marker = prefix / ".installed"
    if not marker.exists():
        with _locked(prefix.with_name(f"{prefix.name}.lock")):
            if not marker.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                recipe(prefix)
                _run("chmod", "-R", "a+rX", prefix)
                marker.touch()
    return prefix


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _npm(node: Path, *arguments: str) -> None:
    _run(node / "bin/npm", "--no-audit", "--no-fund", "--no-update-notifier", *arguments, env={"PATH": path_with(node)})


def _conda(prefix: Path, *specs: str) -> None:
    import rattler

    cache = tools_folder() / "conda-cache"

    async def create() -> None:
        gateway = rattler.Gateway(cache_dir=cache / "repodata")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    with ThreadPoolExecutor(1) as apart:  # In a browser test, this thread already runs Playwright's event loop.
        apart.submit(asyncio.run, create()).result()


def _venv(prefix: Path, *requirements: str) -> None:
    _run(uv.find_uv_bin(), "venv", "--no-project", "--python", bundle_python() / "bin/python", prefix)
    _pip(prefix, *requirements)


def _pip(prefix: Path, *arguments: str) -> None:
    _run(uv.find_uv_bin(), "pip", "install", "--python", prefix / "bin/python", *arguments)


def _maven_copy(artifact: str, folder: Path) -> Path:
    env = {} if shutil.which("mvn") else {"PATH": path_with(maven()), "JAVA_HOME": str(maven() / "lib/jvm")}
    _run("mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}", env=env)
    (copy,) = folder.iterdir()
    return copy


def _run(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    environment = {**os.environ, **(env or {})}
    # Away from the checkout, whose pyproject.toml would otherwise configure uv.
    done = subprocess.run(
        command, cwd=tools_folder(), env=environment, capture_output=True, text=True, timeout=1200, check=False
    )
    if done.returncode:
        raise RuntimeError(f"`{shlex.join(map(str, command))}` failed:\n{(done.stdout + done.stderr)[-3000:]}")


def main() -> None:
    def timed(installer: Installer) -> str:
        started = time.monotonic()
        return f"{installer()} ({time.monotonic() - started:.0f} s)"

    try:
        with ThreadPoolExecutor() as pool:
            for line in pool.map(timed, [lambda_runtime, ministack, cdk, mcp_clients, axe, localstack, opensearch]):
                print(line, flush=True)
    except ToolUnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
