"""`import`: an export into a brain."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from fleetbrain.admin.export import is_export
from fleetbrain.core import settings
from fleetbrain.core.documents import amend, batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.formats import NEWEST_EXPORT
from fleetbrain.core.identity import ENTRY_ID
from fleetbrain.core.limits import check_data
from fleetbrain.core.ports import Body
from fleetbrain.core.settings import Settings
from fleetbrain.core.times import parse_time
from fleetbrain.services import Services
from fleetbrain.sync.collections import Collection, collection_key


class Lineage(NamedTuple):
    entry: Entry
    past: list[Entry]


class SettingsLine(NamedTuple):
    body: Body


class CollectionLine(NamedTuple):
    body: Body


@dataclass
class ImportReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_brain(services: Services, path: Path) -> ImportReport:
    """The whole file is checked before anything is written. Nothing that the brain already holds is overwritten."""
    total = sum(isinstance(item, Lineage) for item in _read(path))
    services.store.create()
    report, written, done = ImportReport(), [], 0
    for batch in batched(_read(path), 50):
        with services.store.batch():
            for item in batch:
                if isinstance(item, SettingsLine):
                    _merge_settings(services, item.body)
                elif isinstance(item, CollectionLine):
                    services.store.put(collection_key(item.body["name"]), item.body, None)
                else:
                    if _restore(services, item, report):
                        written.append(item.entry.entry_id)
                    done += 1
        services.progress("Importing", done, total)
    report.warnings += services.schedule.index_after_write(
        list(dict.fromkeys(services.index.pending() + written))
    ).warnings
    return report


def _restore(services: Services, lineage: Lineage, report: ImportReport) -> bool:
    entry, past = lineage
    present = services.ledger.get(entry.entry_id)
    if present and entry in (present, services.ledger.version(present, entry.version)):
        report.unchanged += 1
    elif (present is None or present in past) and services.ledger.restore(entry, past, present):
        if present:
            report.updated += 1
        else:
            report.added += 1
        return True
    else:
        report.skipped.append(
            {"path": entry.entry_id, "reason": "this brain has another history under that id, and keeps it"}
        )
    return False


def _merge_settings(services: Services, imported: Body) -> None:
    def edit(body: Body) -> Body:
        categories = dict.fromkeys([*body.get("categories", ()), *imported["categories"]])
        return {**imported, **body, "categories": list(categories)}

    amend(services.store, settings.KEY, edit)


def _read(path: Path) -> Iterator[SettingsLine | CollectionLine | Lineage]:
    number, entries, ended = 0, 0, False
    try:
        if not is_export(path):
            raise Invalid(
                f"{path} is not a fleetbrain export; to index a JSONL file of records, use `fleetbrain index`"
            )
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):  # noqa: B007 - the error below names it
                match json.loads(line) if line.strip() else None:
                    case {"kind": _, "format": int(version)} if version > NEWEST_EXPORT:
                        raise Invalid(
                            f"{path} has format {version}, and this release reads up to {NEWEST_EXPORT}; "
                            "upgrade fleetbrain"
                        )
                    case {"kind": _, "format": int()} | None:
                        pass
                    case {"settings": body}:
                        yield SettingsLine(_validated(Settings, body))
                    case {"collection": body}:
                        yield CollectionLine(_validated(Collection, body))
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
    entry, *versions = (Entry.from_json(_validated(Entry, each)) for each in (body, *past))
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
    return Lineage(entry, versions)


def _validated(kind: type, body: Any) -> Body:
    """The document with the fields of `kind` checked. Those of a later release pass as they are."""
    checked = vars(_adapter(kind).validate_python(body))
    checked.pop("unknown", None)
    return {**body, **checked}


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
