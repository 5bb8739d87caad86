// Adding, editing and correcting an entry.

import { call } from "./api.js";
import { changes } from "./changes.js";
import { el } from "./dom.js";
import { changed, draftForm, filled, isEmpty } from "./form.js";
import { beside } from "./place.js";
import { linkTo, remarks, requireUnchanged, written } from "./writes.js";

const EDITED = ["title", "content", "tags", "category", "source_url", "review_after", "expires_at"];

const leaveFor = (entry) => () => (location.hash = beside({ entry }));

/** What to do after a save. Someone who has gone elsewhere meanwhile is left there. */
const thenOpen = (words, entry) => (stillHere) =>
  written([words, linkTo(entry), " ", remarks(entry)], stillHere && beside({ entry: entry.entry_id }));

/** It takes the filters of the question, so that the same question then finds it. */
export function addForm(me, question, { library, category, tags }) {
  const blank = Object.fromEntries(EDITED.map((field) => [field, ""]));
  return draftForm(me, {
    name: `add:${question ?? ""}`,
    label: question ? `Answer to ${question}` : "New entry",
    values: { answers: question, ...blank, library, category, tags },
    submit: "Add",
    leave: leaveFor(null),
    async save(values) {
      const entry = await call("ingest_fragment", filled(values));
      return thenOpen(entry.duplicate ? "Nothing was added: " : "Added: ", entry);
    },
  });
}

export async function editForm(me, entry_id, signal) {
  const entry = await wholeEntry(entry_id, signal);
  return draftForm(me, {
    name: `edit:${entry_id}`,
    label: `Edit of ${entry.title}`,
    values: valuesOf(entry),
    version: entry.version,
    submit: "Save",
    leave: leaveFor(entry_id),
    async save(values, base) {
      const edits = changed(values, base.values);
      if (isEmpty(edits)) return leaveFor(entry_id);
      for (const field in edits) if (field !== "content") edits[field] = edits[field].trim() || null;
      if (edits.content && entry.content.includes("\r\n")) edits.content = edits.content.replaceAll("\n", "\r\n");
      return thenOpen("Saved: ", await call("update_entry", { entry_id, if_version: base.version, ...edits }));
    },
    explain: clash(entry_id, valuesOf),
  });
}

/** With `leave`, the form stands within another view, and stays there. */
export async function correctionForm(me, entry_id, signal, leave) {
  const entry = await wholeEntry(entry_id, signal);
  return draftForm(me, {
    name: `correct:${entry_id}`,
    label: `Correction of ${entry.title}`,
    values: { content: entry.content, source_url: "", review_after: "" },
    version: entry.version,
    explain: clash(entry_id, ({ content }) => ({ content })),
    submit: "Store the correction",
    leave: leave ?? leaveFor(entry_id),
    async save(values, base) {
      if (values.content === base.values.content) throw new Error("the text is as it was; say what is true now");
      await requireUnchanged({ entry_id, version: base.version });
      const correction = await call("ingest_fragment", { ...filled(values), supersedes: entry_id });
      return (stillHere) => thenOpen("Corrected by: ", correction)(stillHere && !leave);
    },
  });
}

/** Shows what someone else has saved since the draft began. Saving works again once the person goes on from there. */
const clash = (entry_id, valuesOf) => async (error, base, rebase) => {
  if (error.code !== "conflict") return null;
  const theirs = await wholeEntry(entry_id);
  if (theirs.version === base.version) return null;
  const goOn = ({ target }) => {
    const contested = rebase(valuesOf(theirs), theirs.version).join(" and ").replace("content", "text");
    const advice = `You both changed the ${contested}. Yours will replace theirs, so copy in what should stay.`;
    target.replaceWith(el("strong", {}, contested ? advice : "The form now has both changes. Check it, and save."));
  };
  return el(
    "div.clash",
    { role: "alert" },
    el("strong", {}, `Not saved: ${theirs.updated_by} changed this entry while you were editing`),
    await changes(entry_id, base.version, theirs.version),
    el("button", { type: "button", onclick: goOn }, `Go on from version ${theirs.version}`),
  );
};

// A new question replaces all the stored ones, so it is offered only where that loses none.
const valuesOf = (entry) => ({
  ...(!(entry.answers?.length > 1) && { answers: entry.answers?.[0] }),
  ...Object.fromEntries(EDITED.map((field) => [field, entry[field]])),
});

/** A long text comes in several replies. Saving only the first would cut the entry short. */
async function wholeEntry(entry_id, signal) {
  const entry = await call("get_entry", { entry_id }, signal);
  for (let offset = entry.next_offset; offset;) {
    const part = await call("get_entry", { entry_id, version: entry.version, offset }, signal);
    entry.content += part.content;
    offset = part.next_offset;
  }
  return entry;
}
