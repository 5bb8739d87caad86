// What the brain has saved its agents, and what it holds.

import { call } from "./api.js";
import { bars, card, columns, daysUpTo, tiles } from "./charts.js";
import { el, empty } from "./dom.js";
import { counted, number } from "./format.js";
import { href } from "./place.js";
import { ifEmpty } from "./viewer.js";

const PERIODS = [7, 30, 90];
const VERDICTS = ["found", "weak", "claimed", "missing"];
const COLUMNS = {
  asked: "Asked",
  found: "Searches saved",
  weak: "Weak",
  missing: "Missing",
  helped: "Helped",
  misled: "Misled",
};

export async function overview(place, signal) {
  const period = PERIODS.find((each) => each === Number(place.days)) ?? 30;
  const days = daysUpTo(Date.now(), period);
  const [usage, stats] = await Promise.all([
    call("get_usage", { since: days[0] }, signal),
    call("get_stats", {}, signal),
  ]);
  const choice = (each) =>
    el("a", { href: href({ view: "overview", days: each }), "aria-current": each === period }, `${each} days`);
  return [
    el(
      "header",
      {},
      el("h1", { tabindex: -1 }, "Overview"),
      el("nav.switch", { "aria-label": "Period" }, PERIODS.map(choice)),
    ),
    el("p.lede", {}, "Each question that was found is a web search saved. Searches in the console do not count."),
    !stats.entries && el("div.card", {}, await ifEmpty(null, signal)),
    use(usage, days),
    stats.entries && holdings(stats),
  ];
}

function use(usage, days) {
  if (!Object.keys(usage.agents).length) {
    const advice = ["Connect one with ", el("code", {}, "fleetbrain connect"), ", and its questions are counted here."];
    return el("div.card", {}, empty("No agent has asked in this period", advice));
  }
  const stack = (counts) => VERDICTS.map((verdict) => [verdict, counts?.[verdict] ?? 0]);
  const share = usage.asked && ` (${Math.round((100 * usage.found) / usage.asked)}%)`;
  const legend = VERDICTS.map((verdict) => el(`span.${verdict}`, {}, `${verdict} ${number(usage[verdict])}`));
  return [
    tiles({
      Questions: number(usage.asked),
      "Web searches saved": [number(usage.found), el("small", {}, share)],
      Helped: number(usage.helped),
      Misled: number(usage.misled),
    }),
    card("Questions by day (UTC)", [columns(days, (day) => stack(usage.days[day])), el("p.legend", {}, legend)]),
    card("Questions by agent", byAgent(usage.agents, stack)),
  ];
}

function byAgent(agents, stack) {
  const rows = Object.entries(agents).sort(([, a], [, b]) => b.asked - a.asked);
  const most = rows[0][1].asked || 1;
  const row = ([name, counts]) => {
    const parts = stack(counts).map(([verdict, count]) => el(`i.${verdict}`, { "--share": count / most }));
    const figures = Object.keys(COLUMNS).map((key) => el("td", {}, number(counts[key])));
    return el("tr", {}, el("th", { scope: "row" }, name, el("span.stack", {}, parts)), figures);
  };
  const heads = ["Agent", ...Object.values(COLUMNS)].map((name) => el("th", { scope: "col" }, name));
  return el("div.table", { tabindex: 0 }, el("table.agents", {}, el("tr", {}, heads), rows.map(row)));
}

function holdings(stats) {
  // A note may be dated in the future, which is not where to look.
  const last = Object.keys(stats.days).findLast((day) => Date.parse(day) <= Date.now());
  const linkTo = (day) => href({ since: day, until: day });
  const days = last && columns(daysUpTo(Date.parse(last), 60), (day) => [["new", stats.days[day] ?? 0]], linkTo);
  return [
    el("h2", {}, counted(stats.entries, "entry", "entries")),
    el("p.lede", {}, `${counted(stats.chunks, "passage")}, embedded by `, el("code", {}, stats.model), "."),
    card("New entries by day (UTC)", days),
    el(
      "div.cards",
      {},
      card("By category", bars(stats.categories, "category")),
      card("By first author", bars(stats.agents, "touched_by")),
      card("By collection", bars(stats.collections, "collection")),
    ),
  ];
}
