"""Writing and reading single entries: ingest, edit, correct, delete and undo."""
