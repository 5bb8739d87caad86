// Unsaved text. It is kept for the tab, so it outlasts a click elsewhere, a reload and a failed save.

import { byId, el, fill } from "./dom.js";
import { slot } from "./key.js";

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

function list() {
  const links = [...drafts.values()].map(({ label, address }) => el("a", { href: address, dir: "auto" }, label));
  fill(byId("drafts"), links.length && el("b", {}, "Unsaved:"), links);
}

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

// The next person at this tab must not read them.
addEventListener("forgetkey", (event) => {
  if (drafts.size && !confirm("Discard your unsaved text too?")) return event.preventDefault();
  for (const name of drafts.keys()) keepDraft(name, null);
});

list();
