// The list of entries: what matches the query, or without one the newest.

import { call } from "./api.js";
import { byId, el, empty } from "./dom.js";
import { offerChoices } from "./filters.js";
import { ago, counted } from "./format.js";
import { passage } from "./passage.js";
import { beside, here } from "./place.js";
import { load } from "./region.js";

const PAGE = 30;
const RELEVANT = 0.5; // search_brain's own threshold: what an agent is shown
const [hits, summary] = ["hits", "summary"].map(byId);

export function showList({ q = "", include_inactive, ...rest }, changed) {
  if (!changed) return markOpenEntry();
  const filters = include_inactive ? { ...rest, include_inactive: true } : rest;
  let hadFocus = false;
  const build = async (signal) => {
    const content = await (q.trim() ? matches(q, filters, signal) : newest(filters, 0, signal));
    offerChoices();
    hadFocus = hits.contains(document.activeElement); // The reader arrowed down before this reply came.
    return content;
  };
  load(hits, build, () => {
    const found = hits.querySelectorAll(":scope > ol .hit").length;
    const tally = `${found === PAGE ? "Best " : ""}${counted(found, "match", "matches")}`;
    summary.textContent = hits.querySelector(".problem") ? "" : q.trim() ? tally : "Newest first";
    byId("list").scrollTop = 0;
    markOpenEntry();
    if (hadFocus) hits.querySelector("a, summary")?.focus();
  });
}

async function matches(query, filters, signal) {
  // With threshold 0 a miss records no gap, so half-typed words never reach the fleet's list.
  const found = await call("search_brain", { query, threshold: 0, limit: PAGE, ...filters }, signal);
  const strong = found.filter((hit) => hit.score >= RELEVANT);
  const weak = found.slice(strong.length);
  return [
    strong.length
      ? rows(strong, query)
      : empty("Nothing relevant is stored", "An agent asking this would get no hits."),
    weak.length &&
      el(
        "details.weaker",
        {},
        el("summary", {}, counted(weak.length, "weaker match", "weaker matches")),
        rows(weak, query),
      ),
  ];
}

async function newest(filters, offset, signal) {
  const found = await call("get_recent", { limit: PAGE, offset, ...filters }, signal);
  if (!found.length && !offset) {
    if (Object.keys(filters).length) return empty("No entry passes these filters", "Clear one to see more.");
    return empty("This brain is empty", ["Fill it with ", el("code", {}, "fleetbrain index FOLDER"), "."]);
  }
  const rest = el("div");
  const older = () =>
    load(
      rest,
      () => newest(filters, offset + PAGE, signal),
      () => rest.querySelector("a")?.focus(),
    );
  if (found.length === PAGE) rest.append(el("button.more", { type: "button", onclick: older }, "Show older"));
  return [rows(found), rest];
}

const rows = (found, query) =>
  el(
    "ol",
    {},
    found.map((hit) => el("li", {}, row(hit, query))),
  );

function row(hit, query) {
  return el(
    "a.hit",
    { href: beside({ entry: hit.entry_id, at: query && hit.offset }), "data-entry": hit.entry_id },
    el("strong", { dir: "auto" }, hit.title),
    query && el("span.score", { title: "Score, from 0 to 1" }, hit.score.toFixed(2)),
    el("p", { dir: "auto" }, query && hit.heading && el("b", {}, `${hit.heading}: `), passage(hit, query)),
    el("small", {}, `${hit.category} · ${hit.collection ?? hit.source_ship} · `, ago(hit.created_at)),
  );
}

export function markOpenEntry() {
  const { entry } = here();
  for (const link of hits.querySelectorAll(".hit")) link.ariaCurrent = link.dataset.entry === entry ? "true" : null;
}
