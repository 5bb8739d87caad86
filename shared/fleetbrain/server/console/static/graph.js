// The graph: a picture around one note, and the hubs and bridges to start from.

import { call } from "./api.js";
import { tiles } from "./counts.js";
import { el, empty, fill, section } from "./dom.js";
import { counted, number } from "./format.js";
import { picture } from "./picture.js";
import { href } from "./place.js";
import { load, region } from "./region.js";

const KINDS = { all: "Both", explicit: "Links", semantic: "Similar" };
const LISTED = 8;

// A walk from note to note keeps the last picture up while the next loads, and asks for each report once.
const stage = el("div.card.stage");
const answers = new Map();

function once(tool, given) {
  const key = JSON.stringify([tool, given]);
  if (!answers.has(key)) {
    answers.set(key, call(tool, given));
    answers.get(key).catch(() => answers.delete(key));
  }
  return answers.get(key);
}

export async function graphView({ note, kind = "all", collection }, signal) {
  const place = { view: "graph", note, kind: kind !== "all" && kind, collection };
  const linkTo = ({ entry_id }) => href({ ...place, note: entry_id });
  if (!stage.isConnected) {
    answers.clear();
    fill(stage);
  }
  const report = (name) => once("analyze_graph", { report: name, limit: LISTED, kind, collection });
  const ranking = (name, measure) =>
    region(signal, async () => {
      const notes = await report(name);
      const row = (each) =>
        el("li", {}, el("a", { href: linkTo(each) }, el("span", {}, each.title), el("small", {}, measure(each))));
      return notes.length ? el("ol.ranking", {}, notes.map(row)) : el("p.quiet", {}, "None yet.");
    });
  const around = async () => {
    const start = note ?? (await report("hubs"))[0]?.entry_id;
    if (!start) return empty("No notes are connected yet", "Wikilinks and notes on the same subject make the edges.");
    const found = await call("get_connections", { note: start, depth: 2, kind, collection }, signal);
    const centreLink = href({ entry: found.entry_id });
    return [picture(found, linkTo, { most: 8, centreLink }), el("a.onward", { href: centreLink }, "Read this note →")];
  };
  load(stage, around, () => note && stage.querySelector(".centre")?.focus({ preventScroll: true }));
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Graph"), collections(place, signal), kinds(place, kind)),
    el("p.lede", {}, "What leads to a note, and where it leads. Choose any note to move there."),
    stage,
    region(signal, async () => totals(await report("stats"))),
    el(
      "div.cards",
      {},
      el(
        "div.card",
        {},
        section(
          "Hubs: the most connected",
          ranking("hubs", (hub) => counted(hub.total_degree, "edge")),
        ),
      ),
      el(
        "div.card",
        {},
        section(
          "Bridges: between topics",
          ranking("bridges", (bridge) => `${(bridge.betweenness * 100).toFixed(1)}% of paths`),
        ),
      ),
    ),
  ];
}

function kinds(place, chosen) {
  const link = ([kind, label]) => el("a", { href: href({ ...place, kind }), "aria-current": kind === chosen }, label);
  return el("nav.switch", { "aria-label": "Kind of edge" }, Object.entries(KINDS).map(link));
}

function collections(place, signal) {
  const onchange = ({ target }) => (location.hash = href({ ...place, note: null, collection: target.value }));
  const option = (value) => el("option", { value, selected: value === place.collection }, value);
  return region(signal, async () => {
    const names = Object.keys((await once("get_stats", {})).collections);
    const all = el("option", { value: "" }, "All collections");
    return names.length && el("select", { "aria-label": "Collection", onchange }, all, names.map(option));
  });
}

function totals(stats) {
  return tiles({
    Notes: number(stats.total_nodes),
    Links: number(stats.explicit_edges),
    "Edges by meaning": number(stats.semantic_edges),
    "Unconnected notes": number(stats.isolated_nodes),
  });
}
