// Writes, as the templates declare them on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-confirm="What is lost."   data-done="What to say afterwards."
//
// A form adds its fields to the body. One with data-instant is sent as soon as a field changes.

import { toast } from "../../console/js/toasts.js";
import { Refused, write } from "./api.js";
import { clearForm, overtakenVersion, rebaseDrafts } from "./drafts.js";
import { refresh } from "./live.js";
import { words } from "./render.js";

export const explain = (error) => (error instanceof Refused ? error.message : error.message || words("no-answer"));

export function confirmed({ dataset, textContent }) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("h2").textContent = `${textContent.trim()}?`;
  dialog.querySelector("p").textContent = dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = textContent.trim();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Runs `work` and then catches up. Meanwhile the whole card is busy: a second tap must not give a second answer. */
export async function whileBusy(source, work, failed = (message) => toast(message, "bad")) {
  const card = source.closest("[data-key]") ?? source;
  if (card.hasAttribute("aria-busy")) return;
  card.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    failed(explain(error));
  }
  await refresh();
  card.removeAttribute("aria-busy");
}

async function send({ api, body = "{}", done }, fields) {
  const reply = await write(...api.split(" "), { ...JSON.parse(body), ...fields });
  // Where the server says what reached the agent, that is what the user hears.
  if (reply?.told ?? done) toast(reply?.told ?? done);
}

function press(button) {
  const call = { ...button.dataset }; // now: while the user thinks, a refresh may give the button another meaning
  return whileBusy(button, async () => {
    if (!call.confirm || (await confirmed(button))) await send(call);
  });
}

function valueOf(field) {
  if (field.type === "number" || "number" in field.dataset) return field.value === "" ? null : Number(field.value);
  return field.value;
}

async function submit(form) {
  const fields = [...form.elements].filter((field) => field.name && (field.type !== "radio" || field.checked));
  const sent = fields.map((field) => field.value);
  const failure = form.querySelector(".failure");
  let overtaken = false;
  async function work() {
    if (failure) failure.hidden = true;
    const values = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
    await send({ ...form.dataset }, { ...values, ...overtakenVersion(form) }).catch((error) => {
      overtaken = error.code === "stale_version";
      throw error;
    });
    if ("instant" in form.dataset || fields.some((field, index) => field.value !== sent[index])) return; // typed on
    clearForm(form);
    form.closest("details.closes")?.removeAttribute("open");
    if (form.contains(document.activeElement)) document.activeElement.blur(); // puts the keyboard away
  }
  const showInForm = (message) => Object.assign(failure, { textContent: message, hidden: false });
  await whileBusy(form, work, failure ? showInForm : undefined);
  if (overtaken) rebaseDrafts(form);
  if ("instant" in form.dataset) form.reset();
}

function discard(button) {
  const part = button.closest("[data-gone], details");
  part.querySelectorAll("form").forEach(clearForm);
  part.querySelectorAll("form .failure").forEach((failure) => (failure.hidden = true));
  if (part.hasAttribute("data-gone")) part.remove();
  else part.removeAttribute("open");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.api) press(button);
  else if (button?.hasAttribute("data-discards")) discard(button);
  else if (button?.dataset.copies) navigator.clipboard.writeText(button.dataset.copies).then(() => toast(words("copied")));
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  submit(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "instant" in target.form.dataset) target.form.requestSubmit();
});

// A title is one line, though its field wraps.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea[name=title]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});
