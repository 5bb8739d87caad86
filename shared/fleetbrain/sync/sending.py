"""The client's half of a sync over HTTP. It reads and compares here, and sends only what has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from fleetbrain.core import limits
from fleetbrain.core.documents import batched
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import TooLarge
from fleetbrain.core.identity import record_identity
from fleetbrain.core.ports import Body, Operator
from fleetbrain.readers.records import Skipped
from fleetbrain.sync.collections import Source
from fleetbrain.sync.reading import BATCH_RECORDS, Changed, Known, SourceReading, SyncReport


class RemoteSync(SourceReading):
    batch_chars = 50_000  # The server embeds so much before it answers, which makes the progress shown here true.
    batch_seconds = 10.0

    def __init__(self, server: Operator, source: Source, *, adopt: bool, report: SyncReport | None = None) -> None:
        super().__init__(source, report)
        self._server = server
        self._adopt = adopt
        self._entries: dict[str, Entry] = {}  # by identity, with no more than the manifest has

    def prune(self, *, may_empty: bool) -> bool:
        for name in self._collections():
            self.take_collection(name)
        gone = [entry for entry in self._entries.values() if not self._stays(entry)]
        if gone and not (may_empty or self._identities or self._unread):
            raise self._left_as_it_is(gone[0].collection or "")
        for collection, entries in groupby(gone, lambda entry: entry.collection):
            for batch in batched(entries, BATCH_RECORDS):
                reply = self._call("remove", collection, fingerprints={it.id: it.fingerprint for it in batch})
                self.report.removed += reply["removed"]
                self.report.warnings += reply["warnings"]
        return True

    def finish(self) -> SyncReport:
        for collection, library in self._libraries.items():
            unread = (it for it in self._entries.values() if it.identity not in self._identities)
            left = [it.id for it in unread if it.collection == collection and it.library != library]
            for batch in batched(left, BATCH_RECORDS):
                self._call("put", collection, records=[], moved=batch)
            self._call("remove", collection, fingerprints={}, finished=True)
        return self.report

    def known_collections(self) -> list[Known]:
        return [Known(*each) for each in self._call("manifest", None)["collections"]]

    def _own(self, collection: str) -> str | None:
        after = ""
        while True:
            page = self._call("manifest", collection, after=after, adopt=self._adopt)
            for name, origin, fingerprint, library in page["entries"]:
                identity = record_identity(collection, name)
                known = {"id": name, "origin": origin, "fingerprint": fingerprint, "library": library}
                self._entries[identity] = Entry(
                    entry_id="", identity=identity, version=1, collection=collection, **known
                )
            if not (after := page["next"]):
                return str(page["library"]) if page["library"] else None

    def _find(self, identities: Sequence[str]) -> list[Entry]:
        return [self._entries.get(each) or Entry(entry_id="", identity=each) for each in identities]

    def _write(self, batch: list[Changed]) -> None:
        for collection, changes in groupby(sorted(batch, key=lambda it: it.collection), lambda it: it.collection):
            for records in self._within_limit(list(changes)):
                reply = self._call("put", collection, records=records)
                self.report.added += reply["added"]
                self.report.updated += reply["updated"]
                self.report.unchanged += reply["unchanged"]
                self.report.skipped += reply["skipped"]
                self.report.warnings += reply["warnings"]

    def _within_limit(self, changes: list[Changed]) -> Iterator[list[Body]]:
        """The records as requests. One that no request has room for is skipped, and keeps its entry."""
        records, room = list[Body](), 0
        for record, _, note in changes:
            sent = {name: getattr(record, name) for name in ("id", "origin", "fingerprint", "modified")}
            sent["note"] = asdict(note)
            size = len(limits.dump_json(sent).encode())
            try:
                limits.check_size("as JSON, its text", size + limits.REQUEST_FRAME_BYTES, limits.REQUEST_BYTES)
            except TooLarge as error:
                self._skip(Skipped(record.place, str(error), unread=record.origin))
                continue
            if size > room:
                if records:
                    yield records
                records, room = [], limits.REQUEST_BYTES - limits.REQUEST_FRAME_BYTES
            records.append(sent)
            room -= size + 1
        if records:
            yield records

    def _call(self, step: str, collection: str | None, **more: object) -> Any:
        source = {name: getattr(self._source, name) for name in ("location", "kind", "machine", "library")}
        return self._server.operate(f"sync/{step}", {**source, "collection": collection, **more})
