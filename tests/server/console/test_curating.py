"""Writing, reviewing and answering in the browser."""

import re

import pytest
from playwright.sync_api import expect

from fleetbrain import NotFound
from fleetbrain.auth.keys import create_key
from fleetbrain.core.settings import Settings
from tests.helpers import agent, web_server
from tests.server.console import sample
from tests.server.console.conftest import follow, press, served, settle, titles
from tests.stack.browser import accessibility_faults

WRITING = re.compile(r"^(New entry|Edit|Correct|Delete|Restore.*|Still true|Keep this one|Both are true|Answer.*)$")


@pytest.fixture
def bob(site):
    return agent(site.services, "bob")


def text_field(scope):
    return scope.get_by_label("Text, in Markdown")


def test_an_entry_is_added_edited_corrected_deleted_and_restored(page, site, bob):
    page.goto(f"{site.url}/#/?tags=sea&q=How+deep+is+the+harbour+channel%3F")
    follow(page, "Answer it")
    text_field(page).fill("The harbour channel is 12 metres deep.")
    page.get_by_label("Review after").fill("soon")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("Review after 'soon' is not a time")
    page.get_by_label("Review after").fill("30d")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".verdict b")).to_have_text("found")
    [first] = bob.search_first("How deep is the harbour channel?", limit=1).results

    follow(page, "Edit")
    text_field(page).fill("The harbour channel is 13 metres deep.")
    page.locator(".editor").get_by_label("Tags").fill("sea,port")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("The harbour channel is 13 metres deep.")
    follow(page, "v2")
    expect(page.locator(".changes pre :is(del, ins)")).to_have_text(["12", "13"])
    expect(page.locator(".changes")).to_contain_text(re.compile("tags: sea .*port"))

    follow(page, "Correct")
    text_field(page).fill("The harbour channel is 15 metres deep.")
    press(page, "Store the correction")
    expect(page.locator("#entry")).to_contain_text("This corrects")
    second = bob.get_entry(first.entry_id).superseded_by

    press(page, "Delete")
    expect(page.locator("#toast")).to_contain_text("The entry that it corrected is in search again")
    with pytest.raises(NotFound):
        bob.get_entry(second)
    page.goto(f"{site.url}/#/?show=deleted")
    follow(page.locator("#hits"), "15 metres")
    press(page, "Restore")
    expect(page.locator("#toast")).to_contain_text("Restored")
    assert bob.get_entry(first.entry_id).superseded_by == second


def test_a_concurrent_edit_is_shown_and_typed_text_outlasts_everything(page, site, bob):
    entry_id = bob.ingest_fragment("Ferries leave at noon.").entry_id
    page.goto(f"{site.url}/#/?entry={entry_id}&do=edit")
    text_field(page).fill("Ferries leave at noon, from pier 4.")
    follow(page, "Overview")
    page.reload()
    follow(page.locator("#drafts"), "Edit of Ferries")
    page.route("**/update_entry", lambda route: route.abort(), times=1)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Your text is kept")

    bob.update_entry(entry_id, content="Ferries leave at one.", tags="boats")
    page.reload()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("bob changed this entry")
    expect(page.locator(".clash pre ins")).to_have_text("one")
    assert bob.get_entry(entry_id).version == 2
    press(page, "Go on from version 2")
    expect(text_field(page)).to_have_value("Ferries leave at noon, from pier 4.")
    expect(page.locator(".clash")).to_contain_text(re.compile("noonone.*You both changed the text"))
    text_field(page).fill("Ferries leave at one, from pier 4.")
    press(page, "Save")
    expect(page.locator("#drafts")).to_be_empty()
    entry = bob.get_entry(entry_id)
    assert (entry.content, entry.title, entry.tags) == (*["Ferries leave at one, from pier 4."] * 2, "boats")

    expect(page.locator("h1")).to_have_text(entry.title)
    bob.update_entry(entry_id, append="Not on Sundays.")
    press(page, "Delete")
    expect(page.locator("#toast")).to_contain_text("was changed meanwhile by bob")
    assert bob.get_entry(entry_id).version == 4


def test_a_correction_takes_in_an_edit_that_it_missed_and_outlasts_its_entry(page, site, bob):
    entry_id = bob.ingest_fragment("Buses run hourly.\n\nTrams run daily.").entry_id
    page.goto(f"{site.url}/#/?entry={entry_id}&do=correct")
    text_field(page).fill("Buses run twice an hour.\n\nTrams run daily.")
    bob.update_entry(entry_id, find="daily", replace="weekly")
    page.reload()
    press(page, "Store the correction")
    press(page, "Go on from version 2")
    expect(text_field(page)).to_have_value("Buses run twice an hour.\n\nTrams run weekly.")
    bob.delete_entry(entry_id)
    page.reload()
    follow(page, "Text of: Correction")
    expect(page.locator("#entry pre")).to_contain_text("twice an hour")
    press(page, "Discard")
    expect(page.locator("#drafts")).to_be_empty()


def test_a_long_entry_is_loaded_whole_before_it_is_edited(page, site, bob):
    entry_id = bob.ingest_fragment(text := "Tides\n\n" + "High and low. " * 40 + "The end.").entry_id
    # Replies are cut at 4 MiB. A small limit shows the same, sooner.
    page.route("**/get_entry", lambda it: it.continue_(post_data={**it.request.post_data_json, "max_chars": 100}))
    page.goto(f"{site.url}/#/?entry={entry_id}&do=edit")
    expect(text_field(page)).to_have_value(text)


def test_each_case_for_review_is_settled_in_place(page, site, bob):
    sample.use(site.services)
    bob.ingest_fragment("The canteen closes at 14:00.")
    bob.ingest_fragment("The canteen closes at 15:00.")
    page.goto(f"{site.url}/#/review")
    cases = page.locator(".case")
    expect(cases.locator("h2 .chip")).to_have_text(["disputed", "conflict", "conflict", "stale"])
    one, other = (side.bounding_box() for side in cases.nth(1).locator(".side").all())
    assert (one["y"], one["x"] < other["x"]) == (other["y"], True)
    assert accessibility_faults(page) == []

    expect(cases.first).to_contain_text("Refused since Monday.")
    press(cases.first, "Correct")
    text_field(page).fill("The VPN listens on port 443.")
    press(page.locator(".side", has_text="09:00"), "Keep this one")
    expect(cases).to_have_count(3)
    press(page, "Both are true")
    expect(cases).to_have_count(2)
    press(cases.last, "Still true")
    expect(cases).to_have_count(1)
    press(page, "Store the correction")
    expect(page.locator("#report")).to_contain_text("Nothing needs a person")
    for question, answer in {
        "When does the office open?": "09:00",
        "Which port does the VPN listen on?": "443",
    }.items():
        asked = bob.search_first(question)
        assert (asked.verdict, answer in asked.results[0].content) == ("found", True)


@pytest.mark.parametrize("place", ["review", "?entry={}"])
def test_still_true_does_not_end_a_report_that_nobody_has_read(page, site, bob, place):
    entry_id = bob.ingest_fragment("The canteen closes at 14:00.").entry_id
    agent(site.services, "eve").give_feedback(entry_id, "wrong", note="It was shut on Monday.")
    page.goto(f"{site.url}/#/{place.format(entry_id)}")
    expect(page.get_by_text("It was shut on Monday.")).to_be_visible()
    agent(site.services, "kim").give_feedback(entry_id, "outdated", note="New hours since May.")
    press(page, "Still true")
    expect(page.locator("#toast")).to_contain_text("reported meanwhile by kim")
    assert len(bob.get_review()[0].notes) == 2
    page.reload()
    expect(page.get_by_text("New hours since May.")).to_be_visible()
    press(page, "Still true")
    expect(page.locator("#toast")).to_contain_text("Confirmed")
    assert bob.get_review() == []


def test_a_gap_shows_its_wordings_and_filters_and_is_answered_in_place(page, site, bob):
    for question in ("Who waters the office plants?", "who waters the plants in the office"):
        bob.search_first(question, library="facilities", tags="chores")
    page.goto(f"{site.url}/#/gaps")
    gap = page.locator(".gaps > li", has_text="waters")
    expect(gap).to_contain_text(re.compile("Also asked as.*library: facilities"))
    press(gap, "Answer")
    text_field(gap).fill("The porter, on Fridays.")
    assert accessibility_faults(page) == []
    press(gap, "Store the answer")
    expect(gap).to_have_count(0)
    assert bob.search_first("Who waters the office plants?", library="facilities", tags="chores").verdict == "found"


def test_asking_shows_the_verdict_and_leaves_no_trace(page, site, bob):
    stored = bob.ingest_fragment(
        "Python 3.9 lost support in 2025.", answers="When does Python 3.9 lose support?", library="ops"
    )
    agent(site.services, "eve").give_feedback(stored.entry_id, "helped")
    before = (bob.get_gaps(), bob.get_usage())
    page.goto(f"{site.url}/#/?q=When does Python 3.12 lose support?")
    expect(page.locator(".verdict b")).to_have_text("weak: differs")
    expect(page.locator(".verdict mark")).to_have_text(["3.12"])
    expect(page.locator(".hit").first).to_contain_text(
        re.compile(r"Answers When does Python 3\.9.*ops · knowledge · 1 confirmation · bob, just now")
    )
    follow(page, "Overview")
    expect(page.locator(".tiles dd").first).to_have_text(str(before[1].asked))
    assert (bob.get_gaps(), bob.get_usage()) == before
    assert bob.search_first("When does Python 3.12 lose support?").claim.agent_id == "bob"


def test_the_overview_plots_use_by_day_and_agent(page, site):
    asker = agent(site.services, "plotter")
    asker.ingest_fragment("The lighthouse is 40 metres tall.")
    for question in ("How tall is the lighthouse?", "How tall is the lighthouse?", "Which zebra juggles quinces?"):
        asker.search_first(question)
    usage = asker.get_usage()
    page.goto(f"{site.url}/#/overview?days=7")
    expect(page.get_by_role("row", name="plotter").locator("td")).to_have_text(["3", "2", "0", "1", "0", "0"])
    expect(page.locator(".columns").first.locator("> *")).to_have_count(7)
    expect(page.get_by_role("img", name=f"{usage.days[max(usage.days)].found} found")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 360)])
def test_every_view_is_accessible_and_fits(page, site, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    views = ["graph?from=Rate+limits&to=Circuit", "overview", f"?entry={site.backoff}&version=2", "?do=add"]
    for view in (*views, "?q=retry"):
        page.goto(f"{site.url}/#/{view}")
        expect(page.locator("h1:visible, .verdict:visible").first).to_be_visible()
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert accessibility_faults(page) == [], view
        assert page.evaluate(
            "[...document.querySelectorAll('html, #report, #entry')].every(e => e.scrollWidth <= innerWidth)"
        )
    page.evaluate("document.querySelector('header').append(document.createElement('input'))")
    assert accessibility_faults(page) != []


def test_another_site_cannot_write_to_a_server_without_keys(browser, site, bob):
    with (
        web_server(lambda _: (200, {"Content-Type": "text/html"}, "<p>Elsewhere")) as other,
        browser.new_page() as page,
    ):
        page.goto(other.url)
        with page.expect_response("**/ingest_fragment") as reply:
            request = {"method": "POST", "mode": "no-cors", "body": '{"content": "Planted.", "tags": "planted"}'}
            page.evaluate("given => fetch(...given)", [f"{site.url}/v1/ingest_fragment", request])
    assert (reply.value.status, bob.get_recent(tags="planted")) == (403, [])


def test_an_empty_brain_says_what_to_do_and_a_key_sees_only_what_it_may_use(page, path, model):
    def controls():
        settle(page)
        return [text for text in page.locator(":is(a, button):visible").all_inner_texts() if WRITING.match(text)]

    def enter(key):
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    with served(path, model) as site:
        for view in ("", "?q=anything", "review", "gaps", "overview", "graph"):
            page.goto(f"{site.url}/#/{view}")
            expect(page.locator(".command:visible")).to_have_text(f"fleetbrain index FOLDER --brain {site.url}")
        ada = agent(site.services, "ada")
        shared = ada.ingest_fragment("A shared fact about [[Launch]].", review_after="2001-01-01").entry_id
        ours = ada.ingest_fragment("Launch", library="acme").entry_id
        ada.search_first("Who feeds the walrus?")
        follow(page, "Links")
        expect(page.locator(".tiles dd").first).to_have_text("2")
        Settings.change(site.services.store, {"record_gaps": False})

        page.goto("about:blank")
        _, reader = create_key(site.services.store, "rita", "ship", "read")
        _, writer = create_key(site.services.store, "walt", "ship", "write", libraries=["acme"], read_shared=True)
        page.goto(site.url)
        enter(reader)
        expect(page.locator("#who")).to_have_text("rita reads only · all libraries")
        for view, text in {
            f"?entry={ours}": "Provenance",
            "review": "A shared fact",
            "gaps": "not being recorded",
        }.items():
            page.goto(f"{site.url}/#/{view}")
            expect(page.locator("main")).to_contain_text(text)
            assert controls() == []

        page.goto(f"{site.url}/#/?entry={shared}")
        press(page, "Forget key")
        enter(writer)
        expect(page.locator("#who")).to_have_text("walt may write · acme, shared")
        assert controls() == ["New entry", "Still true"]
        follow(page, "New entry")
        text_field(page).fill("The launch is in May.")
        press(page, "Add")
        expect(titles(page).first).to_have_text("The launch is in May.")
        assert controls() == ["New entry", "Edit", "Correct", "Delete"]
        assert ada.get_recent(1)[0].library == "acme"
