"""`sync-directus`."""

import json
from contextlib import ExitStack

import pytest

from fleetbrain import Conflict, Forbidden, Invalid, Unauthorized, Unavailable
from fleetbrain.sync.directus import client
from fleetbrain.sync.directus.mirror import sync_directus
from tests.helpers import OPERATOR, agent, run, run_json, web_server
from tests.sync.fake_directus import TOKEN, FakeDirectus, error


def posts(count, key=int):
    return [
        {"id": key(number), "title": f"Post {number}", "body": "Text.", "status": "published"}
        for number in range(10, 10 + count)
    ]


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Serves a fake, and writes a config for it."""
    monkeypatch.setenv("DIRECTUS_TOKEN", TOKEN)
    monkeypatch.setattr(client, "_FIRST_PAUSE", 0.001)
    with ExitStack() as stack:

        def written(fake, **config):
            url = stack.enter_context(web_server(fake)).url
            (tmp_path / "cms.json").write_text(
                json.dumps({"url": url, "collections": list(fake.collections), **config})
            )
            return tmp_path / "cms.json"

        yield written


def sync(services, config, prune=False):
    return sync_directus(services, OPERATOR, config, prune=prune, adopt=False)


@pytest.mark.parametrize("key", [int, str])
@pytest.mark.parametrize("cap", [{}, {"limit_max": 7}, {"limit_max": 1}, {"silent_cap": 4}, {"silent_cap": 2}], ids=str)
def test_paging_survives_any_cap(local, configure, key, cap):
    fake = FakeDirectus({"posts": posts(23, key)}, **cap)
    config = configure(fake)
    assert sync(local, config).added == 23
    del fake.collections["posts"][5]
    fake.collections["posts"][0]["body"] = "Changed."
    report = sync(local, config)
    assert (report.added, report.updated, report.unchanged, report.removed, report.skipped) == (0, 1, 21, 1, [])


@pytest.mark.parametrize("key", [int, str])
def test_deletions_while_paging_cost_no_other_item(local, configure, key):
    fake = FakeDirectus({"posts": posts(30, key)})
    config = configure(fake, page_size=5)
    sync(local, config)

    def delete_early_items(_):
        if next(turns) == 2:
            del fake.collections["posts"][:7]

    turns, fake.before_request = iter(range(1_000)), delete_early_items
    assert sync(local, config).removed == 0
    assert sync(local, config).removed == 7


def test_fields_filters_html_relations_and_singletons(local, configure):
    article = {
        "code": "a",
        "headline": "Fish",
        "intro": "Fish &amp; <b>chips</b>",
        "html": "<h2>Price</h2><p>3&nbsp;€</p>",
    }
    article |= {
        "notes": "Write `<b>x</b>`.",
        "topic": {"id": 4, "name": "Sea Food"},
        "status": "published",
        "date_created": "2024-02-01T10:00:00.000Z",
    }
    fake = FakeDirectus(
        {"articles": [article, {**article, "code": "b", "status": "archived"}], "about": {"id": 1, "content": "Us."}}
    )
    fields = {"title": "headline", "body": ["intro", "html", "notes"], "tags": "topic.name"}
    mapped = {
        "name": "articles",
        "collection": "blog",
        "primary_key": "code",
        "fields": fields,
        "filter": {"status": {"_eq": "published"}},
    }
    assert sync(local, configure(fake, collections=[mapped, "about"])).added == 2
    entry = agent(local, "ada").get_entry(collection="blog", id="a")
    assert entry.content == "Fish & chips\n\n## Price\n\n3 €\n\nWrite `<b>x</b>`."
    assert (entry.title, entry.tags, entry.created_at, entry.metadata["status"]) == (
        "Fish",
        "sea-food",
        "2024-02-01T10:00:00Z",
        "published",
    )
    assert agent(local, "ada").get_entry(collection="about", id=1).content == "Us."


def test_429_and_503_are_retried(local, configure):
    fake = FakeDirectus({"posts": posts(5)})
    fake.before_request = {
        1: error(429, "REQUESTS_EXCEEDED", "Slow down", **{"Retry-After": "0"}),
        3: (503, {}, ""),
    }.get
    assert sync(local, configure(fake, page_size=2)).added == 5


@pytest.mark.parametrize(
    ("reply", "raised"),
    [
        ((503, {}, ""), Unavailable),
        (error(403, "FORBIDDEN", "No"), Forbidden),
        ((200, {}, "<html>"), Invalid),
        ((200, {}, '{"data": null}'), Invalid),
    ],
)
def test_a_failed_page_deletes_nothing(local, configure, reply, raised):
    fake = FakeDirectus({"posts": posts(5)})
    config = configure(fake, page_size=2)
    sync(local, config)
    turns = iter(range(1_000))
    fake.before_request = lambda _: next(turns) > 0 and reply
    with pytest.raises(raised, match="Nothing was removed"):
        sync(local, config, prune=True)
    assert agent(local, "ada").get_stats().entries == 5


def test_an_empty_answer_empties_nothing_without_prune(local, configure):
    fake = FakeDirectus({"posts": posts(2)})
    sync(local, config := configure(fake))
    fake.collections["posts"].clear()
    with pytest.raises(Conflict, match="--prune"):
        sync(local, config)
    assert sync(local, config, prune=True).removed == 2


def test_the_token_is_never_stored_or_printed(local, configure, tmp_path, monkeypatch):
    config, index = configure(FakeDirectus({"posts": posts(2)})), tmp_path / "search.idx"
    monkeypatch.setenv("DIRECTUS_TOKEN", "a-wrong-token")
    with pytest.raises(Unauthorized, match="DIRECTUS_TOKEN") as refusal:
        sync(local, config)
    assert "a-wrong-token" not in str(refusal.value)

    monkeypatch.delenv("DIRECTUS_TOKEN")
    (tmp_path / ".directus.env").write_text(f'# The CMS\r\nexport DIRECTUS_TOKEN="{TOKEN}"\r\n', encoding="utf-8-sig")
    done = run("sync-directus", config, index, program="search-tool")
    assert run_json("sync-directus", config, "--brain", index)["unchanged"] == 2
    assert TOKEN not in done.stdout + done.stderr + index.read_bytes().decode("latin-1")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"token": TOKEN}, "DIRECTUS_TOKEN"),
        ({"url": f"https://cms.example.org?access_token={TOKEN}"}, '"url"'),
        ({"colections": []}, "unknown key 'colections'"),
        ({"collections": []}, "at least one"),
        ({"collections": [{"name": "posts", "fields": {"bdy": "x"}}]}, "fields.bdy.*'body'"),
        ({"page_size": "10"}, "page_size.*integer"),
    ],
)
def test_a_bad_config_is_explained(local, configure, config, message):
    with pytest.raises(Invalid, match=message) as refusal:
        sync(local, configure(FakeDirectus({"posts": []}), **config))
    assert TOKEN not in str(refusal.value)


def test_a_long_related_list_comes_whole(local, configure):
    item = {"id": 1, "title": "Manual", "blocks": [{"id": at, "text": f"Block {at}."} for at in range(150)]}
    collections = [{"name": "pages", "fields": {"body": "blocks.text"}}]
    sync(local, configure(FakeDirectus({"pages": [item]}), collections=collections))
    assert "Block 149." in agent(local, "ada").get_entry(collection="pages", id="1").content
