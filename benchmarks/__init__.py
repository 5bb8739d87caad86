"""One command for each table of docs/benchmarks.md: `python -m benchmarks.NAME --help`."""

import os

os.environ.setdefault("LANCEDB_LOG", "error")  # It would log two warnings for each search, on its own clock.
