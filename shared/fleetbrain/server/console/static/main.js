// Draws the view that the address names.

import { byId, fill } from "./dom.js";
import { showEntry } from "./entry.js";
import { showFilters } from "./filters.js";
import { gapsView } from "./gaps.js";
import { graphView } from "./graph.js";
import "./keyboard.js";
import { showList } from "./list.js";
import { overview } from "./overview.js";
import { here, href, pick, searchOf } from "./place.js";
import { cancel, load } from "./region.js";
import { reviewView } from "./review.js";

const REPORTS = new Map([
  ["review", reviewView],
  ["gaps", gapsView],
  ["graph", graphView],
  ["overview", overview],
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
  const wanted = pick(place, ["entry", "note", "within", "version", "at", "heading", "raw", "do", "question", "draft"]);
  const now = { list: href(searchOf(place)), entry: href(wanted) };
  entries.classList.toggle("reading", Boolean(wanted.entry || wanted.note || wanted.do));
  showList(searchOf(place), now.list !== drawn.list);
  if (now.entry !== drawn.entry || now.list !== drawn.list) showEntry(wanted, place.q);
  drawn = now;
}

function drawReport(view, place) {
  const arrived = drawn.view !== view;
  if (arrived) fill(report);
  cancel(fill(byId("entry")));
  drawn = { view };
  document.title = `${document.querySelector("[aria-current=page]").textContent} · fleetbrain`;
  const build = (signal) => REPORTS.get(view)(place, signal);
  load(report, build, () => {
    if (arrived) report.scrollTop = 0;
    if (document.activeElement === document.body) {
      const spot = report.querySelector(".way a") ?? (place.note && report.querySelector(".centre"));
      (spot || report.querySelector("h1"))?.focus({ preventScroll: true });
    }
  });
}

addEventListener("hashchange", draw);
addEventListener("written", () => {
  drawn = { view: drawn.view };
  draw();
});
draw();
