"""Filters as SQL over the `cards` table."""

import math
import time

from fleetbrain.core.filters import LIBRARY, REVIEW, Filters, library_facets
from fleetbrain.core.limits import dump_json


def where(filters: Filters) -> tuple[str, list[object]]:
    """A condition and its parameters. Users' values are only ever parameters."""
    clauses: list[tuple[str, object]] = [("deleted = ?", False)]
    if not filters.include_inactive:
        clauses.append(("active_until > ?", time.time()))
    clauses += [("row IN (SELECT row FROM facets WHERE facet = ?)", facet) for facet in filters.facets]
    if filters.access:
        readable = "row IN (SELECT row FROM facets WHERE facet IN (SELECT value FROM json_each(?)))"
        if filters.access.read_shared:
            readable = f"({readable} OR row NOT IN (SELECT row FROM facets WHERE facet GLOB '{LIBRARY}*'))"
        clauses.append((readable, dump_json(library_facets(filters.access))))
    if filters.path_prefix:
        clauses.append(("instr(path, ?) = 1", filters.path_prefix))
    if filters.since > -math.inf:
        clauses.append(("created >= ?", filters.since))
    if filters.until < math.inf:
        clauses.append(("created <= ?", filters.until))
    if filters.due_by:
        clauses.append(
            (f"row IN (SELECT row FROM facets WHERE facet BETWEEN '{REVIEW}' AND ?)", REVIEW + filters.due_by)
        )
    condition, parameters = " AND ".join(clause for clause, _ in clauses), [value for _, value in clauses]
    if filters.writer:
        made, values = where(filters.writer.as_author)
        condition += f" AND (version = 1 AND {made} OR cards.entry_id IN (SELECT value FROM json_each(?)))"
        parameters += [*values, dump_json(list(filters.writer.edited))]
    return condition, parameters
