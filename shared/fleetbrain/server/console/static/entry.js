// One entry: its text, what can be done with it, and beside it where it came from, its history and its connections.

import { call, step } from "./api.js";
import { changes } from "./changes.js";
import { byId, el, empty, fill, section } from "./dom.js";
import { draftText } from "./drafts.js";
import { addForm, correctionForm, editForm } from "./editors.js";
import { byline, counted } from "./format.js";
import { markOpenEntry } from "./list.js";
import { notices } from "./notices.js";
import { picture } from "./picture.js";
import { beside, here, href } from "./place.js";
import { provenance, versions } from "./provenance.js";
import { cancel, load, region } from "./region.js";
import { reveal, text } from "./text.js";
import { viewer } from "./viewer.js";
import { action, confirmTrue, remove, restore } from "./writes.js";

const pane = byId("entry");

export function showEntry(wanted, query) {
  document.title = "fleetbrain";
  if (!wanted.entry && !wanted.note && !wanted.do) return cancel(fill(pane, welcome()));
  const left = history.state;
  const build = (signal) => (wanted.do ? editorView(wanted, signal) : entryView({ ...wanted, query }, left, signal));
  load(pane, build, () => {
    const heading = pane.querySelector("h1");
    if (heading) document.title = `${heading.textContent} · fleetbrain`;
    pane.scrollTop = 0;
    const spot = pane.querySelector("textarea") ?? reveal(pane, wanted.heading) ?? heading;
    if (document.activeElement !== byId("query")) spot?.focus({ preventScroll: true });
    if (left) pane.scrollTop = left.top;
  });
}

// So that Back, Forward and a reload return to the same line.
function rememberPlace() {
  if (pane.ariaBusy || !pane.checkVisibility()) return;
  const until = Number([...pane.querySelectorAll("[data-at]")].at(-1)?.dataset.at ?? 0);
  history.replaceState({ top: pane.scrollTop, until }, "");
}
pane.addEventListener("scrollend", rememberPlace);
addEventListener("click", rememberPlace, { capture: true });

function welcome() {
  const keys = { "/": "search", "↑ ↓": "move", Enter: "open", Esc: "back to the list" };
  return empty(
    "Choose an entry",
    Object.entries(keys).map(([key, does]) => el("span", {}, el("kbd", {}, key), ` ${does}`)),
  );
}

async function editorView(wanted, signal) {
  if (wanted.do === "recover") return layout([el("header", {}, heading("Unsaved text")), draftText(wanted.draft)]);
  const me = await viewer();
  if (!me.writes) return empty("This key only reads", "Forget it, and enter one that may write.");
  const page = (title, lede, form) => layout([el("header", {}, heading(title), el("p.quiet", {}, lede)), form]);
  if (wanted.do === "edit") {
    return page("Edit", "This makes a new version of the same entry.", await editForm(me, wanted.entry, signal));
  }
  if (wanted.do === "correct") {
    const lede = "Say what is true now. The old entry leaves search, and points to this one.";
    return page("Correct", lede, await correctionForm(me, wanted.entry, signal));
  }
  return page("New entry", "Keep it to one topic, and complete in itself.", addForm(me, wanted.question, here()));
}

async function entryView(wanted, left, signal) {
  const entry_id = wanted.entry ?? (await resolve(wanted, signal));
  const [me, past, standing] = await Promise.all([
    viewer(),
    call("get_history", { entry_id }, signal),
    step("standing", { entry_id }, signal),
  ]);
  const newest = { ...past[0], entry_id };
  // Of a deleted entry, the last text is shown.
  const version = Number(wanted.version) || (newest.deleted ? past.find((each) => !each.deleted)?.version : undefined);
  const entry = await call("get_entry", { entry_id, version, max_chars: 1 }, signal);
  const isNewest = entry.version === newest.version && !newest.deleted;
  const inGraph = isNewest && !["corrected", "expired"].includes(standing.state);
  const ask = () => call("get_connections", { note: entry_id }, signal);
  const first = inGraph ? ask() : Promise.resolve(null);
  const body = await text(
    entry,
    first.catch(() => null),
    { ...wanted, until: left?.until },
    signal,
  );
  const before = wanted.version && past.find((each) => each.version < entry.version)?.version;
  const difference = () => changes(entry_id, before, entry.version, signal);
  return layout(
    [
      header(entry, standing, actions(me, entry, newest, standing, wanted)),
      notices(entry, newest, standing),
      before && section(`What changed since version ${before}`, region(signal, difference)),
      el("div.prose", {}, body),
    ],
    [
      inGraph && connections(entry, first, ask, signal),
      provenance(entry),
      section("History", versions(entry_id, past, entry.version)),
    ],
  );
}

async function resolve({ note, within, heading }, signal) {
  const found = await call("get_connections", { note, collection: within, kind: "explicit" }, signal);
  history.replaceState(null, "", beside({ entry: found.entry_id, heading }));
  markOpenEntry();
  return found.entry_id;
}

function layout(main, aside) {
  const back = el("a.back", { href: beside({}) }, "← Back to the list");
  return el(
    "div.sheet",
    {},
    el("div", {}, back, main),
    aside && el("aside", { "aria-label": "About this entry" }, aside),
  );
}

const heading = (title) => el("h1", { tabindex: -1, dir: "auto" }, title);

function header(entry, { confirmations }, buttons) {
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
      el("span", {}, byline(entry), confirmations && ` · ${counted(confirmations, "confirmation")}`),
    ),
    el("p.actions", {}, buttons),
  );
}

function actions(me, entry, newest, { state, reports }, { version, at, raw }) {
  const link = (label, place) => el("a.button", { href: beside({ entry: entry.entry_id, ...place }) }, label);
  const source = link(raw ? "Formatted" : "As written", { version, at, raw: !raw && "yes" });
  if (entry.version !== newest.version || newest.deleted) {
    const bringBack = () => restore(newest, entry.version, beside({ entry: entry.entry_id }));
    return [me.changes(entry) && action(version ? "Restore this version" : "Restore", bringBack), source];
  }
  return [
    me.writes && ["disputed", "stale"].includes(state) && action("Still true", () => confirmTrue(entry, reports)),
    me.changes(entry) && [
      link("Edit", { do: "edit" }),
      !entry.superseded_by && link("Correct", { do: "correct" }),
      action("Delete", () => remove(entry)),
    ],
    source,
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
