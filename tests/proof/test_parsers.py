"""Fuzzing the parsers that we wrote: whatever comes in, a sound value or one of our errors comes out."""

import io
import json
import random
from datetime import datetime
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetbrain import Invalid
from fleetbrain.core.entry import Entry
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.tags import split_tags
from fleetbrain.core.times import parse_bound, parse_time, to_epoch
from fleetbrain.indexing.chunking import passages
from fleetbrain.readers.files import File, file_records, read_note
from fleetbrain.readers.outline import outline
from fleetbrain.readers.properties import Properties
from fleetbrain.readers.records import Record
from fleetbrain.retrieval.analysis import index_terms
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import parse_query
from tests.helpers import agent
from tests.readers.documents import pdf, word


def made_of(*pieces, most=25):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=most).map("".join)


QUERIES = made_of(
    '"',
    "“",
    " -",
    "--",
    " ",
    "OR",
    "NEAR(",
    "*",
    "walrus",
    "aB",
    "app.v2",
    "_",
    "备份",
    "İ",
    "ß",
    "\0",
    "é",
    "ﬁ",
    "\u0301",
)
NOTES = made_of(
    "[[",
    "]]",
    "|",
    "\\",
    "#",
    "# ",
    "`",
    "```",
    "\n",
    "\r",
    "[a](",
    ")",
    "%",
    "---\n",
    ": ",
    "- ",
    "&a ",
    "*a",
    "{",
    "}",
    "tags",
    "date",
    " ",
    most=40,
)
TIMES = made_of(
    "2024", "0001", "9999", "-", "/", "02", "31", "1", "T", ":", "Z", "+", "23:59", " ", "d", "W", "Feb", most=12
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TIMES,
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(
            st.sampled_from(["id", "body", "title", "tags", "created_at", "metadata", "collection", "path"]), inner
        )
    ),
    max_leaves=8,
)
MANY = settings(max_examples=200)
DOCUMENTS = {
    "a.txt": "A walrus – naïve.".encode("utf-16"),
    "a.html": b"<html><title>Seals</title><body><h1>Sea</h1><p>A <b>walrus</b>.</p>",
    "a.pdf": pdf("A walrus.", "A seal.", invariant=True),
    "a.docx": word("A walrus."),
}


def unless_refused(call, *arguments):
    """None for our own error. Any other error fails the test."""
    try:
        return call(*arguments)
    except Invalid:
        return None


def test_no_query_is_an_error_and_every_text_finds_itself(local):
    brain = agent(local, "ada")

    @settings(max_examples=150)
    @given(QUERIES.filter(str.strip))
    def holds(text):
        entry_id = brain.ingest_fragment(text, library=ascii(text)[:400]).entry_id
        query = parse_query(text)
        found = [hit.entry_id for hit in brain.search_brain(text, mode="keyword", library=ascii(text)[:400])]
        if query.words and not (query.excluded or query.phrases):
            assert found == [entry_id]

    holds()


@MANY
@given(QUERIES)
def test_a_term_is_one_token_to_every_index(text):
    assert all(term and '"' not in term and len(term.split()) == 1 for term in index_terms(text))


@MANY
@given(made_of(",", " ", "[", "]", '"', "#", "_", "-", "Ops", "1.10", "\\ud800", "\u0301"))
def test_tags_reach_their_stored_form_in_one_step(text):
    tags = split_tags(text)
    assert all(tag == tag.lower().strip() and "," not in tag and tag.encode() for tag in tags)
    assert split_tags(list(tags)) == split_tags(",".join(tags)) == tags


@MANY
@given(TIMES)
def test_a_time_is_refused_or_stored_in_one_form(text):
    if (stored := unless_refused(parse_time, text, "time")) is not None:
        assert parse_time(stored, "time") == stored
        assert parse_bound(text, "time", end=True) >= to_epoch(stored)
    properties = Properties({"date": text})
    assert (created := properties.created_at()) is None or created.endswith("Z")


@given(st.datetimes(datetime(1000, 1, 1)), st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S", "%d %B %Y %X"]))
def test_any_moment_is_read_in_the_forms_that_people_write(moment, form):
    assert Properties({"date": moment.strftime(form)}).created_at() == f"{moment:%Y-%m-%dT%H:%M:%S}Z"


@MANY
@given(NOTES, st.sampled_from(["", "---\na: "]))
def test_any_note_reads_to_json_with_headings_where_they_stand(text, opening):
    note = read_note("a.md", f"{opening}{text.replace(chr(0), '')} walrus".encode())
    assert note.title
    assert json.loads(json.dumps(note.metadata, allow_nan=False)) == note.metadata
    assert all(offset == 0 or note.content[offset - 1] == "\n" for offset, _ in note.headings)
    assert all(link.strip() for link in outline(text).links)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_damaged_document_is_read_or_refused(name):
    """Random bytes are never a PDF, so this spoils real files; and both outcomes must occur."""
    outcomes, dice, whole = set(), random.Random(0), DOCUMENTS[name]
    assert "walrus" in read_note(name, whole).content
    for _ in range(150):
        at = dice.randrange(len(whole))
        spoiled = whole[:at] + dice.randbytes(dice.choice([1, 4, 40])) + dice.choice([whole[at + 1 :], b""])
        note = unless_refused(read_note, name, spoiled)
        assert note is None or (note.title and note.content.encode())
        outcomes.add("refused" if note is None else "read")
    assert outcomes == {"read", "refused"}


@MANY
@given(st.lists(JSON, min_size=1, max_size=3))
def test_any_json_line_is_a_record_or_is_reported(values):
    lines = [{"id": 0, "body": "First."}]
    lines += [{"id": 1, "body": "x", **value} if isinstance(value, dict) else value for value in values]
    data = "".join(json.dumps(line) + "\n" for line in lines).encode()
    items = list(file_records(File("a.jsonl", len(data), None, lambda: io.BytesIO(data), None)))
    assert len(items) == len(lines)
    for item in items:
        if not isinstance(item, Record):
            assert item.reason
        elif note := unless_refused(item.read):
            assert note.title.strip()


@given(st.lists(NOTES | QUERIES, max_size=30).map(" walrus ".join), QUERIES)
def test_passages_cover_the_text_within_the_models_limit_and_excerpts_are_in_it(model, text, query):
    entry = Entry(entry_id="", identity="", title="A title", content=text * 4, headings=outline(text * 4).headings)
    cut = passages(entry, model)
    assert (cut[0].start, cut[-1].end) == (0, len(entry.content))
    assert all(left.end == right.start for left, right in pairwise(cut))
    assert all(len(model.token_starts(each.text)) <= model.max_tokens for each in cut)
    shown = excerpt(entry, dict.fromkeys(parse_query(query).terms, 1.0), cut[-1][:2])
    assert entry.content[shown.offset :].startswith(shown.text)


@MANY
@given(made_of("sk-", "Bearer ", "://", ":", "@", "a1B2c3D4e5", "ghp_", "eyJ", ".", " "))
def test_masking_changes_text_only_when_it_says_so(text):
    masked, kinds = mask_secrets(text)
    assert (masked != text) == bool(kinds)
