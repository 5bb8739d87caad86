"""Screenshots and scanned pages, with the `ocr` extra and without it."""

import io

import pytest
from PIL import Image

from fleetbrain import Brain, Invalid, TooLarge
from fleetbrain.readers import ocr
from tests.helpers import OPERATOR, agent, index, write_files
from tests.readers.documents import pdf, picture, scan

TEXT = "Error 503 on gateway\nRetry after 30 seconds"


@pytest.mark.slow
def test_a_screenshot_is_read_on_the_callers_side(local, tmp_path):
    write_files(tmp_path, {"capture": picture(TEXT, background=(0, 0, 0, 0)), "blank.png": picture("")})
    brain = agent(local, "ada")
    entry = brain.get_entry(brain.ingest_fragment(path=tmp_path / "capture", input_type="screenshot").entry_id)
    assert (entry.title, entry.content) == ("capture", TEXT)
    with pytest.raises(Invalid, match=r"blank\.png.*without text"):
        brain.ingest_fragment(path=tmp_path / "blank.png")


@pytest.mark.slow
def test_installing_the_extra_brings_in_the_scanned_pages(local, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "mail", {"letter.pdf": pdf("Typed.", scan(TEXT))})
    with monkeypatch.context() as before:
        before.setattr(ocr, "is_installed", lambda: False)
        assert index(local, folder).warnings[0].startswith("letter.pdf: page 2 is not read")
    report = index(local, folder)
    assert (report.updated, report.warnings) == (1, [])
    assert [entry.content for entry in local.ledger] == [f"## Page 1\n\nTyped.\n\n## Page 2\n\n{TEXT}"]


@pytest.mark.usefixtures("without_ocr")
def test_without_the_extra_the_message_names_it(local, tmp_path):
    with pytest.raises(Invalid, match=r"shot\.png.*fleetbrain\[ocr\]"):
        agent(local, "ada").ingest_fragment(
            path=write_files(tmp_path, {"shot.png": picture(TEXT)}) / "shot.png", input_type="screenshot"
        )


def test_a_server_reads_no_screenshot(local, tmp_path):
    with pytest.raises(Invalid, match="a server does not read the screenshot"):
        Brain(local, OPERATOR, on_callers_side=False).ingest_fragment(path="shot.png", input_type="screenshot")


def test_a_picture_that_is_damaged_or_huge_is_refused():
    with pytest.raises(Invalid, match="not a readable picture"):
        ocr.read_picture(picture(TEXT)[:200], "cut")
    Image.new("1", (5_000, 5_000)).save(huge := io.BytesIO(), "PNG")
    with pytest.raises(TooLarge, match="20 million pixels"):
        ocr.read_picture(huge.getvalue(), "huge")
