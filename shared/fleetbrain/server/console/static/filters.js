// The search box and the filters: from the address to the fields, and back as the reader types.

import { call } from "./api.js";
import { byId, el } from "./dom.js";
import { FILTERS, go, here } from "./place.js";

const PAUSE_MS = 150;
const CHOICES = { category: "categories", touched_by: "agents", collection: "collections" };
const [query, form, more, clear] = ["query", "filters", "more-filters", "clear-filters"].map(byId);
let timer = null;
let offered = null;

export function showFilters(search) {
  clearTimeout(timer);
  timer = null;
  setValue(query, search.q);
  for (const name of FILTERS) {
    const field = form.elements[name];
    if (name in CHOICES && field.options && search[name]) offer(field, [search[name]]);
    setValue(field, search[name]);
    field.classList.toggle("set", Boolean(search[name]));
    if (search[name] && more.contains(field)) more.open = true;
  }
  clear.hidden = !FILTERS.some((name) => search[name]);
}

/** Fills the menus, once and after each write. If that fails, the next search that works tries again. */
export function offerChoices() {
  offered ??= call("get_stats", {}).then(
    (stats) => Object.entries(CHOICES).forEach(([name, of]) => offer(form.elements[name], Object.keys(stats[of]))),
    () => (offered = null),
  );
}
addEventListener("written", () => (offered = null));

function offer(field, values) {
  const menu = field.list ?? field;
  const present = new Set([...menu.options].map((option) => option.value));
  for (const value of values.sort()) if (!present.has(value)) menu.append(el("option", { value }, value));
}

/** Searches now for what has been typed, without waiting for a pause. */
export const applyTyping = () => timer && apply();

function setValue(field, value = "") {
  if (field.value !== value) field.value = value; // Setting the same value would move the caret.
}

function apply() {
  const { view, entry, note, do: editing } = here();
  const filters = view === "entries" ? Object.fromEntries(new FormData(form)) : {};
  go({ q: query.value, ...filters }, { replace: view === "entries" && !entry && !note && !editing });
}

for (const each of [byId("search"), form]) {
  each.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(apply, PAUSE_MS);
  });
  each.addEventListener("compositionend", () => (timer = setTimeout(apply, PAUSE_MS)));
  each.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

clear.addEventListener("click", (event) => {
  event.preventDefault();
  go({ q: query.value });
  query.focus();
});
