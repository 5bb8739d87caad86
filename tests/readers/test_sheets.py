"""Every value of a CSV file is stored under its own column's name, or the doubt is reported."""

import pytest

from fleetbrain.readers.decoding import decode_text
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


def test_excels_hint_is_no_header():
    assert read("sep=;\nItem\nBolt") == (["item: Bolt"], [])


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
        ("Field,Type\ntitle,text\nage,number", "line 2 is taken for the header, but line 1 looks like one too"),
    ],
)
def test_a_row_does_not_become_the_header_in_silence(text, reason):
    assert read(text)[1][0].startswith(reason)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Item,Price\nA,£5\n", "cp1252"),
        ("Item,Size\nA,1¼\nB,¾\n", "cp1252"),
        ("Item,Area\nA,5 m²\n", "cp1252"),
        ("Łódź była młodym miastem, a cena wynosiła 5 zł za każdą książkę.", "cp1250"),
        ("Öğrenciler için ayrılmış odanın büyüklüğü 20 m² olarak değiştirildi.", "cp1254"),
    ],
)
def test_signs_beside_numbers_survive_a_windows_encoding(text, encoding):
    assert decode_text(text.encode(encoding)) == text
