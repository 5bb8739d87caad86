"""The commands of `search-tool` that go through the library: all but `search`."""

from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from fleetbrain import environment
from fleetbrain.admin.stats import stats as count
from fleetbrain.cli.sync import list_problems, summary
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import check_data
from fleetbrain.entries import read
from fleetbrain.services import Services
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from fleetbrain.sync.reading import SyncReport
from fleetbrain.wiring import open_services


def perform(arguments: Namespace) -> tuple[object, str]:
    """The result as a JSON document, and as text."""
    with closing(open_services(str(Path(arguments.index).expanduser().absolute()))) as services:
        if arguments.command == "get":
            return _get(services, arguments.collection, arguments.id)
        if arguments.command == "stats":
            stats = count(services)
            lines = [f"{stats.entries} records", *(f"{size:>7}  {name}" for name, size in stats.collections.items())]
            return {"records": stats.entries, **stats.model_dump()}, "\n".join(lines)
        report = _sync(services, arguments)
    list_problems(report)
    if report.skipped and not (report.added or report.updated or report.unchanged):
        raise Invalid("nothing could be indexed; mend what is listed above")
    return asdict(report), summary(report)


def _get(services: Services, collection: str, name: str) -> tuple[object, str]:
    check_data([collection, name])
    entry = read.find_entry(services, None, collection, name, None)
    record = {**read.whole(entry).model_dump(exclude={"content", "next_offset"}), "body": entry.content}
    return record | {
        "slug": entry.metadata.get("slug") or "",
        "path": entry.path or "",
    }, f"{entry.title}\n\n{entry.content}"


def _sync(services: Services, arguments: Namespace) -> SyncReport:
    if arguments.command == "sync-directus":
        from fleetbrain.sync.directus.mirror import sync_directus

        config = Path(arguments.config)
        return sync_directus(
            services, environment.caller(), config, prune=arguments.prune, adopt=arguments.adopt, embed=False
        )
    # That tool's index is what its source holds, so records that a file no longer has go too.
    is_records = arguments.command == "index-jsonl"
    options = IndexOptions(prune=arguments.prune, adopt=arguments.adopt, mirror_records=is_records)
    source = LocalSource(arguments.records if is_records else arguments.root, options)
    return index_sources(services, environment.caller(), [source], embed=False)
