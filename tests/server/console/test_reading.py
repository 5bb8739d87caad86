"""Searching and reading in the browser."""

import re

import pytest
from playwright.sync_api import expect

from fleetbrain.auth.keys import create_key, revoke_key
from tests.helpers import agent, index, write_files
from tests.server.console import sample
from tests.server.console.conftest import follow, press, served, settle, titles

BACKOFF = "Retry with backoff and jitter"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'>"
HOSTILE = f"""{MARKUP}

<iframe src="https://outside.example"></iframe><style>body {{ display: none }}</style>

[a](javascript:alert(3)) [b](JaVa&#x53;cript:alert(4)) [c](data:image/png;base64,AAAA) [d](//outside.example)
[e](ftp://outside.example) <vbscript:alert(5)> [[javascript:alert(6)]] [[{MARKUP}]] [[Rate limits]]
![pixel](https://outside.example/pixel.png) [web](https://outside.example/page) <mailto:ada@example.com>

```"><script>
</pre>{MARKUP}
```
"""


def test_typing_searches_filters_narrow_and_no_gap_is_recorded(page, site):
    reader = agent(site.services, "reader")
    gaps = reader.get_gaps()
    page.goto(site.url)
    page.get_by_role("searchbox").fill("medieval falconry")
    expect(page.locator("#hits")).to_contain_text("Nothing relevant is stored")
    expect(page.locator(".hit:visible")).to_have_count(0)
    page.get_by_text("weaker matches").click()
    expect(page.locator(".weaker .hit").first).to_be_visible()
    assert reader.get_gaps() == gaps

    page.get_by_role("searchbox").fill("retry")
    expect(titles(page).filter(has_text=BACKOFF)).to_be_visible()
    page.get_by_label("Category").select_option("session_record")
    expect(titles(page)).to_have_text(["Checkout outage: a retry storm"])
    page.reload()
    expect(titles(page)).to_have_text(["Checkout outage: a retry storm"])
    follow(page, "Clear filters")
    page.get_by_text("More filters").click()
    page.get_by_label("Show").select_option("all")
    expect(titles(page).filter(has_text="corrected Retry every second")).to_be_visible()


def test_a_late_reply_does_not_replace_a_newer_one(page, site):
    # This fetch cannot be aborted, as when the reply is already on its way.
    page.add_init_script("""
        const real = fetch;
        window.fetch = async (url, options) => {
          const body = await (await real(url, { ...options, signal: null })).json();
          if (options.body.includes("certificates")) await new Promise((resolve) => (window.release = resolve));
          return { ok: true, json: async () => body };
        };""")
    page.goto(f"{site.url}/#/?q=certificates")
    page.evaluate("async () => { while (!window.release) await new Promise((done) => setTimeout(done, 10)) }")
    page.get_by_role("searchbox").fill("Connection pools")
    expect(titles(page).first).to_have_text("Connection pools")
    page.evaluate("async () => { release(); await new Promise((done) => setTimeout(done)) }")
    assert titles(page).first.inner_text() == "Connection pools"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"status": 503, "json": {"error": {"code": "unavailable", "message": "it is waking"}}}, "It is waking."),
        ({"status": 502, "body": "<h1>Bad gateway</h1>"}, "HTTP 502"),
    ],
)
def test_a_failure_is_shown_as_one_and_can_be_retried(page, site, reply, words):
    page.route("**/console/ask", lambda route: route.fulfill(**reply) if reply else route.abort(), times=1)
    page.goto(f"{site.url}/#/?q=certificates")
    expect(page.get_by_role("alert")).to_contain_text(words)
    expect(page.locator("#list")).not_to_contain_text(re.compile("Nothing|0 matches"))
    page.get_by_role("button", name="Try again").click()
    expect(titles(page).first).to_have_text("Rotating certificates")


def test_an_entry_leads_to_its_past_its_correction_and_its_links(page, site):
    page.goto(f"{site.url}/#/?entry={site.backoff}")
    prose = page.locator(".prose")
    expect(prose.locator("strong")).to_have_text("pick the wait at random")
    expect(prose.get_by_role("row")).to_have_count(5)
    expect(prose.get_by_role("checkbox", checked=True)).to_have_count(1)
    expect(page.locator("aside")).to_contain_text("scout-ship")
    expect(page.locator(".versions li")).to_contain_text(["Changed by reviewer", "Written by scout"])

    follow(page, "v1")
    expect(page.get_by_text("This is version 1 of 2")).to_be_visible()
    expect(prose).not_to_contain_text("Three layers")
    follow(prose, "an idempotency key")
    expect(page.locator("h1")).to_have_text("Idempotency keys")
    follow(page.get_by_role("list", name="Leads here"), BACKOFF)
    follow(page, "an earlier entry")
    expect(page.locator("h1")).to_have_text("Retry every second")
    follow(page, "Read the current one")
    expect(page.locator("h1")).to_have_text(BACKOFF)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Retry every second")


def test_an_entry_is_readable_while_the_index_is_down(page, site):
    page.route(re.compile("get_(connections|stats)|newest|total"), lambda route: route.fulfill(status=503))
    page.goto(f"{site.url}/#/?entry={site.backoff}")
    expect(page.locator(".prose")).to_contain_text("Three layers")
    expect(page.locator("aside").get_by_role("alert")).to_be_visible()


def test_a_long_entry_is_read_in_parts_even_after_it_is_deleted(page, site):
    writer = agent(site.services, "writer")
    entry_id = writer.ingest_fragment("A log\n\n" + ("ho" * 500 + "\n\n") * 45 + "The end").entry_id
    writer.delete_entry(entry_id)
    page.goto(f"{site.url}/#/?entry={entry_id}")
    expect(page.locator(".notice").first).to_contain_text("was deleted by writer")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".prose p")).to_have_count(47)
    page.goto(f"{site.url}/#/?entry={entry_id}&version=1&at=45097-45200")
    expect(page.locator(".passage")).to_have_text("The end")
    expect(page.locator(".passage")).to_be_in_viewport()


def test_long_lists_open_on_request(page, site):
    writer = agent(site.services, "lister")
    stored = [writer.ingest_fragment(f"Memo {number}: [[Rotating certificates]]") for number in range(31)]
    page.goto(f"{site.url}/#/?touched_by=lister&note=Rotating certificates")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator(".hit")).to_have_count(31)
    expect(page.locator("#summary")).to_have_text("31 entries, newest first")
    page.get_by_role("button", name="25 more").click()
    expect(page.locator(".incoming .node")).to_have_count(31)
    for each in stored:
        writer.delete_entry(each.entry_id)


def test_the_graph_gaps_and_counts_can_be_clicked_through(page, site):
    page.goto(f"{site.url}/#/graph")
    expect(page.locator(".centre")).to_have_text(BACKOFF)
    expect(page.locator(".canvas path")).to_have_count(page.locator(".node").count() - 1)
    follow(page.get_by_role("list", name="Leads to"), "Circuit breakers")
    expect(page.locator(".centre")).to_have_text("Circuit breakers")
    expect(page.locator(".centre")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Circuit breakers")

    expect(page.locator("#entry")).to_contain_text("to change it, change Circuit breakers.md in runbooks")
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)

    follow(page, "Gaps")
    expect(page.locator(".gaps li").first).to_contain_text("3×Which GPU drivers")
    follow(page, "Which GPU drivers")
    expect(page.get_by_role("searchbox")).to_have_value(re.compile("^Which GPU drivers"))

    follow(page, "Overview")
    expect(page.get_by_role("link", name="project_doc").locator("small")).to_have_text(str(len(sample.RUNBOOKS)))
    page.locator(".columns").last.locator("a").first.click()
    expect(titles(page)).to_have_text(["Rotating certificates"])


def test_a_path_is_found_in_either_direction_and_no_note_looks_like_a_dead_end(page, site):
    page.goto(f"{site.url}/#/graph?kind=explicit&note=Timeouts")
    expect(page.locator(".incoming .node", has_text=BACKOFF).locator("small")).to_have_text(re.compile(r"\+\d"))
    page.get_by_role("textbox", name="To", exact=True).fill("Rate limits")
    press(page, "Find a path")
    expect(page.get_by_role("list", name="Shortest path").get_by_role("link")).to_have_text(
        ["Rate limits", BACKOFF, "Timeouts and deadlines"]
    )
    expect(page.locator("#report")).to_contain_text("but one leads back")


def test_a_hit_opens_at_its_passage_a_link_at_its_heading_and_back_where_it_was(page, site, tmp_path):
    items = "".join(f"- Item {number} of a long list.\n" for number in range(150))
    notes = {
        "Spies.md": f"{items}- Xanadu reads mail: [[Terms#Second, at last]].\n{items}",
        "Terms.md": f"{items}\n## Second, at last\n\n{items}",
    }
    index(site.services, write_files(tmp_path / "places", notes))
    page.goto(f"{site.url}/#/?q=what+is+Xanadu")
    titles(page).first.click()
    expect(word := page.locator(".prose .passage mark")).to_have_text("Xanadu")
    expect(word).to_be_in_viewport()
    assert page.locator("li:has(.passage)").count() < 15
    page.locator(".prose a").focus()
    page.keyboard.press("Tab")  # Past the last link, into what stands beside the text.
    expect(word).to_be_in_viewport()
    top = page.locator("#entry").evaluate("pane => pane.scrollTop -= 77")
    follow(page.locator(".prose"), "Second, at last")
    expect(page.get_by_role("heading", name="Second, at last")).to_be_in_viewport()
    page.go_back()
    expect(word).to_be_visible()
    assert page.locator("#entry").evaluate("pane => pane.scrollTop") == top
    follow(page, "As written")
    expect(page.locator(".prose pre")).to_contain_text("[[Terms#Second, at last]]")


def test_an_audit_finds_overwrites_and_a_correction_leads_to_the_last_one(page, site):
    author, rogue = agent(site.services, "author"), agent(site.services, "rogue")
    first = last = author.ingest_fragment("Quota is 1.").entry_id
    for number in (2, 3):
        last = author.ingest_fragment(f"Quota is {number}.", supersedes=last).entry_id
    rogue.update_entry(last, content="Quota is 99.")
    page.goto(f"{site.url}/#/?entry={first}")
    follow(page, "Read the current one")
    expect(page.locator("#entry header")).to_contain_text(re.compile("Quota is 99.*author, .*changed by rogue"))
    page.get_by_label("Agent").fill("rogue")
    expect(page.locator(".hit")).to_have_text([re.compile("Quota is 99.*changed by rogue")])


def test_a_server_that_is_down_or_silent_gives_one_error_in_plain_words(page, site):
    page.clock.install()
    page.goto(f"{site.url}/#/?entry=ub-000000000000")
    expect(page.get_by_role("alert")).to_contain_text("ub-000000000000")
    expect(page.get_by_role("alert")).not_to_contain_text("_")
    page.route("**/v1/*", lambda route: route.abort())
    follow(page, "Graph")
    expect(page.locator("#report").get_by_role("alert")).to_have_text([re.compile("cannot be reached")])
    page.unroute("**/v1/*")
    page.route("**/v1/*", lambda route: None)
    with page.expect_request("**/get_stats"):
        press(page, "Try again")
    page.clock.fast_forward(31_000)
    expect(page.locator("#report").get_by_role("alert")).to_contain_text("silent for 30 s")
    page.unroute_all(behavior="ignoreErrors")
    press(page, "Try again")
    expect(page.locator(".centre")).to_be_visible()


def test_hostile_text_stays_text_in_every_view(page, site):
    mallory = agent(site.services, MARKUP)
    fields = {"title": MARKUP, "tags": [MARKUP], "source": MARKUP, "library": MARKUP, "answers": MARKUP}
    entry_id = mallory.ingest_fragment(HOSTILE, source_url="javascript:alert(7)", **fields).entry_id
    mallory.search_brain('<svg onload=prompt()> "zebra quartz"')
    views = {
        "gaps": "<svg onload=prompt()>",
        "overview": MARKUP,
        f"graph?note={entry_id}": MARKUP,
        f"?q={MARKUP}&entry={entry_id}": "<iframe src=",
    }
    for view, text in views.items():
        page.goto(f"{site.url}/#/{view}")
        expect(page.locator("main")).to_contain_text(text)
        settle(page)
        expect(page.locator("main :is(img, script, iframe, style, [onerror], [onload])")).to_have_count(0)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("aside")).to_contain_text("javascript:alert(7)")
    expect(page.locator(".missing:not([href])")).to_have_text(["javascript:alert(6)"])
    addresses = page.locator("a[href]:not([href^='#/'])").evaluate_all("links => links.map((link) => link.href)")
    assert set(addresses) == {
        "https://outside.example/pixel.png",
        "https://outside.example/page",
        "https://outside.example/",
        "mailto:ada@example.com",
    }
    mallory.delete_entry(entry_id)


def test_the_policy_would_stop_markup_and_outside_requests(page, site):
    page.goto(site.url)
    assert "TrustedHTML" in page.evaluate("try { document.body.innerHTML = '<b>' } catch (error) { error.message }")
    violated = page.evaluate("""new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => event.blockedURI.includes("outside") && resolve(event));
        fetch("https://outside.example").catch(() => {});
    }).then((event) => event.effectiveDirective)""")
    assert violated == "connect-src"
    assert page.faults  # So the watch that every other test relies on does see violations.
    page.goto("about:blank")
    page.faults.clear()


def test_a_key_is_asked_for_kept_out_of_addresses_and_forgotten(page, path, model):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))

    def enter(key):
        expect(page.get_by_role("dialog").get_by_label("Key")).to_be_focused()
        page.keyboard.insert_text(key)
        page.keyboard.press("Enter")

    with served(path, model) as site:
        agent(site.services, "ada").ingest_fragment("The launch plan")
        (first, secret), (_, second) = (create_key(site.services.store, "bob", "ship", "read") for _ in range(2))
        page.goto(site.url)
        enter("fb_wrong")
        expect(page.get_by_role("dialog")).to_contain_text("not known to this brain")
        page.keyboard.press("Escape")
        expect(page.locator("#hits")).to_contain_text("A key is needed")
        press(page, "Try again")
        enter(secret)
        follow(page, "The launch plan")
        page.reload()
        settle(page)
        assert page.evaluate("[Object.values(sessionStorage), localStorage.length, document.cookie]") == [
            [secret],
            0,
            "",
        ]
        assert not any(secret in text for text in [*addresses, page.url, page.content()])

        revoke_key(site.services.store, first.key_id)
        page.reload()
        expect(page.get_by_role("dialog")).to_contain_text("was revoked")
        enter(second)
        expect(page.locator("h1")).to_have_text("The launch plan")
        page.get_by_role("button", name="Forget key").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert page.evaluate("sessionStorage.length") == 0


@pytest.mark.parametrize("width", [1440, 360])
def test_the_keyboard_alone_finds_opens_and_leaves_an_entry(page, site, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{site.url}/#/overview")
    page.keyboard.press("/")
    page.keyboard.insert_text("certificates")
    expect(titles(page).first).to_have_text("Rotating certificates")
    page.keyboard.press("Control+A")
    page.keyboard.insert_text("Circuit breakers")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):  # Before the new results are there.
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Circuit breakers")
    expect(page.locator(".passage").first).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(".prose").get_by_role("link", name="Timeouts")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".hit").first).to_be_focused()


def test_it_fits_a_phone_follows_the_theme_and_does_not_poll_below_a_prefix(page, site):
    asked = []

    def strip_prefix(route):
        asked.append(route.request.url)
        route.fulfill(response=route.fetch(url=route.request.url.replace("/brain/", "/", 1)))

    page.route("**/*", strip_prefix)
    page.clock.install()
    page.set_viewport_size({"width": 340, "height": 700})
    for view in ("graph", "gaps", "review", "overview", f"?entry={site.backoff}"):
        page.goto(f"{site.url}/brain/#/{view}")
        expect(page.locator("h1")).to_have_text(BACKOFF if "?" in view else view.title())
        settle(page)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate(
            "[...document.querySelectorAll('html, #report, #entry')].every((e) => e.scrollWidth <= 340)"
        )
    assert all(url.startswith(f"{site.url}/brain/") for url in asked)

    expect(page.locator("#entry")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#entry")).to_have_css("background-color", "rgb(23, 28, 30)")

    page.evaluate("() => { window.calls = 0; window.fetch = () => new Promise(() => calls++) }")
    page.clock.fast_forward("01:00:00")
    assert page.evaluate("calls") == 0
