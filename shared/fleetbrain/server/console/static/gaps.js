// The questions that agents asked and the brain could not answer, each with a form for its answer.

import { call } from "./api.js";
import { el, empty, fill } from "./dom.js";
import { draftNamed } from "./drafts.js";
import { draftForm, filled } from "./form.js";
import { ago, counted, number } from "./format.js";
import { href } from "./place.js";
import { ifEmpty, viewer } from "./viewer.js";
import { linkTo, remarks, written } from "./writes.js";

const LISTED = 100;

export async function gapsView(_place, signal) {
  const [me, gaps] = await Promise.all([viewer(), call("get_gaps", { limit: LISTED }, signal)]);
  const none = empty("No open gaps", "A question that the brain cannot answer appears here until it is answered.");
  const off = [
    "New gaps are not being recorded. ",
    el("code", {}, "fleetbrain settings --record-gaps"),
    " turns that on.",
  ];
  const tally = gaps.length && ` ${gaps.length === LISTED ? "The first " : ""}${counted(gaps.length, "question")}.`;
  const rows = gaps.map((gap) => row(me, gap));
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Gaps")),
    el("p.lede", {}, "What agents asked and the brain still cannot answer, most asked first.", tally),
    !me.record_gaps && el("p.notice.warning", {}, off),
    rows.length ? el("ol.card.gaps", {}, rows) : me.record_gaps && el("div.card", {}, await ifEmpty(none, signal)),
  ];
}

function row(me, gap) {
  const filters = Object.entries(gap.filters ?? {}).map(
    ([name, value]) => `${name.replaceAll("_", " ")}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const wordings = gap.wordings.slice(1).map((wording) => el("q", { dir: "auto" }, wording));
  return el(
    "li",
    {},
    el("b", { title: "Times asked" }, `${number(gap.count)}×`),
    el(
      "div",
      {},
      el("a", { href: href({ q: gap.query }), dir: "auto" }, gap.query),
      wordings.length && el("p.byline", {}, "Also asked as", wordings),
      el(
        "p.byline",
        {},
        [...filters, gap.libraries && `asked in: ${gap.libraries.join(", ")}`].map(
          (text) => text && el("span.chip.accent", {}, text),
        ),
        gap.agents.map((agent) => el("span.chip", {}, agent)),
        el("span", {}, "last asked ", ago(gap.last_asked)),
        el("span", {}, gap.verdict === "weak" ? "· only related entries" : "· nothing stored"),
      ),
      me.writes && answerer(me, gap),
    ),
  );
}

function answerer(me, gap) {
  const place = el("div");
  const name = `gap:${JSON.stringify([gap.query, gap.filters, gap.libraries])}`;
  // The answer goes where the question was asked, so that the same filters find it.
  const { category, subcategory, tags, library = gap.libraries?.[0] } = gap.filters ?? {};
  const form = () =>
    draftForm(me, {
      name,
      label: `Answer to ${gap.query}`,
      values: { content: "", source_url: "", library },
      submit: "Store the answer",
      leave: () => fill(place, button).firstChild.focus(),
      async save(values) {
        const entry = await call("ingest_fragment", {
          ...filled(values),
          category,
          subcategory,
          tags,
          answers: gap.query,
        });
        return () => written(["Answered: ", linkTo(entry), " ", remarks(entry)]);
      },
    });
  const onclick = () => fill(place, form()).querySelector("textarea").focus();
  const button = el("button", { type: "button", onclick }, "Answer");
  return fill(place, draftNamed(name) ? form() : button);
}
