"""One command for each table of docs/benchmarks.md: `python -m benchmarks.NAME --help`."""
