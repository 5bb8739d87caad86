"""Seeded, valid documents of every kind: each word and number comes out once, in order, and in its own column."""

import csv
import html
import io
import json
import random
import re

import pytest

from fleetbrain.readers.files import read_note
from fleetbrain.readers.rows import row_records
from tests.readers.documents import paragraph, pdf, run, table, word_xml

WORDS = ["walrus", "Straße", "naïve", "R&D", "a<b", "it's", "x_y", "C#", "50%", "(net)", "e-mail", "€"]
SEEDS = pytest.mark.parametrize("seed", range(20))


def token(dice):
    return dice.choice([dice.choice(WORDS), str(dice.randrange(10**6)), f"{dice.uniform(-99, 99):.2f}", "1,200"])


def phrase(dice):
    return " ".join(token(dice) for _ in range(dice.randint(1, 6)))


def grid(dice):
    width = dice.randint(2, 5)
    return [
        [phrase(dice), *(dice.choice(["", phrase(dice)]) for _ in range(width - 1))] for _ in range(dice.randint(1, 5))
    ]


def in_pieces(dice, text):
    """Editors cut text into runs anywhere, even inside a number."""
    cuts = sorted(dice.choices(range(len(text) + 1), k=3))
    return [html.escape(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def document(dice):
    """Its blocks as Markdown, as HTML and as Word's XML."""
    for _ in range(dice.randint(1, 12)):
        text, power, rows = phrase(dice), dice.randrange(100), grid(dice)
        pieces = in_pieces(dice, text)
        page = "".join(
            dice.choice(["{}", "<b>{}</b>", "<a href=x>{}</a>", "<span>{}</span>"]).format(it) for it in pieces
        )
        runs = [run(piece, dice.choice(["", "<w:b/>"])) for piece in pieces]
        lines = [f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]]
        cells = [[html.escape(cell) for cell in row] for row in rows]
        raised = run(power, '<w:vertAlign w:val="superscript"/>')
        yield dice.choice(
            [
                (text, f"<p>{page}", paragraph(*runs)),
                (f"## {text}", f"<h2>{page}</h2>", paragraph(*runs, properties='<w:pStyle w:val="Heading2"/>')),
                (f"{text} 10^{power}", f"<div>{page} 10<sup>{power}</sup></div>", paragraph(*runs, " 10", raised)),
                (f"~~{text}~~", f"<p><s>{page}</s></p>", paragraph(*(run(it, "<w:strike/>") for it in pieces))),
                (
                    "\n".join(lines),
                    f"<table>{''.join('<tr><td>' + '<td>'.join(row) for row in cells)}</table>",
                    table(*cells),
                ),
            ]
        )


@SEEDS
def test_a_document_reads_the_same_in_every_format(seed):
    blocks, page, body = zip(*document(random.Random(seed)), strict=True)
    files = {
        "a.md": "\n\n".join(blocks).encode(),
        "a.html": f"<!doctype html>{''.join(page)}".encode(),
        "a.docx": word_xml("".join(body)),
        "a.ipynb": json.dumps(
            {"cells": [{"cell_type": "markdown", "source": it.splitlines(True)} for it in blocks]}
        ).encode(),
        "a.canvas": json.dumps(
            {"nodes": [{"id": at, "y": at, "text": it} for at, it in enumerate(blocks)][::-1]}
        ).encode(),
    }
    assert {name: read_note(name, data).content for name, data in files.items()} == dict.fromkeys(
        files, "\n\n".join(blocks)
    )


@SEEDS
def test_a_pdf_keeps_every_word_on_its_page(seed):
    dice = random.Random(seed)
    pages = ["\n".join(phrase(dice) for _ in range(dice.randint(1, 30))) for _ in range(dice.randint(1, 4))]
    assert re.split(r"\s*## Page \d\n\n", read_note("a.pdf", pdf(*pages)).content)[1:] == pages


@SEEDS
def test_a_csv_file_keeps_every_value_in_its_column(seed):
    dice = random.Random(seed)
    rows = [[cell and cell + dice.choice(["", '; "so"', "\n|\tmore"]) for cell in row] for row in grid(dice) * 3]
    names = ["item", "size", "price", "note", "shelf"][: len(rows[0])]
    style = {"delimiter": dice.choice(",;\t|"), "quoting": dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    csv.writer(text := io.StringIO(), lineterminator="\n", **style).writerows([["Stock"], [], names, *rows])
    read = [record.read().metadata for record in row_records(text.getvalue(), "a.csv")]
    assert [[row.get(name, "") for name in names] for row in read] == rows
