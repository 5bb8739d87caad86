"""The embedded home: the record and its index in one SQLite file."""
