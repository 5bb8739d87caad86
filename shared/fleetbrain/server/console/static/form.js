// The form behind adding, editing, correcting and answering. What is typed is a draft until it is saved or discarded.

import { el, fill } from "./dom.js";
import { draftNamed, keepDraft } from "./drafts.js";
import { merged } from "./merge.js";
import { problem } from "./region.js";

const SPAN = "30d, or 2027-03-01";
const FIELDS = {
  answers: ["Question that it answers", { maxlength: 20_000 }],
  title: ["Title", { placeholder: "Taken from the text if empty", maxlength: 500 }],
  content: ["Text, in Markdown", { required: true, rows: 12 }],
  source_url: ["Source address", { spellcheck: "false" }],
  tags: ["Tags, with commas between", { spellcheck: "false" }],
  category: ["Category"],
  library: ["Library", { placeholder: "None: shared" }],
  review_after: ["Review after (UTC)", { placeholder: SPAN }],
  expires_at: ["Expires (UTC)", { placeholder: SPAN }],
};

/**
 * `values` names the fields, with their first text. `save(values, base)` writes, and resolves to what to do next.
 * `base` is what the draft began from: those values, and `version`. `explain(error, base, rebase)` may draw a failure.
 */
export function draftForm(me, { name, label, values, version, submit, save, explain, leave }) {
  const address = location.hash;
  const draft = draftNamed(name);
  const fields = Object.entries(values).map(([field, value]) => control(me, field, value ?? ""));
  const outcome = el("div.outcome");
  const button = el("button.primary", {}, submit);
  const discard = () => {
    if (draftNamed(name) && !confirm("Discard what you have typed?")) return;
    keepDraft(name, null);
    leave();
  };
  const cancel = el("button", { type: "button", onclick: discard }, "Cancel");
  const form = el("form.editor", { "aria-label": label }, fields, outcome, el("p.actions", {}, button, cancel));

  // Read from the fields, which change line ends: a text that was not touched must compare as equal.
  const read = () => Object.fromEntries(new FormData(form));
  const write = (given) => Object.entries(given).forEach(([field, text]) => set(form.elements[field], text ?? ""));
  let base = draft?.base ?? { values: read(), version };
  if (draft) write(draft.values);
  const keep = () =>
    keepDraft(name, isEmpty(changed(read(), base.values)) ? null : { label, address, base, values: read() });

  /** Takes a newer version for the base, with its values wherever the person has typed nothing. Returns the other fields that it changed. */
  const rebase = (newer, version) => {
    const [before, mine] = [base.values, changed(read(), base.values)];
    write(newer);
    base = { values: read(), version };
    const content = mine.content && merged(before.content, mine.content, base.values.content);
    write(content ? { ...mine, content } : mine);
    keep();
    form.elements.content.focus();
    return Object.keys(mine).filter(
      (field) => !(field === "content" && content) && ![before[field], mine[field]].includes(base.values[field]),
    );
  };

  form.addEventListener("input", keep);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const startedAt = location.hash;
    freeze(form, true); // What is typed during a save would be dropped with the draft.
    try {
      const next = await save(read(), base);
      keepDraft(name, null);
      next(location.hash === startedAt);
    } catch (error) {
      const explained = await explain?.(error, base, rebase).catch(() => null);
      const title = error.code === "unavailable" ? "It may not have been saved" : "Not saved";
      fill(outcome, explained ?? problem(error, null, `${title}. Your text is kept`));
      outcome.scrollIntoView({ block: "nearest" });
    }
    freeze(form, false);
  });
  return form;
}

export const changed = (values, before) =>
  Object.fromEntries(Object.entries(values).filter(([field, value]) => value !== before[field]));

export const isEmpty = (values) => !Object.keys(values).length;

export const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value?.trim()));

function control(me, name, value) {
  const [label, attributes] = FIELDS[name];
  const choices = { category: ["", ...me.categories], library: me.libraries }[name];
  const field = choices
    ? el("select", { name }, choices.map(option))
    : el(name === "content" ? "textarea" : "input", { name, dir: "auto", autocomplete: "off", ...attributes });
  if (value || !choices) set(field, value);
  return el(["answers", "title", "content"].includes(name) ? "label.wide" : "label", {}, label, field);
}

const option = (value) => el("option", { value }, value || "Default");

function set(field, value) {
  if (field?.options && ![...field.options].some((each) => each.value === value)) field.append(option(value));
  if (field) field.value = value;
}

function freeze(form, frozen) {
  form.ariaBusy = frozen ? "true" : null;
  for (const field of form.elements) field.readOnly = frozen;
}
