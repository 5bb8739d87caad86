"""`export`: a whole brain as JSON Lines, with ids, authors, times and history.

Keys, claims and gaps stay behind. They belong to a deployment, and an export should be safe to hand to someone.
"""

import json
import os
import time
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

from fleetbrain.admin.operations import operator_of
from fleetbrain.core import formats
from fleetbrain.core.errors import Invalid, RateLimited, Unavailable
from fleetbrain.core.identity import digest
from fleetbrain.core.limits import dump_json
from fleetbrain.core.notices import notice
from fleetbrain.core.ports import Body, Operator
from fleetbrain.services import Services

_KIND = "fleetbrain-export"
_RESUMED_SECONDS = 3_600


def export_brain(brain: Services | Operator, path: Path, *, resume_as: str | None = None) -> int:
    """Returns the number of entries, deleted ones included. The file appears only once it is whole.

    With `resume_as`, which names the brain and the caller, the pages of a run that breaks off are kept for the next.
    """
    if path.is_file() and path.stat().st_size and not is_export(path):
        raise Invalid(f"{path} exists and is not an export, so it was left as it is; name another file")
    partial = path.with_name(f".{path.name}.partial")
    kept = path.with_name(f".{path.name}.{digest(resume_as)[:12]}.pages")
    operator, resumable = operator_of(brain), False
    try:
        with partial.open("wb") as file:
            count = _write(operator, _resumed(operator, kept) if resume_as else pages(operator), file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise Invalid(f"cannot write {path}: {error.strerror}") from None
    except (Unavailable, RateLimited, KeyboardInterrupt):
        resumable = True
        raise
    finally:
        partial.unlink(missing_ok=True)
        if not resumable:
            kept.unlink(missing_ok=True)
    return count


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return _KIND.encode() in file.read(100)


def pages(operator: Operator, after: str | None = "") -> Iterator[Body]:
    while after is not None:
        page = operator.operate("admin/export", {"after": after})
        yield page
        after = page["next"]


def lineages(read: Iterator[Body]) -> Iterator[tuple[list[Body], Body]]:
    """Each entry's versions, oldest first, and its votes. One that was purged between two pages keeps only its stub."""
    rows = ((row, page["feedback"].get(row["entry_id"])) for page in read for row in page["versions"])
    for _, group in groupby(rows, lambda each: each[0]["entry_id"]):
        versions, votes = zip(*group, strict=True)
        yield ([versions[-1]], {}) if versions[-1].get("purged") else (list(versions), votes[0] or {})


def _resumed(operator: Operator, kept: Path) -> Iterator[Body]:
    recent = kept.exists() and kept.stat().st_mtime > time.time() - _RESUMED_SECONDS
    with kept.open("r+b" if recent else "w+b") as file:
        after, whole = "", 0
        for line in file:
            if line.endswith(b"\n"):
                yield (page := json.loads(line))
                after, whole = page["next"], whole + len(line)
        if whole:
            notice(f"carrying on from an export that broke off; to read the first pages anew, delete {kept}")
        file.truncate(file.seek(whole))
        for page in pages(operator, after):
            file.write(f"{dump_json(page)}\n".encode())
            file.flush()
            yield page


def _write(operator: Operator, read: Iterator[Body], file: BinaryIO) -> int:
    def write(line: Body) -> None:
        file.write(f"{dump_json(line)}\n".encode())

    first = next(read)
    write({"kind": _KIND, "format": formats.FIRST})
    write({"settings": first["settings"]})
    needed = {formats.FIRST}
    for collection in first["collections"]:
        write({"collection": collection})
        needed.add(formats.COLLECTION.format_of(collection))
    count = 0
    for count, (versions, votes) in enumerate(lineages(chain([first], read)), 1):
        write({"entry": versions[-1], "history": versions[:-1]} | ({"feedback": votes} if votes else {}))
        needed.add(formats.EXTENSIBLE if votes else formats.FIRST)
        needed.update(map(formats.ENTRY.format_of, versions))
        operator.progress("Exporting", count, None)
    write({"end": count})
    # Only now is it known whether release 1.0.0 can import all of it. The first line keeps its length.
    file.seek(0)
    write({"kind": _KIND, "format": max(needed)})
    return count
