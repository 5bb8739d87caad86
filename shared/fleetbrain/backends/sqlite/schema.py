"""The file's tables, as numbered steps. A file's `user_version` says how many it has had."""

APPLICATION_ID = 0x464C4252  # "FLBR"

INDEX_TABLES = (
    "CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    # One row for each entry, deleted ones too. Every change makes a new row with a higher number, which is how a
    # running process finds out what others wrote.
    """CREATE TABLE IF NOT EXISTS cards (
        row INTEGER PRIMARY KEY AUTOINCREMENT, entry_id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL,
        deleted INTEGER NOT NULL, active_until REAL NOT NULL, length INTEGER NOT NULL DEFAULT 0, created REAL,
        embedded TEXT, category TEXT, collection TEXT, agent_id TEXT, prose INTEGER,
        id TEXT, path TEXT, title TEXT, slug TEXT, aliases TEXT, links TEXT)""",
    "CREATE INDEX IF NOT EXISTS cards_by_age ON cards (created DESC, entry_id)",
    "CREATE TABLE IF NOT EXISTS facets (facet TEXT, row INTEGER, PRIMARY KEY (facet, row)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS facets_by_row ON facets (row)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(text, tokenize = "ascii tokenchars '_'")""",
    "CREATE VIRTUAL TABLE IF NOT EXISTS occurrences USING fts5vocab(terms, instance)",
    # All chunks of an entry in one row. It counts while `embedded` is the card's; after that it is kept for reuse.
    """CREATE TABLE IF NOT EXISTS vectors (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, entry_id TEXT NOT NULL, generation INTEGER NOT NULL,
        embedded TEXT NOT NULL, chunks INTEGER NOT NULL, spans BLOB NOT NULL, digests TEXT NOT NULL,
        matrix BLOB NOT NULL, UNIQUE (entry_id, generation))""",
    "CREATE TABLE IF NOT EXISTS pending (entry_id TEXT PRIMARY KEY) WITHOUT ROWID",
    "INSERT OR IGNORE INTO meta VALUES ('generation', 1)",
)

# Append only. A released step never changes: files in the wild have had it.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE documents (key TEXT NOT NULL UNIQUE, tag TEXT NOT NULL, body TEXT NOT NULL)",
        *INDEX_TABLES,
    ),
)
