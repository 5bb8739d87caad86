"""The programs that agents run in: their hooks, and their settings."""
