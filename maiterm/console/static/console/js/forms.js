// Reading a form as a request body. A field may say data-number, data-ids or data-nullable.

import { isEdited } from "./patch.js";

const begunFrom = new WeakMap();

export const namedFields = (form) => [...form.elements].filter((field) => field.name);

export function wasChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.type === "select-one" ? !field.selectedOptions[0]?.defaultSelected : isEdited(field);
}

export function valueOf({ type, value, checked, dataset }) {
  if (type === "checkbox") return checked;
  if (type === "number" || "number" in dataset) return value === "" ? null : Number(value);
  if ("ids" in dataset) return value.match(/\d+/g).map(Number);
  return "nullable" in dataset ? value.trim() || null : value;
}

/** The edited fields that someone else has also changed since the user began. Each is reported once. */
export function takeOvertaken(form) {
  const overtaken = namedFields(form).filter(
    (field) => begunFrom.has(field) && isEdited(field) && begunFrom.get(field) !== field.defaultValue,
  );
  for (const field of overtaken) begunFrom.set(field, field.defaultValue);
  return overtaken;
}

document.addEventListener("beforeinput", ({ target }) => {
  if (!isEdited(target)) begunFrom.set(target, target.defaultValue);
});

document.addEventListener("reset", ({ target }) => {
  target.querySelector(".failure")?.setAttribute("hidden", "");
  target.closest("details.closes")?.removeAttribute("open");
});

document.addEventListener(
  "toggle",
  ({ target }) => target.matches("details.closes[open]") && target.querySelector("input, textarea").focus(),
  true,
);
