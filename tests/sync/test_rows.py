"""`index FILE.csv --rows`."""

import pytest

from fleetbrain import Invalid
from tests.helpers import agent, index, run_json, write_files

FAQ = """question,answer,tags,Last Checked
How long do refunds take?,"A week, or 5 € more; café
rules.",ops,May
Who?,Ada.,,
"""


@pytest.fixture
def load(local, tmp_path):
    return lambda data, **options: index(local, write_files(tmp_path, {"t.csv": data}) / "t.csv", rows=True, **options)


def stored(services):
    return {entry.id: (entry.title, entry.content) for entry in services.ledger if not entry.deleted}


def separated(separator):
    return FAQ.replace(",", separator).replace(f"week{separator}", "week,")


@pytest.mark.parametrize(
    "data",
    [
        FAQ,
        separated(";"),
        separated("\t").encode("utf-16"),
        separated("|"),
        separated(", "),
        "sep=;\r\n" + separated(";").replace("\n", "\r\n"),
        FAQ.encode("cp1252"),
        FAQ.replace("How long", "How\xa0long").replace("Who?", "Who?\0"),
        f"```csv\n{FAQ}```",
        FAQ.encode("utf-8-sig"),
        FAQ.replace("question,answer,tags,Last Checked", " QUESTION ,Answer,Tags,last checked,,"),
        "\n,,,\n" + FAQ.replace("May\n", "May\n\n,,,\n") + ",,,",
        '"Our FAQ" of 2026\n' + FAQ,
        "Support FAQ, spring\nExported,today,,\n\n" + FAQ,
        FAQ + FAQ.partition("\n")[0],
    ],
)
def test_rows_read_the_same_however_they_were_saved(local, load, data):
    report = load(data)
    assert (report.skipped, report.warnings) == ([], [])
    question = "How long do refunds take?"
    assert stored(local) == {question: (question, "A week, or 5 € more; café\nrules."), "Who?": ("Who?", "Ada.")}
    entry = agent(local, "ada").get_entry(collection="t", id=question)
    assert (entry.answers, entry.tags, entry.metadata) == ([question], "ops", {"last_checked": "May"})


def test_a_row_answers_its_question(path, tmp_path):
    faq = write_files(
        tmp_path, {"faq.csv": "Question,Answer\nHow long are logs kept?,30 days.\nHow long is the trial?,30 days."}
    )
    assert run_json("index", faq / "faq.csv", "--rows", "--brain", path)["added"] == 2
    asked = run_json("ask", "how long is the trial", "--brain", path)
    assert (asked["verdict"], asked["results"][0]["question"]) == ("found", "How long is the trial?")


def test_the_columns_are_the_fields_of_jsonl(local, load):
    load("ID,Title,Body,Collection,Created At,slug\n007,Refunds,A week.,help,2020-05-06,refunds\n")
    entry = agent(local, "ada").get_entry(collection="help", id="007")
    assert (entry.title, entry.content, entry.created_at) == ("Refunds", "A week.", "2020-05-06T00:00:00Z")
    assert (entry.metadata, entry.answers) == ({"slug": "refunds"}, None)


@pytest.mark.parametrize("title", ["", "Stock;;\n\n", "Stock, by shelf\n"])
def test_an_inventory_needs_no_known_column(local, load, title):
    load(f"{title}Shelf;Name;Unit price\nA1;Tea;3,50\n;Cup;1.200,00\nB2;Tea;\n")
    assert stored(local) == {
        "Tea": ("Tea", "shelf: A1\nname: Tea\nunit price: 3,50"),
        "Cup": ("Cup", "name: Cup\nunit price: 1.200,00"),
        "Tea (2)": ("Tea", "shelf: B2\nname: Tea"),
    }


def test_sorting_changes_nothing_and_prune_removes_what_has_gone(local, load):
    load("question,answer\nA?,1\nB?,2\nC?,3")
    report = load("question,answer\nC?,3\nA?,9")
    assert (report.added, report.updated, report.unchanged, report.removed) == (0, 1, 1, 0)
    assert load("question,answer\nC?,3\nA?,9", prune=True).removed == 1


@pytest.mark.parametrize(
    ("row", "reason", "others"),
    [
        ("B?,one, two", "line 3: it has 3 cells", {"A?", "C?"}),
        ('B?,"so" it is', "line 3: its quotes do not match", {"A?", "C?"}),
        ("B?,", "line 3: it has no answer", {"A?", "C?"}),
        ('B?,"open', "line 3: its quotes do not match", {"A?"}),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_keeps_its_entry(local, load, row, reason, others):
    load("question,answer\nB?,old")
    [skipped] = load(f"question,answer\nA?,1\n{row}\nC?,3", prune=True).skipped
    assert (skipped["path"][:5], skipped["reason"][: len(reason)]) == ("t.csv", reason)
    assert (stored(local).keys() - others, stored(local)["B?"][1]) == ({"B?"}, "old")


@pytest.mark.parametrize(
    ("data", "reason"), [("", "no rows"), ("a,b\n", "no rows"), ("a,b,A\n1,2,3", "two columns are named 'a'")]
)
def test_a_file_that_is_no_table_says_why(load, data, reason):
    assert reason in load(data).skipped[0]["reason"]


@pytest.mark.parametrize("name", [".", "a.xlsx"])
def test_only_a_csv_file_has_rows(local, tmp_path, name):
    with pytest.raises(Invalid, match="save the sheet as CSV"):
        index(local, write_files(tmp_path, {"a.xlsx": "PK"}) / name, rows=True)
