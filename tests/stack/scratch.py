"""Room for unzipped bundles. Each is thousands of files, which some disks take ten seconds to delete."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MEMORY = "/dev/shm"
_AMPLE_BYTES = 10 * 2**30


@contextmanager
def bundle_folder(name: str) -> Iterator[Path]:
    """In memory where there is plenty, and programs may run from it. An unprivileged child can enter it."""
    found = os.statvfs(_MEMORY) if os.path.isdir(_MEMORY) else None
    usable = found and found.f_bavail * found.f_frsize > _AMPLE_BYTES and not found.f_flag & os.ST_NOEXEC
    parent = _MEMORY if usable else None
    with tempfile.TemporaryDirectory(prefix=f"fleetbrain-{name}-", dir=parent, ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)
