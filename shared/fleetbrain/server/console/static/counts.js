// Counts of entries by day, category, agent and collection. Each bar leads to the entries that it counts.

import { call } from "./api.js";
import { el, section } from "./dom.js";
import { counted, date, number } from "./format.js";
import { href } from "./place.js";

const DAYS = 60;
const DAY_MS = 86_400_000;

export async function countsView(_place, signal) {
  const stats = await call("get_stats", {}, signal);
  const card = (title, content) => el("div.card", {}, section(title, content || el("p.quiet", {}, "None yet.")));
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Counts")),
    el("p.lede", {}, "Entries that search can find, embedded by ", el("code", {}, stats.model), "."),
    tiles({
      Entries: number(stats.entries),
      Passages: number(stats.chunks),
      Agents: number(Object.keys(stats.agents).length),
      Collections: number(Object.keys(stats.collections).length),
    }),
    card("New entries by day (UTC)", columns(stats.days)),
    el(
      "div.cards",
      {},
      card("By category", bars(stats.categories, "category")),
      card("By agent", bars(stats.agents, "agent_id")),
      card("By collection", bars(stats.collections, "collection")),
    ),
  ];
}

export function tiles(figures) {
  const tile = ([name, figure]) => el("div.card", {}, el("dt.eyebrow", {}, name), el("dd", {}, figure));
  return el("dl.tiles", {}, Object.entries(figures).map(tile));
}

function bars(counts, filter) {
  const rows = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const bar = ([name, count]) => {
    const link = { href: href({ [filter]: name }), "--share": count / rows[0][1] };
    return el("li", {}, el("a", link, el("span", {}, name), el("small", {}, number(count))));
  };
  return rows.length && el("ol.ranking.bars", {}, rows.map(bar));
}

/** The days up to the latest that has entries. A note may be dated in the future, which is not where to look. */
function columns(counts) {
  const last = Object.keys(counts).findLast((day) => Date.parse(day) <= Date.now() + DAY_MS);
  if (!last) return null;
  const before = (days) => new Date(Date.parse(last) - days * DAY_MS).toISOString().slice(0, 10);
  const days = Array.from({ length: DAYS }, (_, at) => before(DAYS - 1 - at));
  const most = Math.max(...days.map((day) => counts[day] ?? 0));
  const column = (day) => {
    if (!counts[day]) return el("span");
    const label = `${date(day)}: ${counted(counts[day], "entry", "entries")}`;
    return el("a", {
      href: href({ since: day, until: day }),
      title: label,
      "aria-label": label,
      "--share": counts[day] / most,
    });
  };
  const axis = [date(days[0]), `most in a day: ${number(most)}`, date(last)];
  return [
    el("div.columns", {}, days.map(column)),
    el(
      "p.axis",
      {},
      axis.map((text) => el("span", {}, text)),
    ),
  ];
}
