// What an agent would be told, in words for a person.

import { el } from "./dom.js";
import { beside } from "./place.js";

const MEANINGS = {
  found: "An agent would act on the first entry, and skip the web.",
  missing: "Nothing relevant is stored.",
  related: "The first entry is on the topic, and may or may not answer.",
  differs: "The first entry is about something else.",
  stale: "The first entry would answer, but is past its date for review.",
  disputed: "The first entry would answer, but was reported as wrong or outdated.",
  conflict: "The first two entries answer differently.",
};
const FOR_REVIEW = ["stale", "disputed", "conflict"];

export function verdict(me, query, { verdict, reason, researcher, rows }) {
  const differs = verdict !== "found" && rows[0]?.differs?.map((word) => [" ", el("mark", {}, word)]);
  const onward = FOR_REVIEW.includes(reason)
    ? el("a", { href: "#/review" }, "Go to the review")
    : verdict !== "found" && me.writes && el("a", { href: beside({ do: "add", question: query }) }, "Answer it");
  return el(
    "div.verdict",
    { "data-verdict": verdict },
    el("p", {}, el("b", {}, verdict, reason && `: ${reason}`), " ", MEANINGS[reason ?? verdict] ?? MEANINGS.missing),
    differs && el("p", {}, "It lacks", differs),
    researcher && el("p", {}, `${researcher} is researching this.`),
    onward,
  );
}
