// An entry's text, a part at a time, with its links to other notes.

import { step } from "./api.js";
import { el } from "./dom.js";
import { render } from "./markdown.js";
import { beside } from "./place.js";
import { load } from "./region.js";

const bare = (name) =>
  name
    .normalize()
    .toLowerCase()
    .replace(/^(\.{0,2}\/)+|\.md$/g, "");

/**
 * The text from `offset` on, at least as far as `until`, the passage `at` and the `heading`.
 * `connections` is a promise of them, or of null.
 */
export async function text(entry, connections, { offset = 0, lead, until = 0, at, heading, raw, query }, signal) {
  const { entry_id, version } = entry;
  const passage = at
    ?.match(/^(\d+)-(\d+)$/)
    ?.slice(1)
    .map(Number);
  const noteLink = (node, label) => linkToNote(entry, connections, node, label);
  const given = { entry_id, version, raw: Boolean(raw), passage, query };
  const shown = el("div");
  let part = { next_offset: offset, lead };
  const wantsMore = () =>
    part.next_offset <= until || part.next_offset < passage?.[1] || (heading && !named(shown, heading));
  do {
    part = await step("text", { ...given, offset: part.next_offset, lead: part.lead }, signal);
    for (const node of part.nodes) shown.append(render(node, noteLink));
  } while (part.next_offset !== null && wantsMore());
  const first = shown.firstChild;
  const repeatsTitle = first?.matches("h2") && first.textContent === entry.title;
  if (!offset && repeatsTitle && first.nextSibling) first.remove();
  if (part.next_offset === null) return shown;
  const readOn = () =>
    load(rest, () => text(entry, connections, { offset: part.next_offset, lead: part.lead, raw }, signal));
  const rest = el("div", {}, el("button.more", { type: "button", onclick: readOn }, "Show more"));
  return [shown, rest];
}

/** Scrolls to the heading, or else to the marked passage, and returns it, ready to take the focus. */
export function reveal(pane, heading) {
  const spot = heading ? named(pane, heading) : pane.querySelector(".passage");
  if (!spot) return null;
  if (heading) spot.classList.add("passage");
  const last = [...pane.querySelectorAll(".passage")].at(-1);
  if (last.getBoundingClientRect().bottom > innerHeight * 0.85) spot.scrollIntoView({ block: "start" });
  spot.tabIndex = -1;
  return spot;
}

/** The heading of this name, however it is punctuated, or the block that ends in `^name`. */
function named(within, name) {
  if (name.startsWith("^")) {
    return [...within.querySelectorAll("[data-at]")].findLast((block) => block.textContent.trimEnd().endsWith(name));
  }
  const letters = (words) => bare(words).replace(/[^\p{L}\p{N}]/gu, "");
  return [...within.querySelectorAll("[data-at]:is(h2, h3, h4, h5, h6)")].find(
    (each) => letters(each.textContent) === letters(name),
  );
}

// The link works at once, by name. The entry's own edges then say which note of that name is meant, if any.
function linkToNote(entry, connections, { target, heading }, label) {
  if (!target) return el("a", { href: beside({ entry: entry.entry_id, heading }) }, label);
  const link = el("a", { href: beside({ note: bare(target), within: entry.collection, heading }) }, label);
  connections.then((found) => {
    const name = bare(target);
    const links = found?.outgoing.filter((edge) => edge.type === "explicit") ?? [];
    const edge =
      links.find((edge) => bare(edge.note_id) === name) ??
      links.find((edge) => bare(edge.note_id).endsWith(`/${name}`)) ??
      links.find((edge) => bare(edge.title) === name);
    if (edge) {
      link.href = beside({ entry: edge.entry_id, heading });
    } else if (found?.unresolved.some((each) => bare(each) === name)) {
      link.removeAttribute("href");
      Object.assign(link, { className: "missing", title: `No note is named ${target}` });
    }
  });
  return link;
}
