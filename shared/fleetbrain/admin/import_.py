"""`import`: an export into a brain."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from fleetbrain.admin.export import is_export
from fleetbrain.admin.import_batches import Outcome, checked_votes, fingerprint, reason_of, validated, versions_of
from fleetbrain.admin.operations import operator_of
from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Invalid, shown
from fleetbrain.core.formats import NEWEST_EXPORT
from fleetbrain.core.ports import Body, Operator
from fleetbrain.core.settings import Settings
from fleetbrain.services import Services
from fleetbrain.sync.collections import Collection

_VERSIONS_IN_A_BATCH = 50
_BATCH_BYTES = limits.REQUEST_BYTES - limits.REQUEST_FRAME_BYTES


class SettingsLine(NamedTuple):
    body: Body


class VotesLine(NamedTuple):
    entry_id: str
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


def import_brain(brain: Services | Operator, path: Path) -> ImportReport:
    """The whole file is checked before anything is written. Nothing that the brain already holds is overwritten."""
    operator, report = operator_of(brain), ImportReport()
    total, settings, collections, has_votes = 0, {}, [], False
    for line in _read(path):
        if isinstance(line, SettingsLine):
            settings = line.body
        elif isinstance(line, CollectionLine):
            collections.append(line.body)
        elif isinstance(line, VotesLine):
            has_votes = True
        else:
            total += 1
    operator.operate("admin/import", {"settings": settings})
    for some in batched(collections, _VERSIONS_IN_A_BATCH):
        operator.operate("admin/import", {"collections": some})
    outcomes: dict[str, Outcome] = {}
    too_large: list[str] = []

    def sendable(versions: list[Entry]) -> bool:
        if isinstance(brain, Services) or max(_size(each.to_json()) for each in versions) <= _BATCH_BYTES:
            return True
        too_large.append(versions[0].entry_id)
        return False

    for batch in _batches(line for line in _read(path) if isinstance(line, list) and sendable(line)):
        reply = operator.operate("admin/import", {"lineages": batch})
        for part, outcome in zip(batch, reply["outcomes"], strict=True):
            entry_id = part["versions"][0]["entry_id"]
            outcomes[entry_id] = min(outcome, outcomes.get(entry_id, outcome), key=get_args(Outcome).index)
        report.warnings += [each for each in reply["warnings"] if each not in report.warnings]
        operator.progress("Importing", len(outcomes), total)
    for line in _read(path) if has_votes else ():
        if isinstance(line, VotesLine) and outcomes.get(line.entry_id, "skipped") != "skipped":
            operator.operate("admin/import", {"feedback": {line.entry_id: line.body}})
    counts = Counter(outcomes.values())
    report.added, report.updated, report.unchanged = counts["added"], counts["updated"], counts["unchanged"]
    reason = "this brain has another history under that id, and keeps it"
    report.skipped = [{"path": name, "reason": reason} for name, outcome in outcomes.items() if outcome == "skipped"]
    reason = "a version is too large for a request; import it into the file or the bucket"
    report.skipped += [{"path": name, "reason": reason} for name in too_large]
    return report


def _size(version: Body) -> int:
    return len(limits.dump_json(version).encode()) + 100


def _batches(entries: Iterator[list[Entry]]) -> Iterator[list[Body]]:
    """A history that no request has room for goes in parts, oldest first, as if it were being written again."""
    batch, count, size = list[Body](), 0, 0
    for versions in entries:
        bodies = [each.to_json() for each in versions]
        sizes = list(map(_size, bodies))
        if batch and (count + len(bodies) > _VERSIONS_IN_A_BATCH or size + sum(sizes) > _BATCH_BYTES):
            yield batch
            batch, count, size = [], 0, 0
        batch.append({"versions": []})
        for at, (body, own_size) in enumerate(zip(bodies, sizes, strict=True)):
            if at and (count >= _VERSIONS_IN_A_BATCH or size + own_size > _BATCH_BYTES):
                yield batch
                batch, count, size = [{"versions": [], "follows": fingerprint(versions[at - 1])}], 0, 0
            batch[-1]["versions"].append(body)
            count, size = count + 1, size + own_size
    if batch:
        yield batch


def _read(path: Path) -> Iterator[SettingsLine | CollectionLine | VotesLine | list[Entry]]:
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
                        yield SettingsLine(validated(Settings, body))
                    case {"collection": body}:
                        yield CollectionLine(validated(Collection, body))
                    case {"entry": body, "history": list(past), **more}:
                        entries += 1
                        yield versions_of([*past, body])
                        if isinstance(votes := more.get("feedback"), dict):
                            yield VotesLine(body["entry_id"], checked_votes(votes))
                    case {"end": int(count)}:
                        ended = count == entries
                    case other:
                        raise ValueError(f"{shown(other, 40)} is no part of an export")
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        reason = reason_of(error)
        raise Invalid(f"{path} is damaged at line {number} ({reason}); nothing was imported, so export again") from None
    if not ended:
        raise Invalid(f"{path} is cut short after line {number}; nothing was imported, so export again")
