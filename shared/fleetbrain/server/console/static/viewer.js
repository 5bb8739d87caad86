// Who is at the console, what they may do, and what to tell them about an empty brain.

import { step } from "./api.js";
import { byId, el, empty, fill } from "./dom.js";
import { currentKey } from "./key.js";
import { href } from "./place.js";

let asked = null;

/** The identity and the brain's settings. Asked once for each key; after a failure, the next view asks again. */
export function viewer() {
  asked ??= step("about", {}).then(introduce, (error) => {
    asked = null;
    throw error;
  });
  return asked;
}

addEventListener("keychange", () => {
  asked = null;
  fill(byId("who"));
  byId("add").hidden = true;
  if (currentKey()) viewer().catch(() => {}); // The view that needs it says what is wrong.
});

function introduce(about) {
  const writes = about.scope !== "read";
  const seen = about.libraries
    ? [...about.libraries, about.read_shared && "shared"].filter(Boolean)
    : ["all libraries"];
  const words = `${writes ? "may write" : "reads only"} · ${seen.join(", ")}`;
  fill(byId("who"), el("b", {}, about.agent_id), " ", el("span", { title: words }, words));
  byId("add").hidden = !writes;
  const changes = (entry) =>
    writes && !entry.collection && (!about.libraries || about.libraries.includes(entry.library?.normalize()));
  return { ...about, writes, changes };
}

/** Advice on filling the brain if it has no entries, or else `otherwise`. */
export async function ifEmpty(otherwise, signal) {
  const [me, found] = await Promise.all([viewer(), step("empty", {}, signal)]);
  if (!found.empty) return otherwise;
  if (!me.writes) return empty("There are no entries yet", "Someone with a write key can add the first.");
  const address = new URL("..", import.meta.url).href.replace(/\/$/, "");
  return empty("There are no entries yet", [
    el("a", { href: href({ do: "add" }) }, "Write one"),
    ", or index a folder",
    currentKey() ? [" with your key in ", el("code", {}, "FLEETBRAIN_KEY"), ":"] : ":",
    el("code.command", {}, `fleetbrain index FOLDER --brain ${address}`),
  ]);
}
