// Figures and bars. CSS draws them from each one's `--share`, so they follow the theme and the width by themselves.

import { el, section } from "./dom.js";
import { date, number } from "./format.js";
import { href } from "./place.js";

const DAY_MS = 86_400_000;

export const card = (title, content) => el("div.card", {}, section(title, content || el("p.quiet", {}, "None yet.")));

export function tiles(figures) {
  const tile = ([name, figure]) => el("div.card", {}, el("dt.eyebrow", {}, name), el("dd", {}, figure));
  return el("dl.tiles", {}, Object.entries(figures).map(tile));
}

/** Each bar leads to the entries that it counts. */
export function bars(counts, filter) {
  const rows = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const bar = ([name, count]) => {
    const link = { href: href({ [filter]: name }), "--share": count / rows[0][1] };
    return el("li", {}, el("a", link, el("span", {}, name), el("small", {}, number(count))));
  };
  return rows.length && el("ol.ranking.bars", {}, rows.map(bar));
}

export const daysUpTo = (last, length) =>
  Array.from({ length }, (_, at) => new Date(last - (length - 1 - at) * DAY_MS).toISOString().slice(0, 10));

/** `partsOf(day)` gives the pairs of name and count that are stacked in its column. */
export function columns(days, partsOf, linkTo) {
  const sum = (day) => partsOf(day).reduce((sum, [, count]) => sum + count, 0);
  const most = Math.max(...days.map(sum));
  const column = (day) => {
    if (!sum(day)) return el("span");
    const parts = partsOf(day).filter(([, count]) => count);
    const label = `${date(day)}: ${parts.map(([name, count]) => `${number(count)} ${name}`).join(", ")}`;
    const blocks = parts.map(([name, count]) => el(`i.${name}`, { "--share": count / most }));
    const named = { title: label, "aria-label": label };
    return linkTo ? el("a", { href: linkTo(day), ...named }, blocks) : el("span", { role: "img", ...named }, blocks);
  };
  const axis = [date(days[0]), `most in a day: ${number(most)}`, date(days.at(-1))].map((text) => el("span", {}, text));
  return [el("div.columns", {}, days.map(column)), el("p.axis", {}, axis)];
}
