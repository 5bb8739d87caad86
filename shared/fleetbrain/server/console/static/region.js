// A part of the page that loads by itself. Only its latest load may draw, and a failure is drawn as a failure.

import { el, fill } from "./dom.js";

const TITLES = {
  unavailable: "The brain did not answer",
  unauthorized: "A key is needed",
  not_found: "Not found",
  rate_limited: "Too many requests",
};
const latest = new WeakMap();

/** Fills `node` with what `build(signal)` resolves to, then runs `after`. */
export async function load(node, build, after) {
  cancel(node);
  const controller = new AbortController();
  const { signal } = controller;
  latest.set(node, controller);
  node.ariaBusy = "true";
  const retry = () => load(node, build, after);
  const content = await build(signal).catch((error) => problem(error, retry));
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

export function problem(error, retry) {
  return el(
    "div.problem",
    { role: "alert" },
    el("strong", {}, TITLES[error.code] ?? "That did not work"),
    el("p", {}, error.code && [el("code", {}, error.code), " "], error.message),
    retry && el("button", { type: "button", onclick: retry }, "Try again"),
  );
}
