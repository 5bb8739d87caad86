"""Every value of a CSV file is stored under its own column's name, or the doubt is reported."""

import io

import pytest

from fleetbrain.readers.files import File, file_records, read_note
from fleetbrain.readers.records import Record, Skipped
from fleetbrain.readers.rows import row_records


def read(text):
    found = list(row_records(text, "a.csv"))
    texts = [each.read().content for each in found if isinstance(each, Record)]
    return texts, [each.reason for each in found if isinstance(each, Skipped)]


@pytest.mark.parametrize(
    "text",
    [
        "Stock, in March\nItem,Qty\nBolt,007\nNut,5",
        "Item:,Qty:\nBolt,007\n\nNut,5",
        "| Item | Qty |\n|---|--:|\n| Bolt | 007 |\n| Nut | 5 |",
    ],
)
def test_what_stands_around_the_header_changes_nothing(text):
    assert read(text) == (["item: Bolt\nqty: 007", "item: Nut\nqty: 5"], [])


def test_a_caption_that_is_narrower_than_the_table_is_passed_over():
    assert read("Exported,today,\nItem,Qty,Bin\nBolt,007,A") == (["item: Bolt\nqty: 007\nbin: A"], [])


def test_excels_hint_is_no_header():
    assert read("sep=;\nItem\nBolt") == (["item: Bolt"], [])


@pytest.mark.parametrize("value", ["The limit is 1,000 rows", "It opens early, and closes late", "Knock; then wait"])
@pytest.mark.parametrize("place", range(4))
def test_a_list_of_one_column_keeps_the_commas_in_its_values(value, place):
    values = ["Parking is free", "Lunch is at noon", "Tea costs 2"]
    values.insert(place, value)
    assert read("\n".join(["Fact", *values])) == ([f"fact: {each}" for each in values], [])


def test_the_text_has_every_value_and_units_keep_their_case():
    assert read("ID,Category,Peak (MW),Idle mW\n007,Pumps,2,3") == (
        ["id: 007\ncategory: Pumps\npeak (MW): 2\nidle mW: 3"],
        [],
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Item,Qty\nBolt,1,000\nNut,2,500", "line 2: it has 3 cells, and the header on line 1 names 2"),
        ("Bolt,1\nNut,2", "line 1 is taken for the header, but it holds numbers"),
        ("Item,Q1\nBolt,1\n\nItem,Q2\nBolt,2", "line 1 is taken for the header, but line 4 looks like one too"),
        ("Name,City,\nAda,Rome,x\nBo,Oslo,y", "line 2 is taken for the header, but line 1 looks like one too"),
        ("Item,Price,,\n,Net,Gross,Tax\nBolt,1,2,3", "line 2 is taken for the header, but line 1 looks like one too"),
        (",2024,2025,\nItem,A,B,C\nBolt,1,2,3", "line 2 is taken for the header, but line 1 looks like one too"),
        ("Item,Mass,Length\n,kg,mm\nBolt,1,2", "line 1 is taken for the header, but line 2 looks like one too"),
        ("Exported,today\nItem,Qty\nBolt,1", "line 1 is taken for the header, but line 2 looks like one too"),
        ("Our office\n\nFact\nFree", "line 1 is taken for the header, but it looks like a title"),
        ("# Exported today\nFact\nFree", "line 1 is taken for the header, but it looks like a title"),
        ("Fact\nIn, out\nFree\nUp, down", "line 2 is taken for the header, but the file may be a list"),
        ("Fact\nFree\nOpen\nIn, out\nUp, down", "line 4 is taken for the header, but the file may be a list"),
        ("Field,Type\ntitle,text\nage,number", "line 2 is taken for the header, but line 1 looks like one too"),
    ],
)
def test_a_row_does_not_become_the_header_in_silence(text, reason):
    assert read(text)[1][0].startswith(reason)


@pytest.mark.parametrize(
    ("text", "encoding", "is_unclear"),
    [
        ("Item,Price\nA,£5\n", "cp1252", True),
        ("Item,Size\nA,1¼\nB,¾\n", "cp1252", True),
        ("Item,Price\nA,£5\n", "utf-8", False),
        ("Item,Price\nA,£5\n", "utf-16", False),
        ("Item,Note\nTea,It costs £5 a cup and the pipe is 1¼ inches wide\n", "cp1252", False),
        ("Miasto,Opis\nŁódź,Była młodym miastem a cena wynosiła 5 zł za każdą książkę\n", "cp1250", False),
    ],
)
def test_an_encoding_is_read_rightly_or_named_as_unclear(text, encoding, is_unclear):
    data = text.encode(encoding)
    rows = file_records(File("a.csv", len(data), None, lambda: io.BytesIO(data), 0), as_rows=True)
    note = read_note("a.csv", data)
    assert [each.reason for each in rows if isinstance(each, Skipped)] == list(note.warnings)
    assert "encoding is unclear" in note.warnings[0] if is_unclear else (note.content, note.warnings) == (text, ())


@pytest.mark.parametrize(("encoding", "is_unclear"), [("cp1252", True), ("utf-8", False), ("utf-16", False)])
def test_an_unclear_encoding_of_jsonl_is_named_too(encoding, is_unclear):
    data = '{"id":1,"body":"1¼"}\n{"id":2,"body":"¾"}'.encode(encoding)
    found = list(file_records(File("a.jsonl", len(data), None, lambda: io.BytesIO(data), 0)))
    assert [each.id for each in found[:2]] == ["1", "2"]
    assert ["encoding is unclear" in each.reason for each in found[2:]] == [True] * is_unclear
