"""`index`: a local folder, a file, or a file of records into a brain; and `--watch`."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import BrainError, Invalid, RateLimited, Unavailable
from fleetbrain.core.ports import Progress
from fleetbrain.readers.files import File, file_records
from fleetbrain.readers.folder import existing, local_file, printable, walk
from fleetbrain.readers.kinds import kind_of
from fleetbrain.readers.records import Record, Skipped
from fleetbrain.services import Services
from fleetbrain.sync.collections import Source
from fleetbrain.sync.destination import Destination, begin, embed_synced
from fleetbrain.sync.reading import SourceReading, SyncReport

_WATCH_MILLISECONDS = 300
_RETRY_SECONDS = 5


@dataclass(frozen=True)
class IndexOptions:
    collection: str | None = None
    excludes: Sequence[str] = ()
    prune: bool = False
    adopt: bool = False
    notes_only: bool = False
    """Pass over every file that is not Markdown."""
    mirror_records: bool = False
    """Read a file as JSONL whatever its name, and remove the records that it no longer has."""
    library: str | None = None
    machine: str = "localhost"
    rows: bool = False
    """Read a file as CSV, with a record in each row."""


class LocalSource:
    """A path to index. It remembers the files that it has read, so that a second `sync` opens only changed ones."""

    def __init__(self, path: str | Path, options: IndexOptions) -> None:
        self.path = existing(path)
        self._options = options
        self._is_folder = self.path.is_dir()
        kind = kind_of(self.path.name)
        if options.rows and (self._is_folder or kind not in ("text", "secret")):
            raise Invalid(f"--rows reads a CSV file, which {printable(self.path.name)!r} is not; save the sheet as CSV")
        self._is_records = not self._is_folder and (options.mirror_records or options.rows or kind == "jsonl")
        name = options.collection or printable(self.path.name if self._is_folder else self.path.stem)
        self.source = Source(
            printable(str(self.path)),
            "file",
            name,
            insist=options.collection is not None,
            lenient=self._is_folder,
            machine=options.machine,
            library=options.library,
        )
        self._read: dict[str, object] = {}

    def sync(self, destination: Destination, caller: Caller, report: SyncReport) -> list[str]:
        """Returns the ids of the entries that changed."""
        existing(self.path)
        found = list(walk(self.path, self._options.excludes)) if self._is_folder else [local_file(self.path)]
        if self._options.notes_only:
            found = [each for each in found if each.path.endswith(("/", ".")) or kind_of(each.path) == "markdown"]
        sync = begin(destination, caller, self.source, adopt=self._options.adopt, report=report)
        if self._options.adopt and not self._is_records:
            self._check_adoption(sync)
            sync.take_collection(self.source.collection)
        sync.take(self._records(destination.progress, sync, found))
        if self._options.prune or self._options.mirror_records or not self._is_records:
            sync.prune(may_empty=self._options.prune)
        sync.finish()
        self._read = {file.path: file.stamp for file in found if isinstance(file, File)}
        return sync.changed

    def may_hold(self, path: Path) -> bool:
        """Whether a change at `path` could matter. The brain's own file may lie in the folder, and never does."""
        if not path.is_relative_to(self.path):
            return False
        hidden = any(part.startswith(".") and part != ".gitignore" for part in path.relative_to(self.path).parts)
        return not hidden and not path.name.endswith(("-wal", "-shm", ".db"))

    def _check_adoption(self, sync: SourceReading) -> None:
        """A folder that was renamed as well as moved must not become a second collection."""
        known = {each.name: Path(each.source) for each in sync.known_collections()}
        orphans = [name for name, source in known.items() if source.is_absolute() and not source.exists()]
        if orphans and self.source.collection not in known:
            raise Invalid(
                f"there is no collection {self.source.collection!r} to adopt; add --collection {orphans[0]!r}"
            )

    def _records(
        self, progress: Progress, sync: SourceReading, found: Sequence[File | Skipped]
    ) -> Iterator[Record | Skipped]:
        records = 0
        for done, file in enumerate(found, 1):
            if isinstance(file, Skipped):
                yield file
            elif self._read.get(file.path) == file.stamp:
                sync.keep(file.path)
            else:
                for record in file_records(file, as_records=self._is_records, as_rows=self._options.rows):
                    yield record
                    records += 1
                    if self._is_records:
                        progress("Reading", records, None)
            if not self._is_records:
                progress("Reading", done, len(found))


def index_sources(
    destination: Destination, caller: Caller, sources: Sequence[LocalSource], *, embed: bool = True
) -> SyncReport:
    """Everything is stored, and found by keyword, before the slow work of embedding starts."""
    report = SyncReport()
    changed = [entry_id for source in sources for entry_id in source.sync(destination, caller, report)]
    if embed:
        embed_synced(destination, changed, report)
    return report


def watch(
    destination: Destination,
    caller: Caller,
    sources: Sequence[LocalSource],
    tell: Callable[[SyncReport | BrainError], None],
    stop: threading.Event | None = None,
) -> None:
    """Sync now, and again after every change, until stopped. Only the first sync's failure is fatal."""
    import watchfiles

    # A file's folder is watched in its place, since editors save by replacing the file.
    paths = {source.path if source.path.is_dir() else source.path.parent for source in sources}
    changes = watchfiles.watch(
        *paths,
        watch_filter=None,
        debounce=_WATCH_MILLISECONDS,
        stop_event=stop,
        rust_timeout=_WATCH_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    next(changes, None)  # Watching begins before the first sync, so no edit falls between the two.
    tell(index_sources(destination, caller, sources))
    if isinstance(destination, Services):
        destination.schedule.start_background()
    retry_at = math.inf
    for changed in changes:
        if time.monotonic() > retry_at or any(it.may_hold(Path(path)) for _, path in changed for it in sources):
            retry_at = math.inf
            try:
                tell(index_sources(destination, caller, sources))
            except BrainError as error:
                if isinstance(error, Unavailable | RateLimited):  # The edit must arrive even if no other follows.
                    retry_at = time.monotonic() + _RETRY_SECONDS
                tell(error)
