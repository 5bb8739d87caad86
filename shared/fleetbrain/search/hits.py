"""Turns entries into hits, and keeps replies within their size."""

from collections.abc import Mapping, Sequence

from fleetbrain.core import limits
from fleetbrain.core.entry import Entry
from fleetbrain.core.reply_size import fitting, room_beside, wire_size
from fleetbrain.results import Hit
from fleetbrain.retrieval.analysis import phrase
from fleetbrain.retrieval.excerpts import WIDTH, Excerpt

CHARS_PER_TOKEN = 4


def hit(
    entry: Entry, score: float, passage: Excerpt, weights: Mapping[str, float] | None = None, *, full: bool = False
) -> Hit:
    return Hit(
        entry_id=entry.entry_id,
        title=entry.title,
        content=entry.content if full else passage.text,
        category=entry.category,
        tags=list(entry.tags),
        source_ship=entry.source_ship,
        created_at=entry.created_at,
        score=score,
        heading=passage.heading,
        offset=None if full else passage.offset or None,
        updated_at=entry.updated_at,
        collection=entry.collection,
        id=entry.id,
        question=_best_question(entry, weights or {}),
        library=entry.library,
        source_url=entry.source_url,
        expires_at=entry.expires_at,
        review_after=entry.review_after,
    )


def _best_question(entry: Entry, weights: Mapping[str, float]) -> str | None:
    """The stored question that holds most of the query, and the least else; among equals, the latest."""

    def fit(question: str) -> tuple[float, int]:
        terms = set(phrase(question).split())
        return sum(weights.get(term, 0) for term in terms), -len(terms) if weights else 0

    return max(reversed(entry.questions), key=fit)[:WIDTH] if entry.questions else None


def within_reply_limit(hits: Sequence[Hit]) -> list[Hit]:
    """Every hit, with whole texts while there is room and at least their starts after that."""
    room = room_beside("".join(_cut(each, each.content[:WIDTH]).model_dump_json() for each in hits))
    kept = []
    for each in hits:
        rest = fitting(each.content[WIDTH:], room)
        room -= wire_size(limits.dump_json(rest))
        kept.append(_cut(each, each.content[:WIDTH] + rest))
    return kept


def within_tokens(hits: Sequence[Hit], max_tokens: int) -> list[Hit]:
    """The hits that fit. The first is cut rather than dropped: an empty list would mean that nothing matched."""
    room, kept = max_tokens * CHARS_PER_TOKEN, list[Hit]()
    for each in hits:
        if (size := len(each.model_dump_json()) + 1) > room:
            share = len(each.content) * (room - len(_cut(each, "").model_dump_json())) // size
            if not kept or share >= WIDTH:
                kept.append(_cut(each, each.content[: max(share, 40)]))
            break
        kept.append(each)
        room -= size
    return kept


def _cut(whole: Hit, text: str) -> Hit:
    if len(text) == len(whole.content):
        return whole
    return whole.model_copy(update={"content": text, "next_offset": (whole.offset or 0) + len(text)})
