// The questions that agents asked and the brain could not answer.

import { call } from "./api.js";
import { el, empty } from "./dom.js";
import { ago, number } from "./format.js";
import { href } from "./place.js";

export async function gapsView(_place, signal) {
  const gaps = await call("get_gaps", { limit: 100 }, signal);
  const none = empty("No open gaps", "A question that the brain cannot answer appears here until it is answered.");
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Gaps")),
    el(
      "p.lede",
      {},
      "What agents asked and the brain still cannot answer, most asked first. Rewordings count together.",
    ),
    el("div.card", {}, gaps.length ? el("ol.gaps", {}, gaps.map(row)) : none),
  ];
}

function row(gap) {
  return el(
    "li",
    {},
    el("b", { title: "Times asked" }, `${number(gap.count)}×`),
    el("a", { href: href({ q: gap.query }), dir: "auto" }, gap.query),
    el(
      "p.byline",
      {},
      gap.agents.map((agent) => el("span.chip", {}, agent)),
      el("span", {}, "last asked ", ago(gap.last_asked)),
      el("span", {}, gap.verdict === "weak" ? "only related entries" : "nothing stored"),
      gap.wordings.slice(1).map((wording) => el("q", { dir: "auto" }, wording)),
    ),
  );
}
