// What every write shares: a guard against a version that the person has not seen, and telling them how it went.

import { call, Failure, step } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { href } from "./place.js";
import { forPeople } from "./region.js";

const toast = byId("toast");

/** Says what was done, and draws everything anew, at `address` if one is given. */
export function written(words, address) {
  announce(words);
  if (address) history.replaceState(null, "", address);
  dispatchEvent(new Event("written"));
}

function announce(...words) {
  fill(toast, el("p", {}, words), el("button", { type: "button", onclick: () => fill(toast) }, "Dismiss"));
}

addEventListener("hashchange", () => fill(toast));

/** A button that writes. It cannot be pressed twice, and a failure is announced. */
export function action(label, write) {
  let busy = false;
  const onclick = async () => {
    if (busy) return;
    busy = true;
    await write().catch((error) => announce(el("strong", {}, `“${label}” failed. `), forPeople(error.message)));
    busy = false;
  };
  return el("button", { type: "button", onclick }, label);
}

export async function requireUnchanged({ entry_id, version }) {
  const [newest] = await call("get_history", { entry_id });
  if (newest.version !== version) {
    throw new Failure("conflict", `this entry was changed meanwhile by ${newest.agent_id}; reload the page to read it`);
  }
}

export async function remove(entry) {
  await requireUnchanged(entry);
  await call("delete_entry", { entry_id: entry.entry_id });
  written([
    [
      "Deleted: ",
      linkTo(entry),
      " ",
      entry.supersedes && !entry.superseded_by && "The entry that it corrected is in search again. ",
    ],
    action("Undo", () => restore({ ...entry, version: entry.version + 1 })),
  ]);
}

/** `newest` is the last version that the person has seen. */
export async function restore(newest, version, address) {
  await requireUnchanged(newest);
  const entry = await call("restore_entry", { entry_id: newest.entry_id, version });
  written(["Restored: ", linkTo(entry), " ", remarks(entry)], address);
}

/** It ends every report, so there must be none but those that the person has `seen`. */
export async function confirmTrue(entry, seen) {
  const [standing] = await Promise.all([step("standing", { entry_id: entry.entry_id }), requireUnchanged(entry)]);
  const [latest] = standing.reports;
  if (latest && JSON.stringify(latest) !== JSON.stringify(seen[0])) {
    throw new Failure("conflict", `it was reported meanwhile by ${latest.agent_id}; reload the page to read why`);
  }
  const { reports } = await call("give_feedback", { entry_id: entry.entry_id, outcome: "helped" });
  const stays = "stays disputed, since you are its author. Change its text, or have someone else confirm it.";
  written(reports ? [linkTo(entry), ` ${stays}`] : ["Confirmed: ", linkTo(entry)]);
}

export const linkTo = ({ entry_id, title }) => el("a", { href: href({ entry: entry_id }), dir: "auto" }, title);

/** The warnings and conflicts that came with a write. */
export const remarks = ({ warnings = [], conflicts = [], superseded_by }) => [
  superseded_by && "It has been corrected by another entry, so it stays out of search. ",
  conflicts.map((other) => ["It seems to conflict with: ", linkTo(other), " "]),
  warnings.map((warning) => `${forPeople(warning)} `),
];
