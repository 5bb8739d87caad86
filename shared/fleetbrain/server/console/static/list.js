// The list of entries: what an agent would get for the query, or without one the newest.

import { step } from "./api.js";
import { byId, el, empty } from "./dom.js";
import { offerChoices } from "./filters.js";
import { byline, counted } from "./format.js";
import { passage } from "./passage.js";
import { beside, here } from "./place.js";
import { load } from "./region.js";
import { verdict } from "./verdict.js";
import { ifEmpty, viewer } from "./viewer.js";

const [hits, summary] = ["hits", "summary"].map(byId);

export function showList({ q = "", show, ...rest }, changed) {
  if (!changed) return markOpenEntry();
  const filters = show === "all" ? { ...rest, include_inactive: true } : rest;
  const build = async (signal) => {
    const say = (words) => signal.aborted || (summary.textContent = words);
    say("");
    await viewer();
    const asks = q.trim() && show !== "deleted";
    const unasked =
      q.trim() && !asks && el("p.notice", {}, "Deleted entries cannot be searched. These are all of them.");
    const kind = show === "deleted" ? "deleted" : "newest";
    const content = await (asks ? answers(q, filters, say, signal) : listed(kind, filters, 0, say, signal));
    offerChoices();
    return [unasked, content];
  };
  load(hits, build, () => {
    byId("list").scrollTop = 0;
    markOpenEntry();
    hits.dispatchEvent(new Event("drawn"));
  });
}

async function answers(query, filters, say, signal) {
  const [me, found] = await Promise.all([viewer(), step("ask", { query, ...filters }, signal)]);
  say(`${found.rows.length >= 30 ? "Best " : ""}${counted(found.rows.length, "match", "matches")}`);
  const weaker = el("summary", {}, counted(found.weaker.length, "weaker match", "weaker matches"));
  return [
    verdict(me, query, found),
    found.rows.length ? rows(found.rows, query) : !found.weaker.length && (await ifEmpty(null, signal)),
    found.weaker.length && el("details.weaker", {}, weaker, rows(found.weaker, query)),
  ];
}

async function listed(kind, filters, offset, say, signal) {
  const found = await step(kind, { offset, ...filters }, signal);
  if (!offset) {
    const tell = ({ total }) =>
      say(`${counted(total, "entry", "entries")}, ${kind === "deleted" ? "last deleted" : "newest"} first`);
    if (kind === "deleted") tell(found);
    else step("total", filters, signal).then(tell, () => say("Newest first"));
  }
  if (!found.rows.length && !offset) {
    const none = empty("No entry passes these filters", "Clear one to see more.");
    return kind === "deleted" ? none : ifEmpty(none, signal);
  }
  const rest = el("div");
  const older = () =>
    load(
      rest,
      () => listed(kind, filters, found.next_offset, say, signal),
      () => rest.querySelector("a")?.focus(),
    );
  if (found.next_offset) rest.append(el("button.more", { type: "button", onclick: older }, "Show older"));
  return [rows(found.rows), rest];
}

const rows = (found, query) =>
  el(
    "ol",
    {},
    found.map((hit) => el("li", {}, row(hit, query))),
  );

function row(hit, query) {
  const start = hit.offset ?? 0;
  const at = query && `${start}-${start + [...hit.content].length}`;
  const facts = [
    hit.library,
    hit.collection ?? hit.category,
    hit.confirmations && counted(hit.confirmations, "confirmation"),
  ];
  return el(
    "a.hit",
    { href: beside({ entry: hit.entry_id, at }), "data-entry": hit.entry_id },
    el("strong", { dir: "auto" }, hit.state && [el(`span.chip.${hit.state}`, {}, hit.state), " "], hit.title),
    query && el("span.score", { title: "Score, from 0 to 1" }, hit.score.toFixed(2)),
    hit.question && el("p", {}, "Answers ", el("q", { dir: "auto" }, hit.question)),
    (query || hit.content !== hit.title) &&
      el("p", { dir: "auto" }, query && hit.heading && el("b", {}, `${hit.heading}: `), passage(hit, query)),
    el(
      "small",
      {},
      facts.filter(Boolean).map((fact) => `${fact} · `),
      byline(hit),
    ),
  );
}

export function markOpenEntry() {
  const { entry } = here();
  for (const link of hits.querySelectorAll(".hit")) link.ariaCurrent = link.dataset.entry === entry ? "true" : null;
}
