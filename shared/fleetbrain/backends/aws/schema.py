"""What OpenSearch holds: one document for each entry's keywords, and one for each chunk's vector.

Both kinds carry the fields that filters need. Neither holds the text: hits are read from the Store.
"""

import base64
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from fleetbrain.backends.aws import term_counts
from fleetbrain.backends.aws.opensearch import BULK_BYTES, Action
from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import LIBRARY, REVIEW, Filters, library_facets
from fleetbrain.core.limits import dump_json
from fleetbrain.core.ports import Body, Chunk, Floats
from fleetbrain.core.times import to_epoch
from fleetbrain.indexing.fields import IndexedFields
from fleetbrain.retrieval.analysis import BREAK
from fleetbrain.retrieval.vectors import centroid, pack, unpack

ENTRY = {"term": {"kind": "entry"}}

_FOR_EVER = 1e15  # JSON has no infinity.
_PATH_CHARS = 240  # Lucene refuses a prefix of over 1,000 bytes. The record judges longer ones.
_KEYWORDS = ("kind", "entry_id", "facets", "path", "category", "collection", "agent_id", "day")


def definition(dimensions: int, compression: str) -> Body:
    fields: Body = {name: {"type": "keyword"} for name in _KEYWORDS}
    fields |= {name: {"type": "long"} for name in ("version", "chunks", "length")}
    fields |= {name: {"type": "double"} for name in ("created", "active_until")}
    fields["terms"] = {"type": "text", "analyzer": "whitespace"}
    # Between unit vectors, l2 orders as the cosine does, and every engine and version has it.
    fields["vector"] = {
        "type": "knn_vector",
        "dimension": dimensions,
        "space_type": "l2",
        "compression_level": compression,
    }
    mappings = {"dynamic": False, "_source": {"excludes": ["terms"]}, "properties": fields}
    return {"settings": {"index.knn": True}, "mappings": mappings}


def cosine_of(hit: Body, vector: Floats) -> float:
    """Thresholds need the true value, and a compressed index only estimates it. So each chunk carries its vector."""
    if exact := hit["_source"].get("exact"):
        return float(unpack(base64.b64decode(exact))[0] @ vector)
    # Release 1.0.0 did not compress. A k-NN score is 1 / (1 + the squared distance).
    return float(1 - (1 / hit["_score"] - 1) / 2)


def centroid_of(document: Body) -> Floats | None:
    return unpack(base64.b64decode(document["centroid"]))[0] if "centroid" in document else None


def where(filters: Filters) -> list[Body]:
    """Clauses that all must match. Users' values are only ever values."""
    clauses: list[Body] = [{"term": {"facets": facet}} for facet in filters.facets]
    if not filters.include_inactive:
        clauses.append({"range": {"active_until": {"gt": time.time()}}})
    if filters.access:
        readable: list[Body] = [{"terms": {"facets": library_facets(filters.access)}}]
        if filters.access.read_shared:
            readable.append({"bool": {"must_not": {"prefix": {"facets": LIBRARY}}}})
        clauses.append({"bool": {"should": readable, "minimum_should_match": 1}})
    if filters.writer:
        made = {"bool": {"filter": [{"term": {"version": 1}}, *where(filters.writer.as_author)]}}
        edited = {"terms": {"entry_id": list(filters.writer.edited)}}
        clauses.append({"bool": {"should": [made, edited], "minimum_should_match": 1}})
    if filters.due_by:
        clauses.append({"range": {"facets": {"gte": REVIEW, "lte": REVIEW + filters.due_by}}})
    if filters.path_prefix:
        clauses.append({"prefix": {"path": filters.path_prefix[:_PATH_CHARS]}})
    if period := {end: at for end, at in (("gte", filters.since), ("lte", filters.until)) if math.isfinite(at)}:
        clauses.append({"range": {"created": period}})
    return clauses


def actions(entry: Entry, chunks: Sequence[Chunk], most_chunks: int) -> Iterator[Action]:
    """What leaves just this of the entry, if it has never had more than `most_chunks`."""
    entry_id = entry.entry_id
    if entry.deleted:
        yield Action(entry_id)
    else:
        fields = IndexedFields.of(entry)
        shared = {
            "entry_id": entry_id,
            "version": entry.version,
            "chunks": len(chunks),
            "facets": sorted(fields.facets),
            "path": (entry.path or "")[:_PATH_CHARS],
            "created": to_epoch(entry.created_at),
            "active_until": max(-_FOR_EVER, min(entry.active_until, _FOR_EVER)),
        }
        for at, chunk in enumerate(chunks):
            vector = chunk.vector.astype(float).round(6).tolist()
            own = {"span": chunk[:2], "vector": vector, "exact": base64.b64encode(pack(chunk.vector)).decode()}
            yield Action(f"{entry_id}.{at}", {**shared, "kind": "chunk", **own})
        yield Action(entry_id, _entry_document(entry, fields, chunks, shared))
    yield from (Action(f"{entry_id}.{at}") for at in range(len(chunks), most_chunks))


def _entry_document(entry: Entry, fields: IndexedFields, chunks: Sequence[Chunk], shared: Body) -> Body:
    document = {
        **shared,
        "kind": "entry",
        "length": len(fields.terms),
        "tally": term_counts.encode(fields.terms),
        "day": time.strftime("%Y-%m-%d", time.gmtime(shared["created"])),
        "prose": fields.prose,
        **{name: getattr(entry, name) for name in ("category", "collection", "agent_id")},
        **{name: getattr(entry, name) for name in ("title", "id", "aliases", "links")},
    }
    if chunks:
        document["centroid"] = base64.b64encode(pack(centroid(np.array([each.vector for each in chunks])))).decode()
    return {**document, "terms": _fitted(fields.terms, BULK_BYTES - len(dump_json(document).encode()) - 1024)}


def _fitted(terms: list[str], room: int) -> str:
    """Terms can outgrow their text. Then the later ones are each kept once: still found, though not as phrases."""
    text, ordered = " ".join(terms), len(terms)
    while len(text.encode()) > room and ordered:
        ordered = ordered * 3 // 4 if ordered > 1_000 else 0
        text = " ".join([*terms[:ordered], BREAK, *sorted(set(terms[ordered:]).difference(terms[:ordered]))])
    return text.encode()[:room].decode(errors="ignore")
