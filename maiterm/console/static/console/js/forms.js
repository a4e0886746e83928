// Reading a form as a request body. A field may say data-number, data-ids or data-nullable.
// A form with data-was also tells the server what each edited field showed when the user began on it.

import { isChosen, isEdited } from "./patch.js";

const begunFrom = new WeakMap();
const keys = new WeakMap();

export const namedFields = (form) => [...form.elements].filter((field) => field.name && isChosen(field));

export function wasChanged(field) {
  if (begunFrom.has(field)) return field.value !== begunFrom.get(field);
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.type === "select-one" ? !field.selectedOptions[0]?.defaultSelected : isEdited(field);
}

export function valueOf(field, value = field.value) {
  const { type, checked, dataset } = field;
  if (type === "checkbox") return checked;
  if (type === "number" || "number" in dataset) return value === "" ? null : Number(value);
  if ("ids" in dataset) return value.match(/\d+/g).map(Number);
  return "nullable" in dataset ? value.trim() || null : value;
}

/** The part of a body that says what the user saw in these fields. */
export function seenIn(form, fields) {
  if (!("was" in form.dataset)) return {};
  const shown = (field) => field.defaultValue ?? field.querySelector("[selected]").value;
  const entries = fields.map((field) => [field.name, valueOf(field, begunFrom.get(field) ?? shown(field))]);
  return { was: Object.fromEntries(entries) };
}

/** The user now knows these values, by field name, so their next Save is based on them. */
export function rebase(form, values) {
  for (const field of namedFields(form)) {
    if (begunFrom.has(field) && field.name in values) begunFrom.set(field, String(values[field.name] ?? ""));
  }
}

/** It lasts until the form is reset, so that sending one draft again is a retry and not a second write. */
export function keyOf(form) {
  if (!keys.has(form)) keys.set(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return keys.get(form);
}

export const dropKey = (form) => keys.delete(form);

const tellsWhatItSaw = (field) => field.form && "was" in field.form.dataset;

document.addEventListener("beforeinput", ({ target }) => {
  if (tellsWhatItSaw(target) && !begunFrom.has(target)) begunFrom.set(target, target.value);
});

// A list may change while it is dropped down.
for (const type of ["pointerdown", "keydown"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.matches?.("select") && tellsWhatItSaw(target)) begunFrom.set(target, target.value);
  });
}

document.addEventListener("reset", ({ target }) => {
  for (const field of target.elements) begunFrom.delete(field);
  keys.delete(target);
  target.querySelector(".failure")?.setAttribute("hidden", "");
  target.closest("details.closes")?.removeAttribute("open");
});

document.addEventListener(
  "toggle",
  ({ target }) => target.matches("details.closes[open]") && target.querySelector("input, textarea").focus(),
  true,
);
