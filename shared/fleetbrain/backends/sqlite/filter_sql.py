"""Filters as SQL over the `cards` table."""

import math
import time

from fleetbrain.core.filters import Filters


def where(filters: Filters) -> tuple[str, list[object]]:
    """A condition and its parameters. Users' values are only ever parameters."""
    clauses: list[tuple[str, object]] = [("deleted = ?", False)]
    if not filters.include_inactive:
        clauses.append(("active_until > ?", time.time()))
    clauses += [("row IN (SELECT row FROM facets WHERE facet = ?)", facet) for facet in filters.facets]
    if filters.path_prefix:
        clauses.append(("instr(path, ?) = 1", filters.path_prefix))
    if filters.since > -math.inf:
        clauses.append(("created >= ?", filters.since))
    if filters.until < math.inf:
        clauses.append(("created <= ?", filters.until))
    return " AND ".join(clause for clause, _ in clauses), [value for _, value in clauses]
