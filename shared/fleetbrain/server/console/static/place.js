// Where the reader is. It lives in the address's fragment, so links and Back work, and no server logs it.

export const FILTERS = ["category", "touched_by", "collection", "library", "tags", "since", "until", "show"];

export function here() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "entries" };
}

export function href({ view = "entries", ...rest }) {
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  return `#/${view === "entries" ? "" : view}${query && `?${query}`}`;
}

export const pick = (place, names) =>
  Object.fromEntries(names.filter((name) => place[name]).map((name) => [name, place[name]]));

/** The query and the filters of a place. */
export const searchOf = (place) => (place.view === "entries" ? pick(place, ["q", ...FILTERS]) : {});

/** A link to an entry that keeps the list beside it as it is. */
export const beside = (what) => href({ ...searchOf(here()), ...what });

export function go(place, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(place));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
