"""What a PDF shows is what is stored, and what is not read is named."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fleetbrain import Invalid
from fleetbrain.readers.files import read_note
from tests.readers.documents import pdf, scan
from tests.stack.browser import chromium

pytestmark = pytest.mark.usefixtures("without_ocr")


def text_of(page):
    return read_note("a.pdf", pdf(page)).content.removeprefix("## Page 1\n\n")


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("Ask for reim-\nbursement now.", "Ask for reimbursement now."),
        ("ASK FOR REIM-\nBURSEMENT.", "ASK FOR REIMBURSEMENT."),
        ("A read-only key is read-\nonly.", "A read-only key is read-only."),
        ("The Baden-\nWürttemberg state-\nof-the-art", "The Baden-Württemberg state-of-the-art"),
        ("Both pre-\nand post-war dem-\nand.", "Both pre- and post-war demand."),
        ("It speaks UTF-\n8 only.", "It speaks UTF-8 only."),
        ("Wait 10-\n20 days.", "Wait 10-\n20 days."),
    ],
)
def test_a_word_that_a_line_end_has_broken_is_whole(page, text):
    assert text_of(page) == text


def typeset(*runs, angle=0):
    """A run is its text, size and rise."""

    def draw(canvas):
        canvas.translate(300, 300)
        canvas.rotate(angle)
        line = canvas.beginText(0, 0)
        for text, size, rise in runs:
            line.setFont("Helvetica", size)
            line.setRise(rise)
            line.textOut(text)
        canvas.drawText(line)

    return draw


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_a_raised_number_is_a_power(angle):
    runs = ("Dose 10", 12, 0), ("-6", 8, 5), (" or 1", 12, 0), ("5", 12, 0), (" g", 12, 0)
    assert text_of(typeset(*runs, angle=angle)) == "Dose 10^-6 or 15 g"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ([("10", 12, 0), ("6", 12, 5)], "10^6"),
        ([("2", 12, 0), ("n+1", 8, 5)], "2^(n+1)"),
        ([("the 21", 12, 0), ("st", 8, 5)], "the 21st"),
        ([("3", 12, 0), ("1", 8, 4), ("/", 12, 0), ("2", 8, 0)], "3 1/2"),
        ([("of ", 12, 0), ("14", 8, 4), ("C", 12, 0)], "of ^14 C"),
    ],
)
def test_other_raised_terms(runs, text):
    assert text_of(typeset(*runs)) == text


def test_filled_fields_and_comments_are_read():
    def draw(canvas):
        canvas.acroForm.textfield(name="f1", tooltip="Policy number", value="AB-1234", y=600)
        canvas.acroForm.textfield(name="blank", y=550)
        canvas.acroForm.checkbox(name="Smoker", checked=False, y=500)
        canvas.acroForm.checkbox(name="Insured", checked=True, y=450)
        canvas.acroForm.choice(name="Plan", value="2", options=[("Basic", "1"), ("Gold", "2")], y=400)
        canvas.acroForm.textfield(name="Unseen", value="9", annotationFlags="hidden", y=350)
        canvas.acroForm.textfield(name="PIN", value="1234", fieldFlags="password", y=300)
        canvas.textAnnotation("Check this.")

    assert text_of(draw) == "Policy number: AB-1234\nInsured: Yes\nPlan: Gold\nComment: Check this."


def test_scanned_pages_are_named_with_the_extra_that_reads_them():
    note = read_note(
        "a.pdf", pdf("Typed.", "", scan("Signed"), scan("Sealed", stamp="Filed on 2 May, page 4 of 20. " * 4))
    )
    [warning] = note.warnings
    assert (warning[:24], "fleetbrain[ocr]" in warning, "Typed." in note.content) == (
        "pages 3, 4 are not read:",
        True,
        True,
    )
    with pytest.raises(Invalid, match=r"page 1 is not read.*fleetbrain\[ocr\]"):
        read_note("a.pdf", pdf(scan("Signed")))


def test_a_title_has_no_nul():
    assert read_note("a.pdf", pdf("Text.", title="Annual report\0")).title == "Annual report"


def test_a_page_of_many_drawn_lines_is_read():
    def draw(canvas):
        canvas.drawString(70, 700, "Ground floor")
        canvas.addLiteral("10.125 10.125 m 500.125 500.125 l S\n" * 300_000)

    assert text_of(draw) == "Ground floor"


def test_threads_may_read_at_once():
    files = [pdf(*[f"Walrus {at}"] * 5) for at in range(40)]
    with ThreadPoolExecutor(8) as pool:
        notes = list(pool.map(read_note, ["a.pdf"] * len(files), files))
    assert [note.content.count(f"Walrus {at}") for at, note in enumerate(notes)] == [5] * len(files)


@pytest.mark.slow
def test_what_a_browser_prints_reads_as_its_page_does():
    powers = "<p>Take 10<sup>6</sup>, 1<sup>1</sup>/<sub>2</sub> or 101<sub>2</sub> of H<sub>2</sub>O."
    right_to_left = "<p dir=rtl>يتم النسخ الاحتياطي كل ليلة<p dir=rtl>הגיבוי רץ בכל לילה"
    with chromium() as browser:
        tab = browser.new_page()
        for page in (
            f'{powers}<p dir=rtl>a<p style="width:3em">reim&shy;bursement',
            f"<p>{'A full line. ' * 9}{right_to_left}",
        ):
            tab.set_content(page)
            assert (
                read_note("a.pdf", tab.pdf()).content.split()[3:] == read_note("a.html", page.encode()).content.split()
            )
