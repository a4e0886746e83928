// Writes, as the templates declare them on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-confirm="What is lost."   data-done="What to say afterwards."
//
// A form adds its fields to the body; with data-edits, only those that were edited, and what they said before. One
// with data-instant is sent as soon as a field changes. A button with data-asks adds the words that are typed in its card.
// With data-quiet, the page itself shows what came of it.

import { isChosen, isEdited } from "../../console/js/patch.js";
import { toast } from "../../console/js/toasts.js";
import { newKey, Refused, write } from "./api.js";
import { clearForm, dropKey, keyOf, rebaseDrafts, seenIn } from "./drafts.js";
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

// A tap that got no verdict keeps its key, so that tapping again is one more try and not a second write.
const undecided = new Map();
const KEY_KEPT_MS = 600_000;

function keyOfTap(tap) {
  const tried = undecided.get(tap)?.until > Date.now();
  if (!tried) undecided.set(tap, { key: newKey(), until: Date.now() + KEY_KEPT_MS });
  return { key: undecided.get(tap).key, tried };
}

/** `form` holds the draft that is being sent, if there is one. */
async function send(source, { api, body = "{}", done, undo, quiet }, fields = {}, form = null) {
  const [method, path] = api.split(" ");
  const asked = { ...JSON.parse(body), ...fields };
  const tap = JSON.stringify([api, asked]);
  const { key, tried } = form ? keyOf(form) : keyOfTap(tap);
  let replayed = false;
  let reply;
  try {
    reply = await write(method, path, asked, key, ({ headers }) => (replayed = headers.has("Idempotent-Replayed")));
    undecided.delete(tap);
  } catch (error) {
    if (error instanceof Refused) undecided.delete(tap);
    if (form && error instanceof Refused) dropKey(form);
    if (error.code === "key_reused") throw new Error(words("saved-before-edit"));
    if (error.code === "already_done") return toast(words("saved-before"));
    if (error.code !== "open_question") throw error;
    if (!(await confirmed({ dataset: { confirm: error.message }, textContent: source.textContent }))) return;
    return send(source, { api, body, done }, { was: { ...asked.was, question: error.details.question } });
  }
  // Where the server says what reached the agent, that is what the user hears.
  const said = tried && replayed ? words("saved-before") : (reply?.told ?? done);
  if (undo && reply.lane !== undo) offerUndo(reply, undo);
  else if (said && quiet === undefined) toast(said, "good", reply?.remedy && asOffer(reply.remedy));
}

function asOffer({ label, method, path, body, done }) {
  const call = { api: `${method} ${path}`, body: JSON.stringify(body), done };
  return { label, run: ({ target }) => whileBusy(target, () => send(target, call)) };
}

function offerUndo(task, lane) {
  const back = { api: `PATCH tasks/${task.id}/`, body: JSON.stringify({ lane, was: { lane: task.lane } }) };
  const run = ({ target }) => whileBusy(target, () => send(target, back));
  toast(`#${task.id}: ${task.lane_label}`, "good", { label: words("undo"), run });
}

function press(button) {
  const call = { ...button.dataset }; // now: while the user thinks, a refresh may give the button another meaning
  const field = call.asks && button.closest("[data-guard]").querySelector("form textarea");
  const typed = field?.value.trim() ? { [call.asks]: field.value } : {};
  return whileBusy(button, async () => {
    if (call.confirm && !(await confirmed(button))) return;
    await send(button, call, typed);
    if (field) clearForm(field.form);
  });
}

function valueOf(field) {
  if (field.type === "number" || "number" in field.dataset) return field.value === "" ? null : Number(field.value);
  return "ids" in field.dataset ? field.value.match(/\d+/g).map(Number) : field.value;
}

function bodyOf(form, fields) {
  const edits = "edits" in form.dataset;
  const values = fields.filter((field) => !edits || isEdited(field)).map((field) => [field.name, valueOf(field)]);
  return { ...Object.fromEntries(values), ...(edits && { was: seenIn(form) }) };
}

async function submit(form, button) {
  const fields = [...form.elements].filter((field) => field.name && isChosen(field) && (field.type !== "radio" || field.checked));
  const sent = fields.map((field) => field.value);
  const failure = form.querySelector(".failure");
  async function work() {
    if (failure) failure.hidden = true;
    if (button?.dataset.confirm && !(await confirmed(button))) return;
    await send(form, { ...form.dataset }, bodyOf(form, fields), form).catch((error) => {
      if (error.code === "changed") rebaseDrafts(form, error.details.changed);
      throw error;
    });
    if ("instant" in form.dataset) return;
    if (fields.some((field, index) => field.value !== sent[index])) {
      dropKey(form); // they have typed on, from what is now saved
      return rebaseDrafts(form, Object.fromEntries(fields.map((field, index) => [field.name, [null, sent[index]]])));
    }
    clearForm(form);
    form.closest("details.closes")?.removeAttribute("open");
    if (form.contains(document.activeElement)) document.activeElement.blur(); // puts the keyboard away
  }
  const showInForm = (message) => Object.assign(failure, { textContent: message, hidden: false });
  await whileBusy(form, work, failure ? showInForm : undefined);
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
  submit(event.target, event.submitter);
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
