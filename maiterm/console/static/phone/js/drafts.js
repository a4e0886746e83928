// Unsent text outlives a change of view, and the system's ending of the page while it is in the background.

import { isEdited } from "../../console/js/patch.js";

const KEY = "maiterm.drafts";
const KEPT_MS = 7 * 24 * 3_600_000;

const keyOf = (field) => `${field.form.dataset.api} ${field.name}`;
const fieldsIn = (parent) => parent.querySelectorAll("form[data-api] textarea[name]");

function stored() {
  const all = Object.entries(JSON.parse(localStorage.getItem(KEY)) ?? {});
  return Object.fromEntries(all.filter(([, draft]) => draft.at > Date.now() - KEPT_MS));
}

function keep(field, draft) {
  localStorage.setItem(KEY, JSON.stringify({ ...stored(), [keyOf(field)]: draft }));
}

/** Notes what the field said, and its row's version, at the first keystroke. */
function note(field, base = stored()[keyOf(field)]) {
  const { version } = JSON.parse(field.form.dataset.body ?? "{}");
  const draft = { was: field.defaultValue, version, ...base, text: field.value, at: Date.now() };
  keep(field, isEdited(field) ? draft : undefined);
}

export function restoreDrafts(parent) {
  const drafts = stored();
  for (const field of fieldsIn(parent)) {
    const draft = drafts[keyOf(field)];
    if (!draft || isEdited(field) || draft.text === field.value) continue;
    field.value = draft.text;
    field.closest("details")?.setAttribute("open", "");
  }
}

/** If someone else has rewritten the text under edit, the version from before that, so that the server refuses. */
export function overtakenVersion(form) {
  for (const field of fieldsIn(form)) {
    const draft = stored()[keyOf(field)];
    if (draft && draft.was !== field.defaultValue) return { version: draft.version };
  }
  return {};
}

/** The user has been told of the other edit, so their next try is meant to replace it. */
export function rebaseDrafts(form) {
  for (const field of fieldsIn(form)) note(field, {});
}

export function forgetDrafts() {
  localStorage.removeItem(KEY);
}

document.addEventListener("input", ({ target }) => target.matches("form[data-api] textarea[name]") && note(target));

/** A form may have left the page by now, so this does not wait for its `reset` event. */
export function clearForm(form) {
  for (const field of fieldsIn(form)) keep(field, undefined);
  form.reset();
}
