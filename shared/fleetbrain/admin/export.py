"""`export`: a whole brain as JSON Lines, with ids, authors, times and history.

Keys, claims and gaps stay behind. They belong to a deployment, and an export should be safe to hand to someone.
"""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from fleetbrain.core import formats, settings
from fleetbrain.core.documents import scan
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Body
from fleetbrain.services import Services
from fleetbrain.sync import collections

_KIND = "fleetbrain-export"


def export_brain(services: Services, path: Path) -> int:
    """Returns the number of entries, deleted ones included. The file appears only once it is whole."""
    owned = sorted(scan(services.store, collections.PREFIX), key=lambda collection: collection["name"])
    if path.is_file() and path.stat().st_size and not is_export(path):
        raise Invalid(f"{path} exists and is not an export, so it was left as it is; name another file")
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            count = _write(services, owned, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise Invalid(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
    return count


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return _KIND.encode() in file.read(100)


def _write(services: Services, owned: list[Body], file: TextIO) -> int:
    def write(line: Body) -> None:
        print(dump_json(line), file=file)

    write({"kind": _KIND, "format": formats.FIRST})
    stored_settings, _ = services.store.get(settings.KEY) or ({}, None)
    write({"settings": asdict(services.settings) | stored_settings})
    needed = {formats.FIRST}
    for collection in owned:
        write({"collection": collection})
        needed.add(formats.COLLECTION.format_of(collection))
    count = 0
    for count, entry in enumerate(services.ledger, 1):
        present, past = entry.to_json(), [version.to_json() for version in services.ledger.past(entry)]
        write({"entry": present, "history": past})
        needed.update(map(formats.ENTRY.format_of, [present, *past]))
        services.progress("Exporting", count, None)
    write({"end": count})
    # Only now is it known whether release 1.0.0 can import all of it. The first line keeps its length.
    file.seek(0)
    write({"kind": _KIND, "format": max(needed)})
    return count
