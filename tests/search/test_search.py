"""What a search finds, in both homes. Keyword cases run with mode=keyword, since vector hits would hide a dead side."""

import json

import pytest

from fleetbrain import Invalid
from tests.helpers import agent, both_homes, ids, index, write_files

DEPLOYMENTS = [
    "Deployments go to staging first, and to production an hour later.",
    "To roll back a deployment, run the pipeline again on the previous tag.",
    "A deployment is frozen from Friday noon to Monday morning.",
    "Canary deployments send five percent of traffic to the new version.",
    "Database migrations have to finish before a deployment starts.",
]


def store(brain, *texts, **fields):
    return [brain.ingest_fragment(text, **fields).entry_id for text in texts]


def keyword(brain, query, **arguments):
    return ids(brain.search_brain(query, mode="keyword", **arguments))


def test_punctuation_is_never_query_syntax(brain):
    stored = store(brain, "Don't set retry-budget above 3 in app.v2.yaml; ask @ops.")
    for query in [
        "retry-budget",
        "app.v2.yaml",
        "don't",
        "@ops",
        "budget: 3",
        '"retry',
        "retry OR",
        "(retry*)",
        "--retry",
    ]:
        assert keyword(brain, query) == ids(brain.search_brain(query)) == stored, query
    assert keyword(brain, "???") == []
    assert brain.search_brain("???") == []


@both_homes
def test_words_of_unspaced_scripts_and_other_spellings_are_found(brain):
    texts = [
        "数据库备份每天凌晨执行",
        "東京の倉庫を移転する",
        "Le café ferme à midi",
        "call getUserName() first",
        "서버를 재시작했다",
    ]
    backup, warehouse, cafe, code, korean = store(brain, *texts)
    expected = {"备份": backup, "倉庫": warehouse, "库": backup, "cafe": cafe, "CAFE\u0301": cafe, "서버": korean}
    for query, entry_id in {**expected, "user names": code, "getusername": code}.items():
        assert keyword(brain, query) == [entry_id], query


def test_a_word_that_is_absent_does_not_empty_the_result(brain):
    keys, other = store(brain, "Signing keys rotate every 90 days.", "The office keys are at the front desk.")
    question = "how often do we rotate signing keys"
    assert keyword(brain, question, threshold=0) == [keys, other]
    assert ids(brain.search_brain(question))[0] == keys


@both_homes
def test_a_phrase_must_occur_and_an_excluded_word_must_not(brain):
    blue, red = store(brain, "The blue flowerpot hides a key.", "The flowerpot is red, the door is blue.")
    for mode in ("keyword", "semantic", "hybrid"):
        assert ids(brain.search_brain('"blue flowerpot"', mode=mode, threshold=0)) == [blue]
        assert ids(brain.search_brain("flowerpot -key", mode=mode, threshold=0)) == [red]
    assert keyword(brain, "-key") == [blue]


@both_homes
def test_the_end_of_a_long_text_is_found_by_meaning(brain):
    invoices = " ".join(
        f"Invoice {number} was approved by accounting and paid within thirty days." for number in range(55)
    )
    store(brain, *DEPLOYMENTS)
    [long] = store(brain, f"{invoices} The spare key is under the blue flowerpot.")
    [hit, *_] = brain.search_brain("where is the extra key hidden", mode="semantic", threshold=0)
    assert hit.entry_id == long
    assert "The spare key is under the blue flowerpot." in hit.content
    assert brain.get_entry(long, offset=hit.offset, max_chars=len(hit.content)).content == hit.content


def test_an_unrelated_question_finds_nothing_in_any_mode(brain):
    store(brain, *DEPLOYMENTS)
    for mode in ("hybrid", "keyword", "semantic"):
        assert brain.search_brain("how long to proof sourdough", mode=mode) == []


def test_filters_act_before_the_cut(local, tmp_path):
    records = [{"id": number, "body": f"Backup {number}: the backup of backups ran."} for number in range(200)]
    records.append(
        {"id": "film", "body": "A long film about sailors, in which one mentions a backup.", "category": "media"}
    )
    index(local, write_files(tmp_path, {"r.jsonl": "\n".join(map(json.dumps, records))}) / "r.jsonl")
    hits = agent(local, "ada").search_brain("backup", category="media", limit=3)
    assert [hit.id for hit in hits] == ["film"]


def test_a_long_note_takes_one_place(local):
    brain = agent(local, "ada")
    sections = "".join(
        f"## Backup {number}\n{'The backup is checked and copied away. ' * 6}\n\n" for number in range(40)
    )
    stored = store(brain, sections, "Backups are kept for a month.")
    assert sorted(ids(brain.search_brain("backup", limit=2))) == sorted(stored)


@both_homes
def test_every_filter_narrows_searching_and_browsing_alike(fake_services, tmp_path):
    note = "---\nstatus: Draft\ncreated: 2020-05-06T10:00:00Z\nowner: '[[Ops]]'\n---\nA walrus note."
    index(fake_services, write_files(tmp_path / "vault", {"ops/a.md": note}))
    ada = agent(fake_services, "ada")
    synced = ada.get_entry(collection="vault", id="ops/a.md").entry_id
    [mine] = store(ada, "A walrus fact.", category="media", subcategory="film", tags="ops, db", library="main")
    [theirs] = store(agent(fake_services, "bo"), "A walrus rumour.", tags=["ops"])
    cases = [
        ({"category": "media"}, [mine]),
        ({"subcategory": "film"}, [mine]),
        ({"tags": ["OPS", "db"]}, [mine]),
        ({"tags": "ops"}, [mine, theirs]),
        ({"library": "main"}, [mine]),
        ({"agent_id": "bo"}, [theirs]),
        ({"source_ship": "bo-ship"}, [theirs]),
        ({"collection": "vault"}, [synced]),
        ({"path_prefix": "ops/"}, [synced]),
        ({"path_prefix": "op_/%"}, []),
        ({"metadata": {"status": "draft", "owner": "ops"}}, [synced]),
        ({"until": "2020-05-06"}, [synced]),
        ({"until": "2020-05-06T11:59:59+02:00"}, []),
        ({"since": "1h"}, [mine, theirs]),
    ]
    for filters, expected in cases:
        assert sorted(ids(ada.search_brain("walrus", **filters))) == sorted(expected), filters
        assert sorted(ids(ada.get_recent(**filters))) == sorted(expected), filters


@both_homes
def test_an_id_or_an_exact_title_comes_first(brain):
    store(brain, *DEPLOYMENTS)
    [titled] = store(brain, "Nothing here is about shipping software.", title="Deployment")
    for query in (titled, "deployment"):
        first = brain.search_brain(query)[0]
        assert (first.entry_id, first.score) == (titled, 1)


def test_an_exact_title_is_not_read_as_an_exclusion(brain):
    stored = store(brain, "tar -xzf backup.tgz")
    assert ids(brain.search_brain("tar -xzf backup.tgz")) == ids(brain.search_brain('how to run "tar -xzf"')) == stored
    assert brain.search_first("how to run tar -xzf").verdict == "found"


@both_homes
def test_a_dash_never_excludes_an_entry_that_holds_the_flag_itself(brain):
    flag, word, joined = store(brain, "Unpack with tar -xzf.", "For tar, xzf means unpack.", "A tar pre-xzf step.")
    assert ids(brain.search_brain("unpack tar -xzf")) == [flag]
    assert ids(brain.search_by_category("knowledge", query="tar -xzf")) == [flag]
    assert set(ids(brain.search_brain("tar -xzf", literal=True))) == {flag, word, joined}
    assert ids(brain.search_brain('"means unpack" tar -xzf')) == []


def test_literal_reads_quotes_as_text(brain):
    stored = store(brain, "The nightly job fails when the disk is full.")
    query = 'nightly job "fails with" disk full'
    assert brain.search_brain(query) == []
    assert ids(brain.search_brain(query, literal=True)) == stored
    assert ids(brain.search_by_category("knowledge", query=query, literal=True)) == stored


def test_a_reworded_chinese_question_finds_its_entry_and_another_does_not(brain):
    upload, reset = store(
        brain, "简单上传的单个文件最大为 5 GB，更大的文件要用分片上传。", "测试环境的数据库每周日凌晨三点重置。"
    )
    assert ids(brain.search_brain("测试环境数据库多久重置一次")) == [reset]
    assert ids(brain.search_first("上传的文件最大可以多大").results) == [upload]
    assert brain.search_brain("周末去哪里吃火锅比较好") == []


@both_homes
def test_a_script_that_the_model_cannot_read_is_searched_by_its_words(brain):
    arabic, thai, russian = store(
        brain,
        "يتم إجراء النسخ الاحتياطي لقاعدة البيانات كل ليلة",
        "สำรองฐานข้อมูลทุกคืนเวลาตีสอง",
        "Резервная копия базы создаётся каждую ночь",
    )
    for mode in ("hybrid", "semantic"):
        for cooking in (
            "ما هي أفضل طريقة لطبخ الأرز",
            "วิธีทำต้มยำกุ้ง",
            "как приготовить борщ дома",
            "おいしいカレーのつくりかた",
        ):
            assert brain.search_brain(cooking, mode=mode) == []
        for query, wanted in (("النسخ الاحتياطي", arabic), ("สำรองฐานข้อมูล", thai), ("резервная копия", russian)):
            assert ids(brain.search_brain(query, mode=mode)) == [wanted]
    assert brain.search_first("ما هي أفضل طريقة لطبخ الأرز").verdict == "missing"
    assert brain.ingest_fragment("يطبخ الأرز في الماء المغلي لمدة عشرين دقيقة").similar == []
    assert brain.get_connections(arabic).semantic == []


def test_tags_are_searchable_text(brain):
    [tagged] = store(brain, "We chose Postgres.", tags=["Session Handoff", "decision"])
    assert keyword(brain, "session-handoff") == keyword(brain, "decision postgres") == [tagged]


def test_scores_never_rise_and_do_not_depend_on_the_limit(brain):
    store(brain, *DEPLOYMENTS)
    hits = brain.search_brain("undo a bad release", threshold=0)
    assert len(hits) == len(DEPLOYMENTS)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert brain.search_brain("undo a bad release", threshold=0, limit=2) == hits[:2]


def test_a_hit_names_its_section_and_max_tokens_never_empties_a_result(brain):
    text = f"# Runbook\n\n{'Filler about nothing much. ' * 30}\n\n## Paging\n\nThe pelican rota changes on Monday.\n"
    store(brain, text, "A second pelican, with a long story. " * 20)
    [hit] = brain.search_brain("pelican rota", mode="keyword", limit=1)
    assert (hit.title, hit.heading) == ("Runbook", "Paging")
    assert text[hit.offset :].startswith(hit.content)
    assert brain.search_brain("pelican rota", full=True)[0].content == text
    [cut] = brain.search_brain("pelican", full=True, max_tokens=1)
    assert cut.next_offset == len(cut.content) > 0
    within = brain.search_brain("pelican", full=True, max_tokens=200)
    assert sum(len(each.model_dump_json()) for each in within) <= 800


@both_homes
def test_a_category_is_listed_newest_first_or_ranked(brain):
    stored = store(brain, *DEPLOYMENTS, category="project_doc")
    store(brain, "Canary birds sing.")
    listed = brain.search_by_category("project_doc")
    assert ids(listed) == stored[::-1]
    assert {hit.score for hit in listed} == {1}
    assert ids(brain.search_by_category("project_doc", limit=2, offset=2)) == stored[::-1][2:4]
    assert ids(brain.search_by_category("project_doc", query="canary")) == [stored[3]]


@both_homes
def test_expired_entries_are_left_out_but_can_be_read(brain):
    [old] = store(brain, "The walrus offer ends soon.", expires_at="2020-01-01")
    assert brain.search_brain("walrus") == brain.get_recent() == []
    assert brain.get_stats().entries == 0
    assert ids(brain.search_brain("walrus", include_inactive=True)) == [old]
    assert brain.get_entry(old).expires_at == "2020-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"query": " "}, "query is empty"),
        ({"query": "x" * 2001}, "2000"),
        ({"query": "\ud800"}, "surrogate"),
        ({"query": "x", "limit": 101}, "101"),
        ({"query": "x", "limit": True}, "True"),
        ({"query": "x", "threshold": float("nan")}, "nan"),
        ({"query": "x", "mode": "fuzzy"}, "'hybrid'"),
        ({"query": "x", "catagory": "media"}, "did you mean category"),
        ({"query": "x", "category": "nope"}, "knowledge"),
        ({"query": "x", "since": "01/02/2024"}, "2026-03-01"),
        ({}, "needs the argument query"),
    ],
)
def test_a_bad_argument_is_named(local, arguments, named):
    with pytest.raises(Invalid, match=named):
        agent(local, "ada").search_brain(**arguments)
