"""Each stated limit: at it, the input is taken; just past it, it is refused at once, in little memory."""

import json
import resource
import zipfile

import pytest

from fleetbrain import Invalid, TooLarge
from fleetbrain.core import limits
from fleetbrain.core.reply_size import wire_size
from tests.helpers import agent, process_json, run_json

WORD_XML = b'<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>'


def nested(levels):
    return "[ " * levels + "1, 2" + "]" * levels


def sparse(path, size):
    with path.open("wb") as file:
        file.write(b"text " * 20_000)
        file.truncate(size)


def word_file(path, unit, size):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package,
        package.open("word/document.xml", "w") as part,
    ):
        part.write(WORD_XML)
        for _ in range(size // limits.MIB):
            part.write(unit * (limits.MIB // len(unit)))
        part.write(b"</w:body></w:document>")


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (200 * limits.MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def test_files_past_a_limit_are_refused_under_a_cap_on_memory_and_time(tmp_path, path):
    (folder := tmp_path / "vault").mkdir()
    for name in ("big.pdf", "big.docx", "big.html"):
        sparse(folder / name, limits.FILE_BYTES + 1)
    sparse(folder / "huge.txt", 4 * 1024 * limits.MIB)
    word_file(folder / "bomb.docx", b" ", 300 * limits.MIB)
    word_file(folder / "wordy.docx", b"<w:p><w:r><w:t>" + b"walrus " * 100 + b"</w:t></w:r></w:p>", 49 * limits.MIB)
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{at}: &a{at} [{', '.join([f'*a{at - 1}'] * 9)}]\n" for at in range(1, 30))
    texts = {
        "text.md": "x" * (limits.TEXT_BYTES + 1),
        "front.md": f"---\na: {'x' * (limits.FRONT_MATTER_BYTES - 3)}\n---\n",
        "aliases.md": f"---\n{aliases}---\n",
        "deep.md": f"---\na: {nested(limits.NESTING)}\n---\n",
        "deeper.md": f"---\na: {nested(20_000)}\n---\n",
        "deep.html": "<div>" * 1_000_000,
        "r.jsonl": "\n".join([f'{{"a": {nested(limits.NESTING)}}}', nested(10**6), "x" * 60 * limits.MIB]),
        "ok.jsonl": f'{{"id": 1, "body": "x", "a": {nested(limits.NESTING - 1)}}}',
        "ok-deep.md": f"---\na: {nested(limits.NESTING - 1)}\n---\n",
        "ok-front.md": f"---\na: {'x' * (limits.FRONT_MATTER_BYTES - 4)}\n---\n",
        "ok-text.md": "x" * limits.TEXT_BYTES,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    report = process_json("index-files", folder, path, program="search-tool", preexec_fn=capped)
    limit_named = {
        **dict.fromkeys(["big.pdf", "big.docx", "big.html", "bomb.docx"], "50 MiB"),
        **dict.fromkeys(["huge.txt", "text.md", "wordy.docx"], "2 MiB"),
        **dict.fromkeys(["front.md", "aliases.md"], "64 KiB"),
        **dict.fromkeys(["deep.md", "deeper.md", "r.jsonl:1", "r.jsonl:2"], "64 levels"),
        "deep.html": "5,000 deep",
        "r.jsonl:3": "16 MiB",
    }
    reasons = {each["path"]: each["reason"] for each in report["skipped"]}
    assert reasons.keys() == limit_named.keys()
    assert [name for name, limit in limit_named.items() if limit not in reasons[name]] == []
    assert report["added"] == 4
    assert run_json("get", "vault", "ok-deep.md", "--brain", path)["metadata"] == {
        "a": json.loads(nested(limits.NESTING - 1))
    }


@pytest.mark.parametrize(
    ("call", "limit", "error"),
    [
        (lambda brain, size: brain.search_brain("é" * size), limits.QUERY_CHARS, Invalid),
        (lambda brain, size: brain.search_brain("x", limit=size), limits.RESULTS, Invalid),
        (lambda brain, size: brain.get_recent(100, offset=size - 100), limits.WINDOW, Invalid),
        (lambda brain, size: brain.search_by_category("media", query="x", offset=size - 20), limits.WINDOW, Invalid),
        (lambda brain, size: brain.ingest_fragment("é" * (size // 2) + "x" * (size % 2)), limits.TEXT_BYTES, TooLarge),
        (lambda brain, size: brain.ingest_fragment("x", tags=[f"t{at}" for at in range(size)]), limits.TAGS, Invalid),
        (lambda brain, size: brain.ingest_fragment("x", title="t" * size), limits.LABEL_CHARS, Invalid),
    ],
    ids=["query", "limit", "window", "ranked window", "text", "tags", "title"],
)
def test_an_argument_is_taken_at_its_limit_and_refused_past_it(local, fake, call, limit, error):
    fake.max_tokens = 100_000
    brain = agent(local, "ada")
    with pytest.raises(error):
        call(brain, limit + 1)
    assert brain.get_stats().entries == 0
    call(brain, limit)


def test_many_tags_warn_and_an_append_cannot_pass_the_limit(local, fake):
    fake.max_tokens = 100_000
    brain = agent(local, "ada")
    stored = brain.ingest_fragment("x" * limits.TEXT_BYTES, tags=list("abcdefghi"))
    assert "9 tags" in stored.warnings[0]
    with pytest.raises(TooLarge):
        brain.update_entry(stored.entry_id, append="x")


def test_a_reply_is_cut_to_its_limit_and_says_where_to_go_on(local, fake):
    fake.max_tokens = 10**7
    brain = agent(local, "ada")
    texts = [f"walrus {number} " + "\x01" * 1_000_000 for number in range(3)]
    entry_ids = [brain.ingest_fragment(text).entry_id for text in texts]
    hits = brain.search_brain("walrus", full=True)
    assert len(hits) == 3
    assert sum(wire_size(hit.model_dump_json()) for hit in hits) <= limits.REPLY_BYTES
    assert all(hit.next_offset == len(hit.content) for hit in hits)
    first = brain.get_entry(entry_ids[0])
    assert wire_size(first.model_dump_json()) <= limits.REPLY_BYTES
    assert first.content + brain.get_entry(entry_ids[0], offset=first.next_offset).content == texts[0]
