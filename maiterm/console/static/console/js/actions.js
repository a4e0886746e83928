// Every write is a call to the REST API that a template declares on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-body='{"lane": "done"}'   data-shift-body (used when Shift is held)
//   data-confirm="What is lost."   data-done="What to say afterwards."   data-visit="/admin/tabs/{id}/"
//
// A form adds its fields to the body: for PATCH only those that were edited, so that others' edits survive.

import { refresh } from "./live.js";
import { isEdited } from "./patch.js";
import { toast } from "./toasts.js";

const NO_ANSWER = "The server did not answer. Check whether this was saved once it is back.";

export async function send(call, body) {
  const [method, path] = call.split(" ");
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
  const response = await fetch(`/api/v1/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(reply?.message ?? NO_ANSWER);
  return reply;
}

function wasChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.type === "select-one" ? !field.selectedOptions[0]?.defaultSelected : isEdited(field);
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number" || "number" in field.dataset) return field.value === "" ? null : Number(field.value);
  return field.value;
}

const namedFields = (form) => [...form.elements].filter((field) => field.name && (field.type !== "radio" || field.checked));

function fieldsOf(form) {
  const fields = namedFields(form).filter((field) => !form.dataset.api.startsWith("PATCH") || wasChanged(field));
  return Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
}

function confirmed({ dataset, textContent }) {
  const dialog = document.getElementById("confirm");
  const verb = dataset.verb ?? textContent.trim();
  dialog.querySelector("h2").textContent = `${verb}?`;
  dialog.querySelector("p").textContent = dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function perform(source, body, { accepted, refused }) {
  if (source.hasAttribute("aria-busy")) return;
  // Read now: while the user thinks, a refresh may give this element another row's call.
  const { api, done, visit, confirm } = source.dataset;
  if (confirm && !(await confirmed(source))) return refused();
  source.setAttribute("aria-busy", "true");
  try {
    const reply = await send(api, body);
    if (visit) return location.assign(visit.replace("{id}", reply?.id));
    accepted?.();
    if (done) toast(done);
  } catch (error) {
    refused(error.message);
  }
  await refresh();
  source.removeAttribute("aria-busy");
}

function submit(form) {
  const sent = new Map(namedFields(form).map((field) => [field, field.value]));
  const failure = form.querySelector(".failure");
  if (failure) failure.hidden = true;
  return perform(
    form,
    { ...JSON.parse(form.dataset.body ?? "{}"), ...fieldsOf(form) },
    {
      accepted() {
        if ([...sent].some(([field, value]) => field.value !== value)) return; // they have typed on since
        if ("instant" in form.dataset) return document.addEventListener("refreshed", () => form.reset(), { once: true });
        form.reset();
        form.closest("dialog.closes")?.close();
        form.closest("details.closes")?.removeAttribute("open");
      },
      refused(message) {
        if ("instant" in form.dataset) form.reset();
        if (message && failure) Object.assign(failure, { textContent: message, hidden: false });
        else if (message) toast(message, "bad");
      },
    },
  );
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const button = target.closest("button[data-api]");
  if (!button) return;
  const body = shiftKey && "shiftBody" in button.dataset ? button.dataset.shiftBody : button.dataset.body;
  if (body === "") return; // a chip with no lane in that direction
  perform(button, JSON.parse(body ?? "{}"), { refused: (message) => message && toast(message, "bad") });
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  submit(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "instant" in target.form.dataset) target.form.requestSubmit();
});
