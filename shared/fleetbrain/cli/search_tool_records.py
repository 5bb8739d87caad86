"""The commands of `search-tool` that go through the library: all but `search`."""

from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from fleetbrain import environment
from fleetbrain.cli.syncing import list_problems, summary
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import check_data
from fleetbrain.service import reading
from fleetbrain.service.home import Home
from fleetbrain.service.indexing import IndexOptions, LocalSource, index_sources
from fleetbrain.service.syncing import SyncReport
from fleetbrain.targets import open_home


def perform(arguments: Namespace) -> tuple[object, str]:
    """The result as a JSON document, and as text."""
    with closing(open_home(str(Path(arguments.index).expanduser().absolute()))) as home:
        if arguments.command == "get":
            return _get(home, arguments.collection, arguments.id)
        if arguments.command == "stats":
            stats = reading.stats(home)
            lines = [f"{stats.entries} records", *(f"{count:>7}  {name}" for name, count in stats.collections.items())]
            return {"records": stats.entries, **stats.model_dump()}, "\n".join(lines)
        report = _sync(home, arguments)
    list_problems(report)
    if report.skipped and not (report.added or report.updated or report.unchanged):
        raise Invalid("nothing could be indexed; mend what is listed above")
    return asdict(report), summary(report)


def _get(home: Home, collection: str, name: str) -> tuple[object, str]:
    check_data([collection, name])
    entry = reading.find_entry(home, None, collection, name, None)
    record = {**reading.whole(entry).model_dump(exclude={"content", "next_offset"}), "body": entry.content}
    return record | {
        "slug": entry.metadata.get("slug") or "",
        "path": entry.path or "",
    }, f"{entry.title}\n\n{entry.content}"


def _sync(home: Home, arguments: Namespace) -> SyncReport:
    if arguments.command == "sync-directus":
        from fleetbrain.service.directus import sync_directus

        config = Path(arguments.config)
        return sync_directus(
            home, environment.caller(), config, prune=arguments.prune, adopt=arguments.adopt, embed=False
        )
    # That tool's index is what its source holds, so records that a file no longer has go too.
    is_records = arguments.command == "index-jsonl"
    options = IndexOptions(prune=arguments.prune, adopt=arguments.adopt, mirror_records=is_records)
    source = LocalSource(arguments.records if is_records else arguments.root, options)
    return index_sources(home, environment.caller(), [source], embed=False)
