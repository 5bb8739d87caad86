// The graph: a picture around one note, the path between two, and the hubs and bridges to start from.

import { call, step } from "./api.js";
import { card, tiles } from "./charts.js";
import { el, empty } from "./dom.js";
import { counted, number } from "./format.js";
import { picture } from "./picture.js";
import { href } from "./place.js";
import { problem, region } from "./region.js";
import { ifEmpty } from "./viewer.js";

const KINDS = { all: "Both", explicit: "Links", semantic: "Similar" };
const LISTED = 8;

export async function graphView({ note, kind = "all", collection, from, to }, signal) {
  const place = { view: "graph", note, kind: kind !== "all" && kind, collection };
  const [{ collections }, content] = await Promise.all([
    call("get_stats", {}, signal),
    notes(place, { kind, collection }, { from, to }, signal).catch((error) => {
      if (error.code === "unavailable") throw error;
      return problem(error); // The menus stay, since a graph that is too large needs a collection.
    }),
  ]);
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Graph"), menu(place, Object.keys(collections)), kinds(place, kind)),
    el(
      "p.lede",
      {},
      "What leads to a note, and where it leads. Choose any note to move there; +N counts its other neighbours.",
    ),
    content,
  ];
}

async function notes(place, scope, ends, signal) {
  const report = (name) => call("analyze_graph", { report: name, limit: LISTED, ...scope }, signal);
  const linkTo = ({ entry_id }) => href({ ...place, note: entry_id });
  const [stats, hubs] = await Promise.all([report("stats"), report("hubs")]);
  const start = place.note ?? hubs[0]?.entry_id;
  if (!start) {
    const advice = empty("No notes are connected yet", "Wikilinks and notes on the same subject make the edges.");
    return [el("div.card", {}, await ifEmpty(advice, signal)), totals(stats)];
  }
  const found = await step("around", { note: start, ...scope }, signal);
  const centreLink = href({ entry: found.entry_id });
  const ranking = (ranked, measure) => {
    const row = (each) => el("a", { href: linkTo(each) }, el("span", {}, each.title), el("small", {}, measure(each)));
    return ranked.length
      ? el(
          "ol.ranking",
          {},
          ranked.map((each) => el("li", {}, row(each))),
        )
      : el("p.quiet", {}, "None yet.");
  };
  const bridges = async () =>
    ranking(await report("bridges"), (each) => `${(each.betweenness * 100).toFixed(1)}% of paths`);
  const way = ends.from && ends.to && (await path(ends, scope, linkTo, signal));
  return [
    el("div.card", {}, pathForm(place, { from: ends.from ?? found.title, to: ends.to }), way),
    el(
      "div.card.stage",
      {},
      picture(found, linkTo, { most: LISTED, centreLink }),
      el("a.onward", { href: centreLink }, "Read this note →"),
    ),
    totals(stats),
    el(
      "div.cards",
      {},
      card(
        "Hubs: the most connected",
        ranking(hubs, (hub) => counted(hub.total_degree, "edge")),
      ),
      card("Bridges: between topics", region(signal, bridges)),
    ),
  ];
}

function pathForm(place, ends) {
  const field = (label, name) =>
    el(
      "label",
      {},
      label,
      el("input", { name, value: ends[name], required: true, placeholder: "A title, or part of one" }),
    );
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = href({ ...place, ...Object.fromEntries(new FormData(event.target)) });
  };
  return el(
    "form.ends",
    { onsubmit, "aria-label": "Path" },
    field("From", "from"),
    field("To", "to"),
    el("button", {}, "Find a path"),
  );
}

async function path({ from, to }, scope, linkTo, signal) {
  const found = await step("way", { start: from, end: to, ...scope }, signal).catch((error) => error);
  if (found instanceof Error) return problem(found);
  if (!found.notes.length) return el("p.way", {}, "No path leads from either note to the other.");
  const stop = (note) =>
    el(
      "li",
      {},
      note.type && el("small", {}, note.type === "explicit" ? "links to" : "resembles"),
      el(`a.node.${note.type ?? "explicit"}`, { href: linkTo(note) }, el("span", { dir: "auto" }, note.title)),
    );
  return [
    found.backwards && el("p.way", {}, "No path leads that way, but one leads back."),
    el("ol.way", { "aria-label": "Shortest path" }, found.notes.map(stop)),
  ];
}

function kinds(place, chosen) {
  const link = ([kind, label]) => el("a", { href: href({ ...place, kind }), "aria-current": kind === chosen }, label);
  return el("nav.switch", { "aria-label": "Kind of edge" }, Object.entries(KINDS).map(link));
}

function menu(place, names) {
  const onchange = ({ target }) => (location.hash = href({ ...place, note: null, collection: target.value }));
  const option = (value) => el("option", { value, selected: value === place.collection }, value);
  const all = el("option", { value: "" }, "All collections");
  return names.length && el("select", { "aria-label": "Collection", onchange }, all, names.map(option));
}

function totals(stats) {
  return tiles({
    Notes: number(stats.total_nodes),
    Links: number(stats.explicit_edges),
    "Edges by meaning": number(stats.semantic_edges),
    "Unconnected notes": number(stats.isolated_nodes),
  });
}
