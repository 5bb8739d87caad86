"""`search-tool`'s search, straight on the file: whole words anywhere, and parts of words in title, slug and path.

The whole process should take a few times as long as starting Python, so this loads neither numpy nor the entry model.
"""

import json
import re
import time

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.retrieval.analysis import STOP_WORDS, phrase, split_token, tokens

_NAME_WEIGHTS = (60, 40, 35)  # title, slug, path
_TEXT_WEIGHT = 15
_EXCERPT = 200


def look_up(database: Database, query: str, limit: int) -> list[dict[str, object]]:
    """Each word scores the weight of every field that holds it, and so does the whole query. BM25 breaks ties."""
    every = list(dict.fromkeys(word.casefold() for token in tokens(query) for word in split_token(token)))
    words = [word for word in every if word not in STOP_WORDS] or every
    needles = [*words, " ".join(every)] if len(every) > 1 else words
    with database.read() as db:
        ranks: dict[int, list[float]] = {}
        for word in words:
            for row, rank in db.execute("SELECT rowid, rank FROM terms WHERE terms MATCH ?", (f'"{phrase(word)}"',)):
                ranks.setdefault(row, []).append(rank)
        scored = []
        cards = "SELECT row, entry_id, title, slug, coalesce(path, '') FROM cards WHERE active_until > ?"
        for row, entry_id, *names in db.execute(cards, (time.time(),)):
            fields = zip(_NAME_WEIGHTS, map(_folded, names), strict=True)
            score = sum(weight for weight, name in fields for needle in needles if needle in name)
            if score := score + _TEXT_WEIGHT * len(ranks.get(row, ())):
                scored.append((-score, sum(ranks.get(row, ())), entry_id))
        record = "SELECT body FROM documents WHERE key = 'entries/' || ?"
        best = [
            (-score, db.execute(record, (entry_id,)).fetchone()[0]) for score, _, entry_id in sorted(scored)[:limit]
        ]
    return [_row(score, body, words) for score, body in best]


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name if name.isascii() else " ".join(tokens(name))).casefold()


def _row(score: int, body: str, words: list[str]) -> dict[str, object]:
    entry = json.loads(body)
    content = entry.get("content", "")
    found = re.search("|".join(map(re.escape, words)), content, re.IGNORECASE)
    start = content.rfind(" ", 0, max(found.start() - _EXCERPT // 4, 0)) + 1 if found else 0
    start = max(start, found.start() - _EXCERPT // 2) if found else 0
    return {
        "score": score,
        "collection": entry.get("collection", ""),
        "id": entry.get("id", entry["entry_id"]),
        "title": entry.get("title", ""),
        "slug": entry.get("metadata", {}).get("slug") or "",
        "path": entry.get("path", ""),
        "excerpt": " ".join(content[start : start + _EXCERPT].split()),
        "entry_id": entry["entry_id"],
    }
