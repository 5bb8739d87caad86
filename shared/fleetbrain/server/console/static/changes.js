// What changed between two versions of an entry.

import { step } from "./api.js";
import { el } from "./dom.js";

const TAGS = { same: "span", removed: "del", added: "ins" };
const NAMES = { source_url: "address", expires_at: "expires", superseded_by: "corrected by" };

export async function changes(entry_id, before, after, signal) {
  const { fields, text, cut } = await step("changes", { entry_id, before, after }, signal);
  const shown = (value) => [value].flat().join(", ") || "none";
  const field = ([name, [old, now]]) =>
    el("p", { dir: "auto" }, el("b", {}, `${NAMES[name] ?? name.replaceAll("_", " ")}: `), [
      el("del", {}, shown(old)),
      " ",
      el("ins", {}, shown(now)),
    ]);
  const pieces = text.map(([kind, words]) => el(TAGS[kind], {}, words));
  return el(
    "div.changes",
    {},
    Object.entries(fields).map(field),
    pieces.length ? el("pre", { dir: "auto", tabindex: 0 }, pieces) : el("p.quiet", {}, "The text is the same."),
    cut && el("p.quiet", {}, "There is more than can be shown here."),
  );
}
