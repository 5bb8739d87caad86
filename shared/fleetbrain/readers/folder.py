"""The files of a local folder. It is only ever read."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from fleetbrain.core.errors import Invalid, NotFound
from fleetbrain.core.identity import nfc
from fleetbrain.core.times import from_epoch
from fleetbrain.readers.files import File
from fleetbrain.readers.icloud import not_downloaded, stands_for
from fleetbrain.readers.ignore import IgnoreRules
from fleetbrain.readers.records import Skipped


def existing(path: str | Path) -> Path:
    """The real path of a file or folder that a user named."""
    try:
        return Path(path).expanduser().resolve(strict=True)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"there is no file or folder {printable(str(path))[:300]!r}; check the path") from None
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Invalid(f"cannot open {printable(str(path))[:300]!r}: {reason}") from None


def printable(name: str) -> str:
    """A file name as an id: in NFC, with bytes that are not UTF-8 written as `\\xe9`."""
    return nfc(name.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def local_file(path: Path, name: str | None = None) -> File:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Invalid(f"{printable(str(path))} is not a regular file")
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    modified = from_epoch(int(status.st_mtime))
    return File(name or printable(path.name), status.st_size, modified, lambda: path.open("rb"), stamp)


def walk(root: Path, excludes: Iterable[str] = ()) -> Iterator[File | Skipped]:
    """In name order. Links to folders are not followed: inside the root they repeat it, and outside they leave it."""
    real_folders = {"": root}

    def read_ignore_file(path: str) -> bytes | None:
        found = real_folders[path.removesuffix(".gitignore")] / ".gitignore"
        return found.read_bytes() if found.is_file() else None

    rules, folders = IgnoreRules(read_ignore_file, excludes), [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(real_folders[folder]) as listing:
                children = sorted(listing, key=lambda child: child.name)
            named = [(folder + _listed_name(child), child) for child in children]
            wanted = [(name, child) for name, child in named if not rules.matches(name)]
            in_icloud = {stands_for(name) for name, _ in named} - {name for name, _ in named}
            absent = [not_downloaded(name) for name in sorted(in_icloud) if not rules.matches(name)]
        except (OSError, Invalid) as error:
            yield Skipped(folder or ".", f"cannot be read: {getattr(error, 'strerror', error)}", unread=folder)
            continue
        yield from absent
        below = []
        for name, child in wanted:
            if name in real_folders:
                yield Skipped(name, "another folder has the same name in Unicode; rename one")
            elif name.endswith("/") and not child.is_symlink():
                real_folders[name] = Path(child.path)
                below.append(name)
            else:
                yield _file(root, Path(child.path), name, is_link=child.is_symlink())
        folders += reversed(below)


def _listed_name(child: os.DirEntry[str]) -> str:
    """A folder's ends in a slash."""
    is_folder = os.path.isdir(child) if child.is_symlink() else child.is_dir()
    return f"{printable(child.name)}/" if is_folder else printable(child.name)


def _file(root: Path, path: Path, name: str, *, is_link: bool) -> File | Skipped:
    try:
        if is_link:
            inside = path.resolve(strict=True).is_relative_to(root)
            reason = "a link to what this folder holds already" if inside else "a link that leaves the folder"
            return Skipped(name.rstrip("/"), reason if inside else f"{reason}; index its target by itself")
        return local_file(path, name)
    except (FileNotFoundError, RuntimeError):
        return Skipped(name, "a link that leads nowhere" if is_link else "removed while the folder was read")
    except Invalid:
        return Skipped(name, "not a regular file")
    except (OSError, ValueError) as error:
        return Skipped(name, f"cannot be read: {getattr(error, 'strerror', error)}", unread=name)
