// The entries that need a person, each with the ways to settle it.

import { call, step } from "./api.js";
import { el, empty, fill } from "./dom.js";
import { draftNamed } from "./drafts.js";
import { correctionForm } from "./editors.js";
import { byline, counted } from "./format.js";
import { load } from "./region.js";
import { ifEmpty, viewer } from "./viewer.js";
import { action, confirmTrue, linkTo, remove, requireUnchanged, written } from "./writes.js";

const REASONS = {
  disputed: "Reported as wrong or outdated",
  conflict: "These two seem to say different things",
  stale: "Past its date for review",
};

export async function reviewView(_place, signal) {
  const [me, { items, more }] = await Promise.all([viewer(), step("review", {}, signal)]);
  const none = empty("Nothing needs a person", "Disputed, conflicting and stale entries appear here.");
  const tally = items.length && ` ${more ? "The first " : ""}${counted(items.length, "case")}.`;
  return [
    el("header", {}, el("h1", { tabindex: -1 }, "Review")),
    el("p.lede", {}, "Agents are not told to act on these entries until someone settles them.", tally),
    items.length ? items.map((item) => card(me, item)) : el("div.card", {}, await ifEmpty(none, signal)),
  ];
}

function card(me, { reason, notes, entries }) {
  const [one, other] = entries;
  const sides = other
    ? [side(me, one, keep(me, one, other)), side(me, other, keep(me, other, one))]
    : side(me, one, [
        me.writes && action("Still true", () => confirmTrue(one, one.reports)),
        me.changes(one) && action("Delete", () => remove(one)),
      ]);
  return el(
    "section.card.case",
    {},
    el("h2", {}, el(`span.chip.${reason}`, {}, reason), " ", REASONS[reason]),
    notes.map((note) => el("p.notice.warning", { dir: "auto" }, note)),
    el("div.sides", {}, sides),
    other &&
      me.writes &&
      el(
        "p.actions",
        {},
        action("Both are true", () => acceptBoth(one, other)),
      ),
  );
}

function side(me, entry, buttons) {
  const editor = el("div");
  const close = () => {
    fill(editor);
    correct.focus();
  };
  const open = (after) => load(editor, (signal) => correctionForm(me, entry.entry_id, signal, close), after);
  const onclick = () => open(() => editor.querySelector("textarea")?.focus());
  const correct = me.changes(entry) && el("button", { type: "button", onclick }, "Correct");
  if (correct && draftNamed(`correct:${entry.entry_id}`)) open();
  return el(
    "div.side",
    {},
    el("h3", {}, linkTo(entry)),
    entry.answers && el("p.quiet", {}, "Answers ", el("q", { dir: "auto" }, entry.answers.at(-1))),
    entry.content !== entry.title && el("p.written", { dir: "auto" }, entry.content, entry.next_offset && " …"),
    el("p.byline", {}, entry.library && el("span.chip", {}, entry.library), el("span", {}, byline(entry))),
    entry.collection && el("p.quiet", {}, `Synced: change ${entry.id} in ${entry.collection}.`),
    el("p.actions", {}, buttons, correct),
    editor,
  );
}

/** The other one expires, since deleting a correction would bring back what it corrected. */
function keep(me, kept, other) {
  const { entry_id, version } = other;
  const settle = async () => {
    await Promise.all([kept, other].map(requireUnchanged));
    // The report outlasts the expiry, which ends if an agent stores the same text again.
    await call("give_feedback", { entry_id, outcome: "wrong", note: `${kept.entry_id} is right.` });
    if (me.changes(other)) await call("update_entry", { entry_id, if_version: version, expires_at: "0s" });
    written([me.changes(other) ? "Expired, and out of search: " : "Reported as wrong: ", linkTo(other)]);
  };
  return me.writes && action("Keep this one", settle);
}

async function acceptBoth(one, other) {
  await Promise.all([one, other].map(requireUnchanged));
  await call("accept_both", { entry_id: one.entry_id, other_id: other.entry_id });
  written("Both stay, until the text of either changes.");
}
