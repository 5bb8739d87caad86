"""`search-tool`'s search, straight on the file: whole words anywhere, and parts of words in title, slug and path.

The whole process should take a few times as long as starting Python, so this loads neither numpy nor the entry model.
"""

import json
import re
import sqlite3
import time
from collections.abc import Iterator

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.term_version import has_unchecked
from fleetbrain.retrieval.analysis import FIRST_VERSION, STOP_WORDS, VERSION, phrase, split_token, tokens

_NAME_WEIGHTS = (60, 40, 35)  # title, slug, path
_TEXT_WEIGHT = 15
_EXCERPT = 200
_ANALYSED = re.compile(r"[+#]|\.[\dNn]")


def look_up(database: Database, query: str, limit: int) -> list[dict[str, object]]:
    """Each word scores the weight of every field that holds it, and so does the whole query. BM25 breaks ties."""
    versions = [VERSION] if _is_current(database) else [VERSION, FIRST_VERSION]
    with database.read() as db:
        scores: dict[str, int] = {}
        for score, _, entry_id in sorted(each for version in versions for each in _scored(db, query, version)):
            scores.setdefault(entry_id, -score)
        record = "SELECT body FROM documents WHERE key = 'entries/' || ?"
        best = [(scores[name], db.execute(record, (name,)).fetchone()[0]) for name in list(scores)[:limit]]
    words = _telling([*_words(query), *_words(query, FIRST_VERSION)])  # The text has `Wrocław` as it is typed.
    return [_row(score, body, words) for score, body in best]


def _is_current(database: Database) -> bool:
    with database.read() as db:
        if not has_unchecked(db):
            return True
    from fleetbrain.backends.sqlite.renewal import renew_terms  # It loads the entry model.

    return renew_terms(database)


def _scored(db: sqlite3.Connection, query: str, version: int) -> Iterator[tuple[int, float, str]]:
    """In a form that sorts the best first."""
    every = list(dict.fromkeys(_words(query, version)))
    words = _telling(every)
    needles = [*words, " ".join(every)] if len(every) > 1 else words
    ranks: dict[int, list[float]] = {}
    for word in words:
        terms = f'"{phrase(word, version)}"'
        for row, rank in db.execute("SELECT rowid, rank FROM terms WHERE terms MATCH ?", (terms,)):
            ranks.setdefault(row, []).append(rank)
    cards = "SELECT row, entry_id, title, slug, coalesce(path, '') FROM cards WHERE active_until > ?"
    for row, entry_id, *names in db.execute(cards, (time.time(),)):
        fields = zip(_NAME_WEIGHTS, map(_folded, names), strict=True)
        score = sum(weight for weight, name in fields for needle in needles if needle in name)
        if score := score + _TEXT_WEIGHT * len(ranks.get(row, ())):
            yield -score, sum(ranks.get(row, ())), entry_id


def _words(text: str, version: int = VERSION) -> list[str]:
    return [word.casefold() for token in tokens(text, version) for word in split_token(token, version)]


def _telling(words: list[str]) -> list[str]:
    return [word for word in words if word not in STOP_WORDS] or words


def _folded(name: str) -> str:
    if name.isascii() and not _ANALYSED.search(name):  # This runs for every entry, and is the quicker way.
        return re.sub(r"[\W_]+", " ", name).casefold()
    return " ".join(_words(name))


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
