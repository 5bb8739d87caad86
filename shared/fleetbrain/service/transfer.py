"""`export` and `import`: a whole brain as JSON Lines, with ids, authors, times and history.

Keys, claims and gaps stay behind. They belong to a deployment, and an export should be safe to hand to someone.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fleetbrain.core import settings
from fleetbrain.core.documents import amend, batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.limits import check_data, dump_json
from fleetbrain.core.ports import FORMAT, Body
from fleetbrain.core.settings import Settings
from fleetbrain.core.times import parse_time
from fleetbrain.service.collections import Collection, all_collections, collection_key
from fleetbrain.service.home import Home

_KIND = "fleetbrain-export"

Lineage = tuple[Entry, list[Entry]]


@dataclass
class ImportReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def export_brain(home: Home, path: Path) -> int:
    """Returns the number of entries, deleted ones included. The file appears only once it is whole."""
    collections = all_collections(home.store)
    if path.is_file() and path.stat().st_size and not _is_export(path):
        raise Invalid(f"{path} exists and is not an export, so it was left as it is; name another file")
    partial, count = path.with_name(f".{path.name}.partial"), 0
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            print(dump_json({"kind": _KIND, "format": FORMAT}), file=file)
            print(dump_json({"settings": asdict(home.backend.settings)}), file=file)
            for collection in collections:
                print(dump_json({"collection": asdict(collection)}), file=file)
            for count, entry in enumerate(home.ledger, 1):
                past = [version.to_json() for version in home.ledger.past(entry)]
                print(dump_json({"entry": entry.to_json(), "history": past}), file=file)
                home.progress("Exporting", count, None)
            print(dump_json({"end": count}), file=file, flush=True)
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise Invalid(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
    return count


def import_brain(home: Home, path: Path) -> ImportReport:
    """The whole file is checked before anything is written. Nothing that the brain already holds is overwritten."""
    total = sum(isinstance(item, tuple) for item in _read(path))
    home.store.create()
    report, written, done = ImportReport(), [], 0
    for batch in batched(_read(path), 50):
        with home.store.batch():
            for item in batch:
                if isinstance(item, Settings):
                    _merge_settings(home, item)
                elif isinstance(item, Collection):
                    home.store.put(collection_key(item.name), asdict(item), None)
                else:
                    written += [item[0].entry_id] * _restore(home, item, report)
                    done += 1
        home.progress("Importing", done, total)
    report.warnings += home.settle(list(dict.fromkeys(home.index.pending() + written)))[1]
    return report


def _restore(home: Home, lineage: Lineage, report: ImportReport) -> bool:
    entry, past = lineage
    present = home.ledger.get(entry.entry_id)
    if present and entry in (present, home.ledger.version(present, entry.version)):
        report.unchanged += 1
    elif (present is None or present in past) and home.ledger.restore(entry, past, present):
        report.added += present is None
        report.updated += present is not None
        return True
    else:
        report.skipped.append(
            {"path": entry.entry_id, "reason": "this brain has another history under that id, and keeps it"}
        )
    return False


def _merge_settings(home: Home, imported: Settings) -> None:
    def edit(body: Body) -> Body:
        categories = dict.fromkeys([*body.get("categories", ()), *imported.categories])
        return {**asdict(imported), **body, "categories": list(categories)}

    amend(home.store, settings.KEY, edit)


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return _KIND.encode() in file.read(100)


def _read(path: Path) -> Iterator[Settings | Collection | Lineage]:
    number, entries, ended = 0, 0, False
    try:
        if not _is_export(path):
            raise Invalid(
                f"{path} is not a fleetbrain export; to index a JSONL file of records, use `fleetbrain index`"
            )
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):  # noqa: B007 - the error below names it
                match json.loads(line) if line.strip() else None:
                    case {"kind": _, "format": int(version)} if version > FORMAT:
                        raise Invalid(
                            f"{path} has format {version}, and this release reads up to {FORMAT}; upgrade fleetbrain"
                        )
                    case {"kind": _, "format": int()} | None:
                        pass
                    case {"settings": body}:
                        yield _adapter(Settings).validate_python(body)
                    case {"collection": body}:
                        yield _adapter(Collection).validate_python(body)
                    case {"entry": body, "history": list(past)}:
                        entries += 1
                        yield _lineage(body, past)
                    case {"end": int(count)}:
                        ended = count == entries
                    case other:
                        raise ValueError(f"{shown(other, 40)} is no part of an export")
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise Invalid(f"{path} is damaged at line {number} ({reason}); nothing was imported, so export again") from None
    if not ended:
        raise Invalid(f"{path} is cut short after line {number}; nothing was imported, so export again")


def _lineage(body: Any, past: list[Any]) -> Lineage:
    entry, *versions = (_adapter(Entry).validate_python(each) for each in (body, *past))
    for each in (entry, *versions):
        if not ENTRY_ID.fullmatch(each.entry_id) or each.entry_id != entry.entry_id or each.version < 1:
            raise ValueError(f"{shown(each.entry_id)} is not the id of this entry, or has no version")
        try:
            check_data(list(replace(each, metadata={}).to_json().values()))
            check_data(each.metadata)
            for moment in () if each.purged else (each.created_at, each.written_at, each.expires_at or each.created_at):
                parse_time(moment, "the time")
        except Invalid as error:
            raise ValueError(error) from None
    return entry, versions


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
