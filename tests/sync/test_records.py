"""JSONL files."""

import json

import pytest

from tests.helpers import agent, index

RECORDS = [
    {"id": 1, "title": "Café", "body": "First\u2028line.", "slug": "cafe", "tags": "A, b", "rating": 7},
    {"_id": "two", "text": "An untitled record.\nMore.", "created_at": "2020-05-06", "path": "docs/two"},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def load(local, tmp_path):
    def indexed(data, **options):
        (tmp_path / "posts.jsonl").write_bytes(data if isinstance(data, bytes) else data.encode())
        return index(local, tmp_path / "posts.jsonl", **options)

    return indexed


@pytest.mark.parametrize(
    "data",
    [
        LINES,
        "\n" + LINES.replace("\n", "\r\n\r\n").rstrip(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\u2028", "\\u2028").encode("cp1252"),
        LINES.replace("}\n", "},\n"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
    ids=["plain", "crlf", "bom", "utf-16", "cp1252", "commas", "array", "indented array", "indented objects"],
)
def test_records_read_the_same_however_they_were_saved(local, load, data):
    report = load(data)
    assert (report.added, report.skipped, report.warnings) == (2, [], [])
    first, second = (agent(local, "ada").get_entry(collection="posts", id=name) for name in (1, "two"))
    assert (first.title, first.content, first.tags) == ("Café", "First\u2028line.", "a,b")
    assert first.metadata == {"slug": "cafe", "rating": 7}
    assert (second.title, second.created_at) == ("An untitled record.", "2020-05-06T00:00:00Z")


def test_a_bad_line_is_reported_and_the_rest_is_indexed(load):
    bad = [
        '{"id": 3, "body": "cut',
        "[1]",
        '{"body": "no id"}',
        '{"id": 4}',
        '{"id": 1, "body": "again"}',
        '{"id": 5, "body": "\\ud800"}',
    ]
    report = load(LINES + "\n".join([*bad, '{"id": 6, "body": "Last."}']))
    assert report.added == 3
    assert [each["path"] for each in report.skipped] == [f"posts.jsonl:{line}" for line in range(3, 9)]
    causes = ["not valid JSON", "JSON object", "no id", "no text", "came earlier", "surrogate"]
    assert all(cause in each["reason"] for cause, each in zip(causes, report.skipped, strict=True))


def test_records_are_upserted_and_pruned_only_from_a_file_read_whole(load):
    load(LINES)
    changed = '{"id": 1, "body": "Changed."}\n'
    assert (load(changed).updated, load(changed).removed) == (1, 0)
    assert load(changed + "{broken", prune=True).removed == 0
    assert load(changed, prune=True).removed == 1


def test_a_record_may_name_its_collection_unless_the_user_does(local, load):
    load('{"id": 1, "collection": "pages", "body": "a"}\n{"id": 1, "collection": "news", "body": "b"}')
    assert agent(local, "ada").get_stats().collections == {"news": 1, "pages": 1}
    load('{"id": 1, "collection": "pages", "body": "a"}', collection="all", prune=True)
    assert agent(local, "ada").get_stats().collections == {"all": 1}


def test_nan_is_a_missing_value(local, load):
    load('{"id": 1.0, "title": NaN, "body": "Text.", "rating": NaN}')
    entry = agent(local, "ada").get_entry(collection="posts", id=1)
    assert (entry.title, entry.metadata) == ("Text.", {"rating": None})


def test_a_long_array_is_streamed_with_its_line_numbers(load):
    records = [{"id": number, "body": "é " * 2_000} for number in range(60)]
    report = load(json.dumps([*records, {"body": "no id"}], indent=1, ensure_ascii=False))
    assert (report.added, [each["path"] for each in report.skipped]) == (60, ["posts.jsonl:242"])
