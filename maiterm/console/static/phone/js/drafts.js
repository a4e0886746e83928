// Unsent text outlives a change of view, and the system's ending of the page while it is in the background.
// A draft that was sent and got no verdict keeps its Idempotency-Key, for exactly as long as it is kept itself.

import { isEdited } from "../../console/js/patch.js";
import { newKey } from "./api.js";

const KEY = "maiterm.drafts";
const KEPT_MS = 7 * 24 * 3_600_000;
const FIELDS = "form[data-api] :is(textarea, input[type=number])[name]";

const nameOf = (field) => `${field.form.dataset.api} ${field.name}`;
const fieldsIn = (parent) => [...parent.querySelectorAll(FIELDS)];

function stored() {
  const all = Object.entries(JSON.parse(localStorage.getItem(KEY)) ?? {});
  return Object.fromEntries(all.filter(([, draft]) => draft.at > Date.now() - KEPT_MS));
}

const draftOf = (field) => stored()[nameOf(field)];

function keep(field, draft) {
  localStorage.setItem(KEY, JSON.stringify({ ...stored(), [nameOf(field)]: draft }));
}

function amend(form, changes) {
  for (const field of fieldsIn(form).filter(draftOf)) keep(field, { ...draftOf(field), ...changes(field) });
}

/** `was` is what the field said at the first keystroke. */
function note(field) {
  const draft = { was: field.defaultValue, ...draftOf(field), text: field.value, at: Date.now() };
  keep(field, isEdited(field) ? draft : undefined);
}

export function restoreDrafts(parent) {
  const drafts = stored();
  for (const field of fieldsIn(parent)) {
    const draft = drafts[nameOf(field)];
    if (!draft || isEdited(field) || draft.text === field.value) continue;
    field.value = draft.text;
    field.closest("details")?.setAttribute("open", "");
  }
}

/** By name, what each edited field said when the user began. */
export function seenIn(form) {
  return Object.fromEntries(fieldsIn(form).filter(draftOf).map((field) => [field.name, draftOf(field).was]));
}

/** The user has been shown these other edits, so their next try is meant to replace them. */
export function rebaseDrafts(form, changed) {
  amend(form, (field) => (field.name in changed ? { was: changed[field.name][1] } : {}));
}

/** The key to send the form under, and whether an earlier try under it may have got through. */
export function keyOf(form) {
  const earlier = fieldsIn(form).map((field) => draftOf(field)?.key).find(Boolean);
  const key = earlier ?? newKey();
  amend(form, () => ({ key }));
  return { key, tried: Boolean(earlier) };
}

export const dropKey = (form) => amend(form, () => ({ key: undefined }));

export function forgetDrafts() {
  localStorage.removeItem(KEY);
}

document.addEventListener("input", ({ target }) => target.matches(FIELDS) && note(target));

/** A form may have left the page by now, so this does not wait for its `reset` event. */
export function clearForm(form) {
  for (const field of fieldsIn(form)) keep(field, undefined);
  form.reset();
}
