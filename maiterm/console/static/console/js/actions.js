// Every write is a call to the REST API that a template declares on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-body='{"lane": "done"}'   data-shift-api (the call when Shift is held)
//   data-confirm="What is lost."   data-done="Added #{id}."   data-visit="../{id}/"
//
// A form adds its fields to the body, or to the path where that has {name}. For PATCH it adds only those that were
// edited, so that others' edits survive. With data-instant it is sent at each change.

import { namedFields, takeOvertaken, valueOf, wasChanged } from "./forms.js";
import { PATIENCE_MS, refresh } from "./live.js";
import { toast } from "./toasts.js";

const NO_ANSWER = "The server did not answer. Check whether this was saved once it is back.";

export async function send(call, { ...body }) {
  const [method, pattern] = call.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    const value = body[name];
    delete body[name];
    return value;
  });
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
  const request = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(`/api/v1/${path}`, request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(reply?.message ?? NO_ANSWER);
  return reply;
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

async function perform(source, call, body, { accepted, refused = (message) => toast(message, "bad") } = {}) {
  if (source.hasAttribute("aria-busy")) return;
  const { done, visit, confirm } = source.dataset;
  if (confirm && !(await confirmed(source))) return;
  source.setAttribute("aria-busy", "true");
  try {
    const reply = await send(call, body);
    if (visit) return location.assign(visit.replace("{id}", reply?.id));
    accepted?.();
    if (reply?.told) toast(reply.told, "accent");
    else if (done) toast(done.replace("{id}", reply?.id));
  } catch (error) {
    refused(error.message);
  }
  await refresh();
  source.removeAttribute("aria-busy");
}

function bodyOf(form) {
  const fields = namedFields(form).filter((field) => !form.dataset.api.startsWith("PATCH") || wasChanged(field));
  const entries = fields.map((field) => [field.name, valueOf(field)]);
  return { ...JSON.parse(form.dataset.body ?? "{}"), ...Object.fromEntries(entries) };
}

function submit(form) {
  const failure = form.querySelector(".failure");
  const refused = (message) => Object.assign(failure, { textContent: message, hidden: false });
  const [overtaken] = takeOvertaken(form);
  if (overtaken) return refused(`The ${overtaken.name} was changed while you wrote. Save again to replace that change.`);
  failure.hidden = true;
  const sent = namedFields(form).map((field) => [field, field.value]);
  function accepted() {
    if (sent.some(([field, value]) => field.value !== value)) return; // they have typed on since
    form.reset();
    form.closest("dialog.closes")?.close();
  }
  return perform(form, form.dataset.api, bodyOf(form), { accepted, refused });
}

// One at a time, and then back to what the server says, whether it took the change or not.
let instant = Promise.resolve();
let waiting = 0;

function submitAtOnce(form, field) {
  const [call, body] = [form.dataset.api, { [field.name]: valueOf(field) }];
  waiting += 1;
  instant = instant.then(async () => {
    await perform(form, call, body);
    if (--waiting === 0) for (const each of document.querySelectorAll("form[data-instant]")) each.reset();
  });
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const button = target.closest("button");
  const call = button?.dataset[shiftKey && button.matches(".lane") ? "shiftApi" : "api"];
  if (call) perform(button, call, JSON.parse(button.dataset.body ?? "{}"));
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  if (!("instant" in event.target.dataset)) submit(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "instant" in target.form.dataset) submitAtOnce(target.form, target);
});
