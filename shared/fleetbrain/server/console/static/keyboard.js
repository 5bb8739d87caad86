// Shortcuts. Everything else is a real link, button or field, which Tab and Enter already reach.

import { byId } from "./dom.js";
import { applyTyping } from "./filters.js";
import { beside, here } from "./place.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };
const [query, hits] = ["query", "hits"].map(byId);
let early = []; // Keys that were pressed before the results came. They are meant for those, not for the old ones.

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("key-dialog").open) return;
  const { key, target } = event;
  const typing = target.matches("input, select, textarea");
  const moves = key in STEPS && (target === query || hits.contains(target));
  if (moves) applyTyping();
  if (hits.ariaBusy && (moves || (key === "Enter" && early.length))) {
    early.push(key);
  } else if (moves) {
    press(key);
  } else if (key === "/" && !typing) {
    query.focus();
    query.select();
  } else if (key === "Escape" && !typing && here().view === "entries") {
    backToList();
  } else {
    early = [];
    return;
  }
  event.preventDefault();
});

hits.addEventListener("drawn", () => {
  if (early.length) query.focus();
  for (const key of early.splice(0)) press(key);
});

function press(key) {
  if (key === "Enter") return document.activeElement.click();
  const stops = [query, ...hits.querySelectorAll(".hit, summary, button")].filter((stop) => stop.checkVisibility());
  stops[stops.indexOf(document.activeElement) + STEPS[key]]?.focus();
}

function backToList() {
  const row = hits.querySelector("[aria-current]") ?? query;
  if (hits.checkVisibility()) return row.focus();
  addEventListener("hashchange", () => row.focus(), { once: true }); // On a narrow screen the entry covers the list.
  location.hash = beside({});
}
