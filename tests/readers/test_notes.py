"""Reading one file: encodings, front matter, HTML, PDF and Word."""

import io
from dataclasses import replace

import docx
import pytest

from fleetbrain import Invalid
from fleetbrain.readers.files import read_note
from fleetbrain.readers.records import NothingToIndex
from tests.helpers import agent, index, write_files
from tests.readers.documents import pdf


def markdown(text):
    return read_note("dir/name.md", text.encode())


def sections(note):
    assert all(note.content[offset:].lstrip("# ").startswith(name) for offset, name in note.headings)
    return [name for _, name in note.headings]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_note_reads_the_same_however_it_was_saved(encoding, newline):
    text = "---\ntitle: Café “Zürich”\n---\n# Menü\n\nA naïve façade – 5 €.\n"
    note = read_note("dir/name.md", text.replace("\n", newline).encode(encoding))
    assert replace(note, warnings=()) == markdown(text)
    assert len(note.warnings) == (encoding == "cp1252"), "so few bytes could be a Czech `naďve` too"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Резервное копирование базы данных выполняется каждую ночь в три часа."),
        ("cp932", "東京の倉庫を来月移転する予定です。在庫の確認をお願いします。"),
        ("gb18030", "数据库备份每天凌晨执行，备份文件保存三十天。请定期检查恢复流程。"),
        ("cp1250", "Kopia zapasowa bazy danych jest wykonywana każdej nocy, a błędy są zgłaszane."),
        ("cp1252", "résumé"),
        ("cp1252", "It’s the team’s rule – don’t."),
        ("cp1254", "Veritabanı yedeği her gece üçte alınır ve otuz gün boyunca saklanır. Değişiklik için başvurun."),
        ("cp1250", "Az adatbázis mentése minden éjjel elkészül, és harminc napig őrizzük. Sürgős ügyben hívjon."),
        ("cp1257", "Duomenų bazės atsarginė kopija daroma kiekvieną naktį ir saugoma trisdešimt dienų."),
        ("cp1250", "Záloha databáze se provádí každou noc a uchovává se třicet dní. Děkujeme, přijďte včas."),
    ],
)
def test_legacy_encodings_are_recognised(encoding, text):
    assert read_note("a.txt", text.encode(encoding)).content == text


@pytest.mark.parametrize(
    "text",
    ["BM25 ranks by words.", "ID3 tags hold titles.", "The café opens\0 at 9.", "\x1b[31mFAILED\x1b[0m one test"],
)
def test_text_that_starts_like_a_binary_file_is_text(text):
    assert read_note("a.txt", text.encode()).content == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_a_page_that_declares_no_encoding_is_read(encoding):
    assert read_note("a.html", "<p>A naïve façade – 5 €.".encode(encoding)).content == "A naïve façade – 5 €."


def test_one_damaged_byte_does_not_change_the_encoding():
    assert (
        read_note("a.txt", "Grüße aus Köln, schöne Tür ".encode() + b"\xff").content
        == "Grüße aus Köln, schöne Tür \ufffd"
    )


def test_front_matter_keeps_its_spelling():
    note = markdown(
        "---\ntitle: 2026-03-01\ntags: [2026, no, 1.10]\naliases:\nzip: 01234\nrating: 7\ndone: true\n---\nText"
    )
    assert (note.title, note.tags, note.aliases, note.content) == ("2026-03-01", ("2026", "no", "1.10"), (), "Text")
    assert note.metadata == {
        "title": "2026-03-01",
        "tags": [2026, "no", "1.10"],
        "aliases": None,
        "zip": "01234",
        "rating": 7,
        "done": True,
    }


def test_a_broken_block_is_a_warning_and_stalls_nothing(local, tmp_path):
    files = {"a.md": "---\ntitle: Plan: phase two\n---\nwalrus", "b.md": "---\ntitle: Fine\n---\nseal"}
    report = index(local, write_files(tmp_path / "vault", files))
    [warning] = report.warnings
    assert (report.added, warning[:5]) == (2, "a.md:")
    assert "line 2" in warning
    [hit] = agent(local, "ada").search_brain("walrus", mode="keyword")
    assert (hit.title, hit.heading) == ("a", None)
    assert {name: (tmp_path / "vault" / name).read_text() for name in files} == files


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\nTitle: Stated\n---\n# Heading", "Stated"),
        ("---\ntitle:\n---\n\n# The **real** [[one|heading]]", "The real heading"),
        ("Setext\n===\n", "Setext"),
        ("Intro.\n\n# Later", "name"),
        ("## Second level", "name"),
        ("```\n# setup\n```", "name"),
        ("---\nonly: properties\n---", "name"),
        ("---\nA rule, some prose and a rule\n\n---\nText", "name"),
    ],
)
def test_the_title_is_stated_or_opens_the_note_or_is_the_file_name(text, title):
    assert (markdown(text).title, markdown(text).warnings) == (title, ())


def test_tags_come_from_properties_and_prose():
    note = markdown(
        "---\ntags: '#One #two_words'\n---\n#three, #a/b and #42, no#tag, `#code`, [x](#anchor) https://x.org/#y"
    )
    assert note.tags == ("one", "two-words", "three", "a/b")


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("2024-02-01", "2024-02-01T00:00:00Z"),
        ("2024/2/1 10:30", "2024-02-01T10:30:00Z"),
        ("2024-02-01 10:30:00 +0200", "2024-02-01T08:30:00Z"),
        ("'[[2024-02-01]]'", "2024-02-01T00:00:00Z"),
        ("1706745600000", "2024-02-01T00:00:00Z"),
        ("13.02.2024", "2024-02-13T00:00:00Z"),
        ("2/13/2024", "2024-02-13T00:00:00Z"),
        ("February 1st, 2024", "2024-02-01T00:00:00Z"),
        ("Thu, 1 Feb 2024 10:30:00 GMT", "2024-02-01T10:30:00Z"),
        ("{{date}}", None),
    ],
)
def test_dates_come_from_front_matter(written, stored):
    note = markdown(f"---\ncreated: {written}\n---\nText")
    assert (note.created_at, note.warnings) == (stored, ())


@pytest.mark.parametrize("written", ["01/02/2024", "March 2024", "3 March", "13/02/24", "2024-02-01 10:30 CST", "soon"])
def test_a_date_that_is_not_one_moment_is_not_guessed(written):
    note = markdown(f"---\ndate: {written}\n---\nText")
    assert note.created_at is None
    assert repr(written) in note.warnings[0]


def test_source_and_config_files_get_their_category():
    names = {
        "a.PY": "source_code",
        "a.rs": "source_code",
        "a.yaml": "config_script",
        "Dockerfile": "config_script",
        "a.txt": "knowledge",
    }
    assert {name: read_note(name, b"# text").category for name in names} == names


def test_html_gives_its_readable_text():
    page = """<html><head><meta charset="koi8-r"><title> The  page </title><style>p {}</style></head><body>
        <nav>Menu</nav><h1>Чай <small>notes</small></h1><p>Fish &amp; <b>ch</b>ips<br>to go
        <script>alert(1)</script><!-- no -->
        <h2>Prices</h2><table><tr><td>Tea<td>3</table><pre>a\n  b</pre>"""
    note = read_note("a.HTML", page.encode("koi8-r"))
    assert (note.title, sections(note)) == ("The page", ["Чай notes", "Prices"])
    assert note.content == "# Чай notes\n\nFish & chips\nto go\n\n## Prices\n\n| Tea | 3 |\n| --- | --- |\n\na\n  b"


def test_the_pages_of_a_pdf_are_its_sections():
    note = read_note("report.pdf", pdf("A walrus.", "", "A seal."))
    assert (note.title, sections(note)) == ("report", ["Page 1", "Page 3"])
    assert note.content == "## Page 1\n\nA walrus.\n\n## Page 3\n\nA seal."


def test_the_headings_of_a_word_file_are_its_sections():
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Leave", 2)
    document.add_paragraph("Sixteen ").add_run("weeks.").bold = True
    document.add_table(1, 1).cell(0, 0).text = "In a table."
    document.save(data := io.BytesIO())
    note = read_note("a.DOCX", data.getvalue())
    assert (note.title, sections(note)) == ("Handbook", ["Handbook", "Leave"])
    assert note.content.endswith("## Leave\n\nSixteen weeks.\n\nIn a table.")


@pytest.mark.parametrize(
    ("name", "data", "error", "message"),
    [
        ("blank.pdf", pdf(""), NothingToIndex, "without text"),
        ("locked.pdf", pdf("Secret.", encrypt="password"), Invalid, "password"),
        ("cut.pdf", pdf("Text.")[:300], Invalid, "not a readable PDF"),
        ("a.docx", b"Not a zip.", Invalid, "not a readable Word file"),
        ("a.html", b"<script>x</script>", NothingToIndex, "without text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_gives_no_text_says_why(name, data, error, message):
    with pytest.raises(error, match=message):
        read_note(name, data)
