// Draws the view that the address names.

import { countsView } from "./counts.js";
import { byId, fill } from "./dom.js";
import { showEntry } from "./entry.js";
import { showFilters } from "./filters.js";
import { gapsView } from "./gaps.js";
import { graphView } from "./graph.js";
import "./keyboard.js";
import { showList } from "./list.js";
import { here, href, pick, searchOf } from "./place.js";
import { cancel, load } from "./region.js";

const REPORTS = new Map([
  ["graph", graphView],
  ["gaps", gapsView],
  ["counts", countsView],
]);
const [entries, report] = ["entries", "report"].map(byId);
let drawn = {};

function draw() {
  const place = here();
  const view = REPORTS.has(place.view) ? place.view : "entries";
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  entries.hidden = view !== "entries";
  report.hidden = !entries.hidden;
  showFilters(searchOf(place));
  if (view === "entries") drawEntries(place);
  else drawReport(view, place);
}

function drawEntries(place) {
  cancel(fill(report));
  const wanted = pick(place, ["entry", "note", "within", "version", "at"]);
  const now = { list: href(searchOf(place)), entry: href(wanted) };
  entries.classList.toggle("reading", Boolean(wanted.entry || wanted.note));
  showList(searchOf(place), now.list !== drawn.list);
  if (now.entry !== drawn.entry || now.list !== drawn.list) showEntry(wanted);
  drawn = now;
}

function drawReport(view, place) {
  if (drawn.view !== view) fill(report);
  drawn = { view };
  document.title = `${document.querySelector("[aria-current=page]").textContent} · fleetbrain`;
  const build = (signal) => REPORTS.get(view)(place, signal);
  load(report, build, () => {
    report.scrollTop = 0;
    if (document.activeElement === document.body) report.querySelector("h1")?.focus({ preventScroll: true });
  });
}

addEventListener("hashchange", draw);
draw();
