"""The drop zone: `sources/<collection>/<path>` in the bucket becomes entries, as the files of a local folder do.

Each file that was read leaves a receipt, which is how `check` knows what was missed and what could not be read.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice

from fleetbrain.core.documents import amend, attempts, batched, scan
from fleetbrain.core.drop_zone import SOURCES, DropZone, Upload
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Conflict, Invalid
from fleetbrain.core.identity import digest, nfc
from fleetbrain.core.ports import Body
from fleetbrain.readers.files import File, file_records
from fleetbrain.readers.icloud import not_downloaded, placeholder_of, stands_for
from fleetbrain.readers.kinds import kind_of
from fleetbrain.readers.records import READER_VERSION, Record, Skipped
from fleetbrain.services import Services
from fleetbrain.sync.collections import Source, all_collections, own
from fleetbrain.sync.engine import Sync
from fleetbrain.sync.uploads import IGNORE_FILE, UnreadableRules, UploadRules, find_upload

AUTHOR = Caller("drop-zone", "s3")

_RECEIPTS = "receipts/"
_FILES_IN_A_MESSAGE = 20
_RECORDS_AT_LEAST = 100
_KEPT_PROBLEMS = 10


@dataclass
class Bookmark:
    """How far one state of a file has been taken."""

    name: str
    stamp: str | None = None
    done: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """About a file that was taken, such as that a page of it is a scan."""


class DropZoneSync:
    """Brings entries up to files. Its methods return the messages that carry on with what is left."""

    def __init__(self, services: Services, zone: DropZone, must_stop: Callable[[], bool] = lambda: False) -> None:
        self.problems: list[str] = []
        self._services = services
        self._zone = zone
        self._must_stop = must_stop

    def files(self, names: Sequence[str]) -> list[Body]:
        later: list[Body] = []
        for at, name in enumerate(map(stands_for, names)):
            if at and self._must_stop():
                return [*later, {"files": names[at:]}]
            later += self._governed_by(name) if name.endswith(f"/{IGNORE_FILE}") else self.file(Bookmark(name))
        return later

    def file(self, bookmark: Bookmark) -> list[Body]:
        """Read the present state, write it, look again, and start over if it moved: as the indexer does."""
        name, turns = bookmark.name, attempts(bookmark.name)
        try:
            upload = self._wanted(name)
        except UnreadableRules as error:
            self.problems.append(str(error))
            return []
        while True:
            if bookmark.stamp != (stamp := upload.stamp if upload else None):
                bookmark = Bookmark(name, stamp)
            finished = self._take(upload, bookmark)
            if (again := self._wanted(name)) == upload:
                break
            next(turns)
            upload, bookmark = again, Bookmark(name)
        if not finished:
            return [{"resume": asdict(bookmark)}]
        if bookmark.problems:
            # What is wrong with a record may quote it, and these lines go to a log.
            many = kind_of(name) == "jsonl"
            self.problems.append(
                f"{name}: not read in full; `fleetbrain check` says why" if many else bookmark.problems[0]
            )
        return []

    def _governed_by(self, ignore_file: str) -> list[Body]:
        """A changed `.gitignore` may hide or reveal any file below it."""
        always = UploadRules(self._zone, read_ignore_files=False)
        uploads = self._zone.uploads(ignore_file.removesuffix(IGNORE_FILE))
        names = (upload.name for upload in uploads if not always.hides(stands_for(upload.name)))
        return [{"files": batch} for batch in batched(names, _FILES_IN_A_MESSAGE)]

    def _wanted(self, name: str) -> Upload | None:
        upload = find_upload(self._zone, name) or find_upload(self._zone, placeholder_of(name))
        return upload if upload and not UploadRules(self._zone).hides(name) else None

    def _take(self, upload: Upload | None, bookmark: Bookmark) -> bool:
        """False if there was no time to finish."""
        folder, _, path = nfc(bookmark.name).partition("/")
        sync = Sync(self._services, AUTHOR, Source(f"{self._zone.location}{folder}/", "file", folder))
        try:
            if upload and not path:
                raise Invalid("it is in no folder, and a folder's name is its collection; move it into one")
            if upload and not self._read(sync, upload, path, bookmark):
                return False
            if path and not sync.prune(may_empty=True, origin=path, must_stop=self._must_stop):
                return False
            if upload or sync.changed:
                sync.finish()
        except Conflict:
            if self._adopt_moved(folder):
                return self._take(upload, bookmark)
            bookmark.problems.append(f"{bookmark.name}: another source owns its collection; give it another name")
        except Invalid as error:
            if not upload:
                raise
            bookmark.problems.append(f"{bookmark.name}: {error}")
        self._leave_receipt(bookmark, sync.taken)
        return True

    def _read(self, sync: Sync, upload: Upload, path: str, bookmark: Bookmark) -> bool:
        items = file_records(File(path, upload.size, upload.modified, partial(self._zone.open, upload), upload.stamp))
        if stands_for(upload.name) != upload.name:
            items = iter([not_downloaded(path)])
        for item in islice(items, done := bookmark.done):
            if isinstance(item, Record):
                sync.pass_over(item)
        finished = True

        def in_time() -> Iterator[Record | Skipped]:
            nonlocal finished, done
            for count, item in enumerate(items):
                if count >= _RECORDS_AT_LEAST and self._must_stop():
                    finished = False
                    return
                done += 1
                yield item

        sync.take(in_time())
        bookmark.done, folder = done, bookmark.name.partition("/")[0]
        failures = (f"{folder}/{each.path}: {each.reason}" for each in sync.failures)
        bookmark.problems = [*bookmark.problems, *failures][:_KEPT_PROBLEMS]
        if bookmark.problems:
            sync.keep(path)
        warnings = (f"{folder}/{warning}" for warning in sync.report.warnings)
        bookmark.warnings = [*bookmark.warnings, *warnings][:_KEPT_PROBLEMS]
        if not finished:
            sync.remove_blank()
        return finished

    def _adopt_moved(self, folder: str) -> bool:
        """A brain that was restored or imported from another bucket still names that bucket's folder as the owner."""
        here, anywhere = f"{self._zone.location}{folder}/", re.compile(f"s3://[^/]+/{SOURCES}{re.escape(folder)}/")
        moved = [
            it for it in all_collections(self._services.store) if it.source != here and anywhere.fullmatch(it.source)
        ]
        for collection in moved:
            own(self._services.store, collection.name, Source(here, "file", folder), adopt=True)
        return bool(moved)

    def _leave_receipt(self, bookmark: Bookmark, entries: int) -> None:
        store, name = self._services.store, nfc(bookmark.name)
        key = _RECEIPTS + digest(name)[:32]
        if bookmark.stamp:
            receipt = {"name": name, "stamp": bookmark.stamp, "entries": entries, "problems": bookmark.problems}
            receipt |= {"warnings": bookmark.warnings, "reader": READER_VERSION}
            amend(store, key, lambda stored: stored | receipt)
        elif store.get(key):
            store.delete(key)


@dataclass
class Survey:
    differing: dict[str, str | None] = field(default_factory=dict)
    """The files that the entries do not agree with, and when each was uploaded; None for one that is gone."""
    outdated: list[str] = field(default_factory=list)
    """The files that an older reader has read. No event will bring them again."""
    problems: list[str] = field(default_factory=list)


def survey(services: Services, origins: Iterable[tuple[str | None, str | None]]) -> Survey:
    """The drop zone against its receipts, and against the collections and files that entries say they come from."""
    found = Survey()
    if not (zone := services.drop_zone):
        return found
    owned = (each for each in all_collections(services.store) if each.source.startswith(zone.location))
    folders = {each.name: each.source.removeprefix(zone.location) for each in owned}
    held = {f"{folders[collection]}{origin}" for collection, origin in origins if collection in folders}
    receipts = {receipt["name"]: receipt for receipt in scan(services.store, _RECEIPTS)}
    rules, uploads, undecided = UploadRules(zone), {}, {}
    for upload in zone.uploads():
        name = nfc(stands_for(upload.name))
        try:
            if not rules.hides(name) and (name == nfc(upload.name) or name not in uploads):
                uploads[name] = upload
        except UnreadableRules as error:
            undecided[name] = str(error)
    found.problems += dict.fromkeys(undecided.values())
    for name, upload in uploads.items():
        receipt = receipts.get(name)
        # Another file may hold the same ids as a JSONL file, and take its entries over.
        lost = receipt and receipt["entries"] and name not in held and kind_of(name) != "jsonl"
        if not receipt or receipt["stamp"] != upload.stamp or lost:
            found.differing[stands_for(upload.name)] = upload.modified
        elif receipt.get("reader") != READER_VERSION:
            found.outdated.append(stands_for(upload.name))
        else:
            found.problems += receipt["problems"] + receipt["warnings"]
    if found.outdated:
        found.problems.append(
            f"another release has read {len(found.outdated)} of the drop zone's files; "
            "`fleetbrain check --repair` reads them again"
        )
    found.differing |= dict.fromkeys((held | receipts.keys()) - uploads.keys() - undecided.keys())
    return found


def repair(services: Services, names: Iterable[str]) -> None:
    """Take the files that a survey found to differ."""
    if zone := services.drop_zone:
        for name in names:
            DropZoneSync(services, zone).file(Bookmark(name))
