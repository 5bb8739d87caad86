"""The searches that list and count. `search` runs a request body on the index."""

from collections.abc import Callable, Iterator

from fleetbrain.backends.aws import schema
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body, Counts, Node

Search = Callable[[Body], Body]

_PAGE = 2_000
_MOST_NAMES = 15_000  # of each of four kinds; a search may make 65,535 buckets


def newest(search: Search, filters: Filters, clauses: list[Body], size: int) -> list[tuple[float, str]]:
    """Their times of creation, and their ids."""
    order = [{"created": "desc"}, {"entry_id": "asc"}]
    found = search({"query": _entries(filters, clauses), "sort": order, "size": size, "_source": False})
    return [(hit["sort"][0], hit["_id"]) for hit in found["hits"]["hits"]]


def unembedded(search: Search, filters: Filters, clauses: list[Body]) -> int:
    query = _entries(filters, [*clauses, {"term": {"chunks": 0}}])
    return int(search({"query": query, "size": 0, "track_total_hits": True})["hits"]["total"]["value"])


def counts(search: Search, filters: Filters, clauses: list[Body]) -> Counts:
    fields = ("category", "collection", "agent_id", "day")
    aggregations: Body = {name: {"terms": {"field": name, "size": _MOST_NAMES}} for name in fields}
    aggregations["chunks"] = {"sum": {"field": "chunks"}}
    found = search({"query": _entries(filters, clauses), "size": 0, "track_total_hits": True, "aggs": aggregations})
    totals = found["aggregations"]
    by_name = [dict(sorted((each["key"], each["doc_count"]) for each in totals[name]["buckets"])) for name in fields]
    return Counts(found["hits"]["total"]["value"], int(totals["chunks"]["value"]), *by_name)


def nodes(search: Search, filters: Filters, clauses: list[Body], limit: int) -> list[Node]:
    names = [name for name in Node._fields if name != "centroid"]
    request = {"query": _entries(filters, clauses), "sort": ["entry_id"], "_source": [*Node._fields, "prose"]}
    found: list[Node] = []
    while len(found) < limit:
        hits = search({**request, "size": min(_PAGE, limit - len(found))})["hits"]["hits"]
        for document in (hit["_source"] for hit in hits):
            fields = {"aliases": [], "links": [], "collection": None, "id": None} | document
            centroid = schema.centroid_of(document) if document["prose"] else None
            found.append(Node(**{name: fields[name] for name in names}, centroid=centroid))
        if len(hits) < _PAGE:
            break
        request["search_after"] = hits[-1]["sort"]
    return found


def versions(search: Search, pending: set[str]) -> dict[str, int]:
    """An entry is whole if its documents all have one version, and are as many as they say."""
    found: dict[str, int] = {}
    for group in _groups(search, ("entry_id", "version", "chunks")):
        entry_id, version, chunks = (group["key"][name] for name in ("entry_id", "version", "chunks"))
        whole = entry_id not in found and group["doc_count"] == chunks + 1 and (chunks or entry_id in pending)
        found[entry_id] = version if whole else -1
    return found


def _groups(search: Search, fields: tuple[str, ...]) -> Iterator[Body]:
    composite = {"size": _PAGE, "sources": [{name: {"terms": {"field": name}}} for name in fields]}
    while True:
        page = search({"size": 0, "aggs": {"groups": {"composite": composite}}})["aggregations"]["groups"]
        yield from page["buckets"]
        if len(page["buckets"]) < _PAGE:
            return
        composite["after"] = page["after_key"]


def _entries(filters: Filters, clauses: list[Body]) -> Body:
    return {"bool": {"filter": [schema.ENTRY, *schema.where(filters), *clauses]}}
