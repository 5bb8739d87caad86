// Unsaved text. It is kept for the tab, so it outlasts a click elsewhere, a reload and a failed save.

import { byId, el, fill } from "./dom.js";
import { slot } from "./key.js";
import { href } from "./place.js";

const SLOT = slot("drafts");
const drafts = new Map(JSON.parse(sessionStorage.getItem(SLOT) ?? "[]"));

export const draftNamed = (name) => drafts.get(name);

/** A draft has a `label`, and the `address` at which its form is. Without one, the draft of this name is dropped. */
export function keepDraft(name, draft) {
  if (draft) drafts.set(name, draft);
  else drafts.delete(name);
  try {
    sessionStorage.removeItem(SLOT);
    if (drafts.size) sessionStorage.setItem(SLOT, JSON.stringify([...drafts]));
  } catch {
    // Storage is full. The text is still in memory, and leaving the page asks first.
  }
  list();
}

/** What was typed, for when its form can no longer be opened: the entry was deleted, say, or the gap answered. */
export function draftText(name) {
  if (!drafts.has(name)) return el("p", {}, "It has been saved or discarded.");
  const { label, values, base } = drafts.get(name);
  const typed = Object.keys(values).filter((field) => values[field] !== base.values[field]);
  const onclick = () => {
    keepDraft(name, null);
    location.hash = href({});
  };
  return el(
    "div.changes",
    {},
    el("p", { dir: "auto" }, label),
    typed.map((field) => el("pre", { dir: "auto", tabindex: 0 }, values[field])),
    el("p.actions", {}, el("button", { type: "button", onclick }, "Discard")),
  );
}

function list() {
  const links = [...drafts].map(([name, { label, address }]) => [
    el("a", { href: address, dir: "auto" }, label),
    el("a.recover", { href: href({ do: "recover", draft: name }), "aria-label": `Text of: ${label}` }, "text"),
  ]);
  fill(byId("drafts"), links.length && el("b", {}, "Unsaved:"), links);
}

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

// The next person at this tab must not read them.
addEventListener("forgetkey", (event) => {
  if (drafts.size && !confirm("Discard your unsaved text too?")) return event.preventDefault();
  for (const name of drafts.keys()) keepDraft(name, null);
});

list();
