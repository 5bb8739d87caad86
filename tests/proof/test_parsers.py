"""Fuzzing the parsers that we wrote: whatever comes in, a sound value or one of our errors comes out."""

import io
import json
from contextlib import suppress
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from fleetbrain import Invalid
from fleetbrain.core.entry import Entry
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.tags import split_tags
from fleetbrain.core.times import parse_bound, parse_time, to_epoch
from fleetbrain.retrieval.analysis import index_terms
from fleetbrain.retrieval.chunking import passages
from fleetbrain.retrieval.excerpts import excerpt
from fleetbrain.retrieval.query import parse_query
from fleetbrain.sources.files import File, file_records, read_note
from fleetbrain.sources.outline import outline
from fleetbrain.sources.properties import Properties
from fleetbrain.sources.records import Record
from tests.helpers import agent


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
MANY = settings(max_examples=300)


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
    with suppress(Invalid):
        stored = parse_time(text, "time")
        assert parse_time(stored, "time") == stored
        assert parse_bound(text, "time", end=True) >= to_epoch(stored)
    properties = Properties({"date": text})
    assert (created := properties.created_at()) is None or created.endswith("Z")


@MANY
@given(NOTES, st.sampled_from(["", "---\na: "]))
def test_any_note_reads_to_json_with_headings_where_they_stand(text, opening):
    with suppress(Invalid):
        note = read_note("a.md", f"{opening}{text}".encode())
        assert note.title
        assert json.loads(json.dumps(note.metadata, allow_nan=False)) == note.metadata
        assert all(offset == 0 or note.content[offset - 1] == "\n" for offset, _ in note.headings)
    assert all(link.strip() for link in outline(text).links)


@MANY
@given(st.binary(max_size=40), st.sampled_from(["a.txt", "a.html", "a.pdf", "a.docx"]))
def test_any_bytes_read_to_text_or_are_refused(data, name):
    with suppress(Invalid):
        assert read_note(name, data).content.encode()


@MANY
@given(st.lists(JSON, max_size=3))
def test_any_json_line_is_a_record_or_is_reported(values):

    data = "".join(
        json.dumps({"id": 1, "body": "x", **value} if isinstance(value, dict) else value) + "\n" for value in values
    )
    for item in file_records(File("a.jsonl", len(data), None, lambda: io.BytesIO(data.encode()), None)):
        with suppress(Invalid):
            assert item.read().title.strip() if isinstance(item, Record) else item.reason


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
