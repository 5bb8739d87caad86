"""From an entry to what an index holds of it, and when that happens."""
