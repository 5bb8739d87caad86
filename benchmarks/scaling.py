"""Below the limits, ten times the input should cost about ten times the work, however awkward the input is.

python -m benchmarks.scaling
"""

import json
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from fleetbrain import environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.indexing.chunking import passages
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services
from fleetbrain.sync.local import IndexOptions, LocalSource, index_sources
from tests.helpers import OPERATOR, agent, write_files
from tests.readers.documents import paragraph, pdf, table, word_xml

LARGE = 1_900_000
CELL = {"cell_type": "code", "source": ["walrus = sleep(on=ice)"]}


def repeated(unit: str, name: str = "a.md") -> tuple[str, Callable[[int], str]]:
    return name, lambda size: unit * max(1, size // len(unit.encode()))


def nested(tag: str) -> tuple[str, Callable[[int], str]]:
    """Nests of 95,000 bytes, which divides both sizes: with a remainder, one would be over ten times the other."""
    return repeated((f"<{tag}>walrus " * 4_000 + f"</{tag}>" * 4_000).ljust(LARGE // 20), "a.html")


def each(count: int, form: str) -> str:
    return "".join(map(form.format, range(count)))


SHAPES = {
    "paragraphs": repeated("A walrus sleeps on the ice, and wakes to eat.\n\n"),
    "one endless line": repeated("a walrus sleeps on the ice "),
    "one endless word": repeated("walrus"),
    "one endless identifier": repeated("a.b-c_"),
    "unspaced script": repeated("数据库备份每天凌晨执行"),
    "headings": repeated("## Walrus\n"),
    "one paragraph of many lines": repeated("a walrus\n"),
    "links and tags": repeated("[[walrus]] [a](b.md) #tag "),
    "unclosed brackets": repeated("[[walrus [a]("),
    "backticks": repeated("` `` [walrus "),
    "nested quotes": repeated("> > > > - walrus\n"),
    "reference definitions": repeated("[walrus]: <\n"),
    "near-secrets": repeated("sk-a eyJa://a:a -----BEGIN "),
    "brackets that never close": repeated("[[a][walrus]"),
    "a data URI": ("a.md", lambda size: f"Logo: ![](data:image/png;base64,{'a1B2' * (size // 4)})"),
    "base64": ("a.txt", lambda size: f"{'a1B2' * 16}\n" * (size // 65)),
    "nested HTML": nested("span"),
    "nested HTML blocks": nested("div"),
    "unclosed HTML fonts": ("a.html", lambda size: each(size // 35, "<p><font color=#{:06x}>line</p>")),
    "HTML table": ("a.html", lambda size: "<table>" + each(size // 40, "<tr><td>walrus<td><td>10<sup>{}</sup>")),
    "Word paragraphs": ("a.docx", lambda size: word_xml(paragraph("A walrus sleeps ", "on the ice.") * (size // 30))),
    "Word table": ("a.docx", lambda size: word_xml(table(*[["A walrus sleeps", "", "on the ice."]] * (size // 40)))),
    "PDF pages": (
        "a.pdf",
        lambda size: pdf(*["A walrus sleeps for 10 hours on the ice.\n" * 40] * (size // 1_700 + 1)),
    ),
    "notebook": ("a.ipynb", lambda size: json.dumps({"cells": [CELL] * (size // 70)})),
    "canvas": (
        "a.canvas",
        lambda size: json.dumps({"nodes": [{"id": at, "text": "walrus"} for at in range(size // 35)]}),
    ),
    "CSV rows": ("a.csv", lambda size: "question,answer\n" + each(size // 500, "Walrus {}?," + "walrus " * 70 + "\n")),
    "one JSONL record": ("a.jsonl", lambda size: json.dumps({"id": 1, "body": "walrus " * (size // 7)})),
    "JSON array": (
        "a.jsonl",
        lambda size: json.dumps([{"id": at, "body": "walrus " * 70} for at in range(size // 500)]),
    ),
}


def cost(folder: Path, name: str, content: str | bytes) -> float:
    """CPU seconds to read, store, mask, chunk and search the text: all but the model, whose input is bounded."""
    write_files(folder, {name: content})
    source = LocalSource(folder / name, IndexOptions(rows=name.endswith(".csv")))
    model = load_embedder(DEFAULT_MODEL, environment.model_cache())
    model.token_starts("Loaded before the clock starts.")
    with closing(Services(SqliteBackend(str(folder / "brain.db")), lambda _: model)) as services:
        started = time.process_time()
        report = index_sources(services, OPERATOR, [source], embed=False)
        if report.skipped:
            print(f"  refused: {report.skipped[0]['reason']}")
        for entry in services.ledger:
            mask_secrets(entry.content)
            passages(entry, services.indexer.embedder())
        agent(services, "reader").search_brain("walrus 备份", mode="keyword", threshold=0)
        return time.process_time() - started


def main() -> None:
    print(f"{'input':30} {LARGE // 10:>9,} {LARGE:>10,} bytes  ratio")
    for shape, (name, make) in SHAPES.items():
        seconds = []
        for size in (1_000, LARGE // 10, LARGE):  # The first run loads the readers.
            with tempfile.TemporaryDirectory() as folder:
                seconds.append(cost(Path(folder), name, make(size)))
        print(f"{shape:30} {seconds[1]:8.2f}s {seconds[2]:9.2f}s {seconds[2] / seconds[1]:12.1f}", flush=True)


if __name__ == "__main__":
    main()
