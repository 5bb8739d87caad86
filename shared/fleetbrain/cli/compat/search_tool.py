"""`search-tool`, for scripts written against the tool of that name. It never loads a model.

It uses argparse and imports little, because its users time the whole process.
"""

import argparse
import json
import sys

from fleetbrain.backends.sqlite.database import Database
from fleetbrain.backends.sqlite.search_tool_query import look_up
from fleetbrain.cli.terminal import notify, run, visible
from fleetbrain.core.errors import Invalid

_COMMANDS = {
    "index-jsonl": ("records", "index"),
    "index-files": ("root", "index"),
    "sync-directus": ("config", "index"),
    "search": ("index", "query"),
    "get": ("index", "collection", "id"),
    "stats": ("index",),
}
_LONGEST_QUERY = 2_000


def main() -> None:
    run(lambda: perform_command(sys.argv[1:]))


def perform_command(words: list[str]) -> None:
    arguments = _parse(words)
    if arguments.command == "search":
        document, text = _search(arguments.index, arguments.query, arguments.limit)
    else:
        from fleetbrain.cli.compat.search_tool_records import perform

        document, text = perform(arguments)
    print(json.dumps(document) if arguments.json else visible(text))


def _search(index: str, query: str, limit: int) -> tuple[object, str]:
    if limit < 1:
        raise Invalid(f"--limit is {limit}; give 1 or more")
    if not 0 < len(query.strip()) <= _LONGEST_QUERY:
        raise Invalid(f"the query has {len(query.strip())} characters; give 1 to {_LONGEST_QUERY:,}")
    database = Database(index)
    try:
        rows = look_up(database, query, limit)
    finally:
        database.close()
    lines = (
        f"{row['score']:>4}  {row['collection']}/{row['id']}  {row['title']}\n      {row['excerpt']}" for row in rows
    )
    return {"query": query, "results": rows}, "\n".join(lines) or "No results."


def _parse(words: list[str]) -> argparse.Namespace:
    def formatter(prog: str) -> argparse.HelpFormatter:
        return argparse.HelpFormatter(prog, width=100)  # Asking for the terminal's width imports shutil.

    def refuse(message: str) -> None:
        notify(f"error: {message}; see `search-tool --help`")
        sys.exit(2)

    parser = argparse.ArgumentParser(
        "search-tool", description="Keyword search on a fleetbrain file.", formatter_class=formatter
    )
    commands = parser.add_subparsers(dest="command", required=True, prog="search-tool")
    for name, positional in _COMMANDS.items():
        command = commands.add_parser(name, help=" ".join(positional).upper(), formatter_class=formatter)
        for argument in positional:
            command.add_argument(argument)
        command.add_argument("--json", "-j", action="store_true", help="print one JSON document")
        if name == "search":
            command.add_argument("--limit", "-n", type=int, default=10, help="at most this many (default: 10)")
        elif positional[0] != "index":
            command.add_argument("--prune", action="store_true", help="allow emptying a collection")
            command.add_argument(
                "--adopt", action="store_true", help="take collections over from a source that has moved"
            )
    for each in (parser, *commands.choices.values()):
        each.error = refuse  # type: ignore[method-assign, assignment]
    return parser.parse_args(words)
