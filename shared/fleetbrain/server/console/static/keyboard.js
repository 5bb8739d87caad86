// Shortcuts. Everything else is a real link, button or field, which Tab and Enter already reach.

import { byId } from "./dom.js";
import { beside, here } from "./place.js";

const [query, hits] = ["query", "hits"].map(byId);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("key-dialog").open) return;
  const typing = event.target.matches("input, select");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && !typing) {
    query.focus();
    query.select();
  } else if (step && (event.target === query || hits.contains(event.target))) {
    const stops = [query, ...hits.querySelectorAll("a, summary, button")].filter((stop) => stop.checkVisibility());
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Escape" && !typing && here().view === "entries") {
    backToList();
  } else {
    return;
  }
  event.preventDefault();
});

function backToList() {
  const row = hits.querySelector("[aria-current]") ?? query;
  if (hits.checkVisibility()) return row.focus();
  addEventListener("hashchange", () => row.focus(), { once: true }); // On a narrow screen the entry covers the list.
  location.hash = beside({});
}
