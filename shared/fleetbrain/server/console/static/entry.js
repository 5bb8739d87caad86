// One entry: its text, and beside it where it came from, its history and its connections.

import { call } from "./api.js";
import { byId, el, empty, fill, section } from "./dom.js";
import { ago, moment } from "./format.js";
import { markOpenEntry } from "./list.js";
import { picture } from "./picture.js";
import { beside, href } from "./place.js";
import { provenance, versions } from "./provenance.js";
import { cancel, load, problem, region } from "./region.js";
import { reveal, text } from "./text.js";

const pane = byId("entry");

export function showEntry(wanted) {
  document.title = "fleetbrain";
  if (!wanted.entry && !wanted.note) return cancel(fill(pane, welcome()));
  const build = (signal) => entryView(wanted, signal);
  load(pane, build, () => {
    const heading = pane.querySelector("h1");
    pane.scrollTop = 0;
    if (heading) document.title = `${heading.textContent} · fleetbrain`;
    if (!document.activeElement.matches("input")) heading?.focus({ preventScroll: true });
    if (wanted.at) reveal(pane, Number(wanted.at));
  });
}

function welcome() {
  const keys = { "/": "search", "↑ ↓": "move", Enter: "open", Esc: "back to the list" };
  return empty(
    "Choose an entry",
    Object.entries(keys).map(([key, does]) => el("span", {}, el("kbd", {}, key), ` ${does}`)),
  );
}

async function entryView(wanted, signal) {
  const entry_id = wanted.entry ?? (await resolve(wanted, signal));
  const version = wanted.version && Number(wanted.version);
  const [past, entry] = await Promise.all([
    call("get_history", { entry_id }, signal),
    call("get_entry", { entry_id, version, max_chars: 1 }, signal).catch((error) => {
      if (error.code === "not_found") return error; // A deleted entry still has a history to show.
      throw error;
    }),
  ]);
  const history = section("History", versions(entry_id, past, entry.version));
  if (entry instanceof Error) return layout([heading(past[0].title), problem(entry)], history);

  const expired = Date.parse(entry.expires_at) <= Date.now();
  const inGraph = entry.version === past[0].version && !past[0].deleted && !entry.superseded_by && !expired;
  const ask = () => call("get_connections", { note: entry_id }, signal);
  const first = inGraph ? ask() : Promise.resolve(null);
  const body = await text(
    entry,
    first.catch(() => null),
    { until: Number(wanted.at) },
    signal,
  );
  return layout(
    [header(entry), notices(entry, past[0], expired), el("div.prose", {}, body)],
    [inGraph && connections(entry, first, ask, signal), provenance(entry), history],
  );
}

async function resolve({ note, within }, signal) {
  const found = await call("get_connections", { note, collection: within, kind: "explicit" }, signal);
  history.replaceState(null, "", beside({ entry: found.entry_id }));
  markOpenEntry();
  return found.entry_id;
}

function layout(main, aside) {
  const back = el("a.back", { href: beside({}) }, "← Back to the list");
  return el("div.sheet", {}, el("div", {}, back, main), el("aside", { "aria-label": "About this entry" }, aside));
}

const heading = (title) => el("h1", { tabindex: -1, dir: "auto" }, title);

function header(entry) {
  const tags = entry.tags.split(",").filter(Boolean);
  return el(
    "header",
    {},
    heading(entry.title),
    el(
      "p.byline",
      {},
      el("a.chip.accent", { href: href({ category: entry.category }) }, entry.category),
      tags.map((tag) => el("a.chip", { href: href({ tags: tag }) }, `#${tag}`)),
      el("span", {}, `${entry.agent_id}, `, ago(entry.created_at)),
    ),
  );
}

function notices(entry, newest, expired) {
  const link = (entry_id, label) => el("a", { href: beside({ entry: entry_id }) }, label);
  const warning = (...words) => el("p.notice.warning", {}, words);
  const state = newest.deleted ? "The entry has been deleted." : link(entry.entry_id, "Read the current one");
  return [
    (entry.version < newest.version || newest.deleted) &&
      warning(`This is version ${entry.version} of ${newest.version}. `, state),
    entry.superseded_by &&
      warning(
        "This entry was corrected, and is left out of search. ",
        link(entry.superseded_by, "Read the correction"),
      ),
    expired && warning("This entry is left out of search: it expired on ", moment(entry.expires_at), "."),
    entry.supersedes && el("p.notice", {}, "This corrects ", link(entry.supersedes, "an earlier entry"), "."),
    entry.answers?.map((question) => el("p.notice", {}, "Stored to answer ", el("q", {}, question))),
  ];
}

function connections(entry, first, ask, signal) {
  const unread = [first];
  const graph = href({ view: "graph", note: entry.entry_id });
  const build = async () => [
    picture(await (unread.pop() ?? ask()), (note) => beside({ entry: note.entry_id }), { most: 6 }),
    el("a.onward", { href: graph }, "Open in the graph →"),
  ];
  return section("Connections", region(signal, build));
}
