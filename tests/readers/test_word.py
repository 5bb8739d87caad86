"""What a Word document shows is what is stored."""

import docx
import pytest

from fleetbrain import Invalid, TooLarge
from fleetbrain.readers.files import read_note
from tests.readers.documents import cell, paragraph, run, saved, table, word_xml

RAISED = '<w:vertAlign w:val="superscript"/>'


def text_of(body, **parts):
    return read_note("a.docx", word_xml(body, **parts)).content


def math(tag, **parts):
    inside = (
        f"<m:{name}>{it if '<' in it else f'<m:r><m:t>{it}</m:t></m:r>'}</m:{name}>" for name, it in parts.items()
    )
    return f"<m:{tag}>{''.join(inside)}</m:{tag}>"


def equation(inside):
    return f"<m:oMath>{inside}</m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", run("1", RAISED), run("2", RAISED), " cells"], "10^12 cells"),
        (["10", run("6", '<w:rStyle w:val="Power"/>')], "10^6"),
        (["CO", run("2", '<w:vertAlign w:val="subscript"/>')], "CO2"),
        (["Give ", equation(math("f", num="1", den="2")), " tablet"], "Give 1/2 tablet"),
        (["2", equation(math("f", num="1", den="2"))], "2 1/2"),
        ([equation("<m:r><m:t>3</m:t></m:r>" + math("f", num="a+1", den="2b"))], "3 (a+1)/(2b)"),
        ([equation(math("sSup", e=math("d", e="1+r"), sup="12"))], "(1+r)^12"),
        ([equation(math("sSup", e="3×10", sup="6"))], "3×10^6"),
        ([equation(math("sSup", e=math("f", num="1", den="2"), sup="2n"))], "(1/2)^(2n)"),
        (["10", run("6", '<w:position w:val="8"/>'), run(" or 1", '<w:position w:val="8"/>')], "10^6 or 1"),
        ([equation(math("rad", deg="3", e="27"))], "27^(1/3)"),
        ([equation(math("nary", sub="0", sup="1", e="x"))], "∫_0^1 x"),
        (["5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"], "5 μg"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        (["Figure ", f'<w:fldSimple w:instr="SEQ Figure">{run("42")}</w:fldSimple>'], "Figure 42"),
        (
            [run("30 ", "<w:strike/>"), run("days", "<w:dstrike/>"), run(" 14", '<w:strike w:val="0"/>')],
            "~~30 days~~ 14",
        ),
        (
            [f"<w:moveFrom>{run('Once. ')}</w:moveFrom>", "Stays. ", f"<w:moveTo>{run('Once.')}</w:moveTo>"],
            "Stays. Once.",
        ),
        (["<w:del><w:r><w:delText>3</w:delText><w:tab/></w:r></w:del>", f"<w:ins>{run('4')}</w:ins>"], "4"),
        ([run("now", f"<w:rPrChange><w:rPr>{RAISED}<w:strike/></w:rPr></w:rPrChange>")], "now"),
        (["1", run("0", "<w:vanish/>"), " day"], "1 day"),
        (["<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>"], "☒"),
    ],
)
def test_a_paragraph_says_what_word_shows(runs, text):
    styles = f"""<w:style w:styleId="Power"><w:basedOn w:val="Raised"/></w:style>
        <w:style w:styleId="Raised"><w:basedOn w:val="Power"/><w:rPr>{RAISED}</w:rPr></w:style>"""
    assert text_of(paragraph(*runs), styles=styles) == text


def test_a_text_box_is_read_once_and_apart_from_its_paragraph():
    box = f"<w:txbxContent>{paragraph('7')}</w:txbxContent>"
    twice = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    assert text_of(paragraph("1", f"<w:r>{twice}</w:r>", "0")) == "10\n\n7"


def test_every_value_of_a_table_stays_under_its_column():
    rows = table(
        ["A", "B", "C"],
        ["", cell("2", '<w:vMerge w:val="restart"/>'), cell(paragraph("10") + paragraph("20"))],
        ["4", cell("", "<w:vMerge/>"), f"<w:sdt><w:sdtContent>{cell('6')}</w:sdtContent></w:sdt>"],
        ["<w:trPr><w:del/></w:trPr>", "a", "deleted", "row"],
        [cell("7", '<w:gridSpan w:val="2"/>'), "9"],
        ['<w:trPr><w:gridBefore w:val="2"/></w:trPr>', "12"],
    )
    assert text_of(rows).split("\n") == [
        "| A | B | C |",
        "| --- | --- | --- |",
        "|  | 2 | 10; 20 |",
        "| 4 | 2 | 6 |",
        "| 7 | 7 | 9 |",
        "|  |  | 12 |",
    ]


def test_clauses_have_the_numbers_that_word_gives_them():
    def item(depth, list_id=1, more=""):
        return paragraph(
            "x", properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>{more}'
        )

    forms = [(4, "decimal", "%1."), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)"), (1, "bullet", "o")]
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (start, form, text) in enumerate(forms)
    )
    numbering = f"""<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="0"/>
            <w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""
    deleted = item(1, more="<w:rPr><w:del/></w:rPr>").replace(">x<", "><")
    body = [item(0), item(1), deleted, item(1), item(2), item(2), item(3), item(0, 0), item(0), item(1), item(0, 2)]
    labels = [line.removesuffix("x") for line in text_of("".join(body), numbering=numbering).split("\n\n")]
    assert labels == ["4. ", "4.1 ", "4.2 ", "(a) ", "(b) ", "- ", "", "5. ", "5.1 ", "1. "]


def test_a_table_that_counts_its_rows_keeps_their_numbers():
    document = docx.Document()
    for row, item in zip(document.add_table(2, 2).rows, ["Tea", "Cup"], strict=True):
        row.cells[0].paragraphs[0].style, row.cells[1].text = "List Number", item
    assert read_note("a.docx", saved(document)).content == "| 1. | Tea |\n| --- | --- |\n| 2. | Cup |"


def test_styled_lists_page_headers_and_comments_are_read():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft 3"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.add_paragraph("Stop.", "List Number")
    document.add_comment(document.add_paragraph("Wait.", "List Number").runs, "For how long?", "Ada")
    assert read_note("a.docx", saved(document)).content.split("\n\n") == [
        "1. Stop.",
        "2. Wait.[^comment-1]",
        "Page header: Draft 3",
        "Page footer: Acme",
        "[^comment-1]: Ada: For how long?",
    ]


@pytest.mark.parametrize("listed", [True, False])
def test_a_footnote_is_tied_to_its_place_and_changes_no_number(listed):
    reference = f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="7"/></w:r>'
    notes = "".join(
        f'<w:footnote w:id="{at}">{paragraph(text)}</w:footnote>' for at, text in [(6, "Gone."), (7, "Net.")]
    )
    assert text_of(paragraph("$10", reference), listed=listed, footnotes=notes) == "$10[^1]\n\n[^1]: Net."


def test_what_is_not_read_is_named():
    field = r"<w:r><w:instrText> EQ \f(1,2) </w:instrText></w:r>"
    note = read_note("a.docx", word_xml(paragraph("Sales:", "<w:r><w:drawing><w:chart/></w:drawing></w:r>", field)))
    assert note.warnings == ("it holds a chart, which is not read", "it holds an EQ or SYMBOL field, which is not read")


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("<w:sdt>" * 200 + "</w:sdt>" * 200, Invalid, "nests too deeply"),
        (paragraph("a" * 999) * 2_200, TooLarge, "2 MiB"),
    ],
    ids=["deep", "long"],
)
def test_a_document_that_would_blow_up_is_refused(body, error, message):
    with pytest.raises(error, match=message):
        text_of(body)
