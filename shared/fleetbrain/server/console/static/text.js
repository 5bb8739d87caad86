// An entry's text, a part at a time, with its links to other notes.

import { entryText } from "./api.js";
import { el } from "./dom.js";
import { render } from "./markdown.js";
import { beside } from "./place.js";
import { load } from "./region.js";

const bare = (name) =>
  name
    .normalize()
    .toLowerCase()
    .replace(/^(\.{0,2}\/)+|\.md$/g, "");

/** The text from `offset` on, at least as far as `until`. `connections` is a promise of them, or of null. */
export async function text(entry, connections, { offset = 0, until = 0 }, signal) {
  const { entry_id, version } = entry;
  const noteLink = (target, label) => linkToNote(entry, connections, target, label);
  const blocks = [];
  let next = offset;
  do {
    const part = await entryText({ entry_id, version, offset: next }, signal);
    blocks.push(...part.nodes.map((node) => render(node, noteLink)));
    next = part.next_offset;
  } while (next !== null && next <= until);
  if (!offset && blocks[0]?.matches("h2") && blocks[0].textContent === entry.title) blocks.shift();
  if (next === null) return blocks;
  const readOn = () => load(rest, () => text(entry, connections, { offset: next }, signal));
  const rest = el("div", {}, el("button.more", { type: "button", onclick: readOn }, "Show more"));
  return [blocks, rest];
}

/** Scrolls to the block that holds `offset`, unless it is in view, and marks it. */
export function reveal(pane, offset) {
  const block = [...pane.querySelectorAll("[data-at]")].findLast((each) => Number(each.dataset.at) <= offset);
  block?.classList.add("matched");
  if (block?.getBoundingClientRect().top > innerHeight * 0.7) block.scrollIntoView({ block: "start" });
}

// The link works at once, by name. The entry's own edges then say which note of that name is meant, if any.
function linkToNote(entry, connections, target, label) {
  const link = el("a", { href: beside({ note: bare(target), within: entry.collection }) }, label);
  connections.then((found) => {
    const name = bare(target);
    const links = found?.outgoing.filter((edge) => edge.type === "explicit") ?? [];
    const edge =
      links.find((edge) => bare(edge.note_id) === name) ??
      links.find((edge) => bare(edge.note_id).endsWith(`/${name}`)) ??
      links.find((edge) => bare(edge.title) === name);
    if (edge) {
      link.href = beside({ entry: edge.entry_id });
    } else if (found?.unresolved.some((each) => bare(each) === name)) {
      link.removeAttribute("href");
      Object.assign(link, { className: "missing", title: "No note has this name" });
    }
  });
  return link;
}
