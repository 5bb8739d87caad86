// A part of the page that loads by itself. Only its latest load may draw, and a failure is drawn as a failure.

import { el, fill } from "./dom.js";

const TITLES = {
  unavailable: "The brain did not answer",
  unauthorized: "A key is needed",
  not_found: "Not found",
  rate_limited: "Too many requests",
};
const FOR_AGENTS = /\b(get|search|ingest|update|delete|give|analyze|restore)_[a-z_]+\b/;
const latest = new WeakMap();

/** Fills `node` with what `build(signal)` resolves to, then runs `after`. */
export async function load(node, build, after) {
  cancel(node);
  const controller = new AbortController();
  const { signal } = controller;
  latest.set(node, controller);
  node.ariaBusy = "true";
  const content = await build(signal).catch((error) => problem(error, () => load(node, build, after)));
  if (signal.aborted) return;
  fill(node, content).ariaBusy = null;
  after?.();
}

/** An element that fills itself, and gives up when `outer`, the signal of the region around it, is aborted. */
export function region(outer, build) {
  const node = el("div");
  outer.addEventListener("abort", () => cancel(node));
  load(node, build);
  return node;
}

export function cancel(node) {
  latest.get(node)?.abort();
  node.ariaBusy = null;
}

export function problem(error, retry, title) {
  return el(
    "div.problem",
    { role: "alert", onretry: retry },
    el("strong", {}, title ?? TITLES[error.code] ?? "That did not work"),
    el("p", {}, forPeople(error.message)),
    retry && el("button", { type: "button", onclick: retryAll }, "Try again"),
  );
}

/** Parts that failed together will mostly work again together. */
function retryAll() {
  for (const each of document.querySelectorAll(".problem")) each.dispatchEvent(new Event("retry"));
}

/** The server's message as a sentence, without its advice on which tool to call. */
export function forPeople(message) {
  const text = message
    .split("; ")
    .filter((clause, at) => !at || !FOR_AGENTS.test(clause))
    .join("; ")
    .replace(/^(expires_at|review_after|source_url)\b/, (name) => name.replace("_", " "));
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
