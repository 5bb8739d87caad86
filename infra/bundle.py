"""Builds the one zip that every function runs from: locked dependencies, the model and our code. No Docker."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import uv
from filelock import FileLock

from fleetbrain import environment
from fleetbrain.core.errors import TooLarge, Unavailable
from fleetbrain.core.limits import MIB
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder

ROOT = Path(__file__).parent.parent
PYTHON = "3.12"
LIMIT_BYTES = 250 * MIB
"""Lambda's, unzipped."""

_CACHE = ROOT / "build/lambda"
_LOCK = ROOT / "requirements.lock"
_OWN_CODE = {"fleetbrain": ROOT / "shared/fleetbrain", "functions": ROOT / "functions"}
_AWS_SERVICES = {"s3", "sqs", "sts", "xray"}
_UNUSED = (
    "bin",
    ".lock",
    "aws_lambda_powertools/event_handler",
    "boto3/examples",
    "google",
    "grpc",
    "hf_xet",
    "huggingface_hub/cli",
    "numpy/**/tests",
    "numpy/_core/_simd*",
    "numpy/f2py",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/datasets",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    "opensearch/protobufs",
    # fastembed imports Pillow, but no picture is ever opened.
    *(f"PIL/{name}*" for name in ("_avif", "_imagingcms", "_imagingft", "_webp")),
    *(f"pillow.libs/lib{name}*" for name in ("avif", "brotli", "freetype", "harfbuzz", "lcms2", "png", "webp")),
    "pygments",
    "rich",
    "tomlkit",
    "tree_sitter*",
    "watchfiles",
    "*.dist-info/RECORD",
    "*.dist-info/sboms",
    "**/*.pyi",
    "**/*.pyx",
    "**/*.c",
    "**/*.h",
)


def build() -> Path:
    """The zip. Dependencies are installed once for each lock file; a change to our code only appends to them."""
    compiler = _find_compiler()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["aws"]]
    base_id = _digest([*map(str.encode, [DEFAULT_MODEL, *wanted]), _LOCK.read_bytes(), Path(__file__).read_bytes()])
    own = {f"{name}/{path}": folder / path for name, folder in _OWN_CODE.items() for path in _sources(folder)}
    own_id = _digest(part for name, file in own.items() for part in (name.encode(), file.read_bytes()))

    def add_own_code(archive: Path, folder: Path) -> None:
        for name, file in own.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)
        shutil.copyfile(base, archive)
        _append(archive, folder, compiler)
        check_size(archive)

    def add_dependencies(archive: Path, folder: Path) -> None:
        print("Building the Lambda bundle, once for this lock file.", file=sys.stderr)
        _install(wanted, folder)
        _copy_model(folder / "models")
        _append(archive, folder, compiler)

    kind = "compiled" if compiler else "plain"
    _CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(_CACHE / "lock"):  # A second build waits for the first, and takes its zip.
        base = _cached(f"{kind}-dependencies", base_id, add_dependencies)
        return _cached(f"{kind}-bundle", base_id + own_id, add_own_code)


def check_size(archive: Path) -> int:
    with zipfile.ZipFile(archive) as opened:
        size = sum(member.file_size for member in opened.infolist())
    if size > LIMIT_BYTES:
        raise TooLarge(
            f"the bundle unzips to {size / MIB:.0f} MiB, and Lambda takes {LIMIT_BYTES // MIB}; "
            "drop a dependency, or prune more in infra/bundle.py"
        )
    return size


def _cached(name: str, version: str, make: Callable[[Path, Path], None]) -> Path:
    archive = _CACHE / f"{name}-{version}.zip"
    if not archive.exists():
        with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
            make(draft := Path(scratch, "draft.zip"), Path(scratch, "files"))
            for outdated in set(_CACHE.glob(f"{name}-*.zip")) - {archive}:
                outdated.unlink(missing_ok=True)
            draft.replace(archive)
    return archive


def _install(wanted: list[str], folder: Path) -> None:
    platform = ["--python-version", PYTHON, "--python-platform", "x86_64-manylinux_2_34", "--only-binary", ":all:"]
    _run(
        uv.find_uv_bin(),
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        folder,
        "-c",
        _LOCK,
        *platform,
        *wanted,
    )
    services = [path for sdk in ("botocore", "boto3") for path in (folder / sdk / "data").iterdir() if path.is_dir()]
    unused = [path for pattern in _UNUSED for path in folder.glob(pattern)]
    for path in unused + [path for path in services if path.name not in _AWS_SERVICES]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _copy_model(folder: Path) -> None:
    """In the hub's cache layout, but with files in place of its links, so that the weights are there only once."""
    cache, name = environment.model_cache(), f"models--{DEFAULT_MODEL.replace('/', '--')}"
    load_embedder(DEFAULT_MODEL, cache).embed_query("This downloads the model if need be, and proves that it runs.")
    revision = (cache / name / "refs/main").read_text()
    for part in ("refs", f"snapshots/{revision}"):
        shutil.copytree(cache / name / part, folder / name / part)


def _find_compiler() -> str | None:
    """Lambda's folder is read-only, so what is not compiled here is compiled again on every cold start."""
    command = [uv.find_uv_bin(), "python", "find", "--no-project", "--no-python-downloads", f"cpython{PYTHON}"]
    if found := subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip():
        return found
    print(
        f"warning: there is no Python {PYTHON} here to compile the bundle, so cold starts will take over twice as "
        f"long; `uv python install {PYTHON}` mends that",
        file=sys.stderr,
    )
    return None


def _append(archive: Path, folder: Path, compiler: str | None) -> None:
    if compiler:  # By hash, because a zip does not keep the times that bytecode is normally checked against.
        _run(compiler, "-I", "-m", "compileall", "-qfj0", "--invalidation-mode=unchecked-hash", "-s", folder, folder)
    with zipfile.ZipFile(archive, "a") as opened:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())  # Dated 1980, so builds repeat exactly.
            member.external_attr = 0o100644 << 16  # Lambda reads the files as another user.
            opened.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)


def _sources(folder: Path) -> list[str]:
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in files if "__pycache__" not in path.parts)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:12]


def _run(*command: str | os.PathLike[str]) -> None:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"the bundle could not be built: {(done.stdout + done.stderr).strip()[-2000:]}")
