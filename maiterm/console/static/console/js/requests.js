// One write to the REST API, with what surrounds a move: asking before it clears a question, and offering Undo.

import { PATIENCE_MS, refresh } from "./live.js";
import { toast } from "./toasts.js";

const NO_ANSWER = "The server did not answer. Check whether this was saved once it is back.";
const NO_ANSWER_TO_A_DRAFT = "The server did not answer. It is safe to try again: this will not be saved twice.";

/** Resolves to the reply and the response. Throws an error with the fields of the refusal. */
async function request(call, { ...body }, key) {
  const [method, pattern] = call.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => {
    const value = body[name];
    delete body[name];
    return value;
  });
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token, ...(key && { "Idempotency-Key": key }) };
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(`/api/v1/${path}`, options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw Object.assign(new Error(key ? NO_ANSWER_TO_A_DRAFT : NO_ANSWER), reply);
  return { reply, response };
}

/** Resolves to null if the user declines, and else to `{words}`: what they wrote, if the action `asks` for any. */
export function confirmed(verb, loss = "", { asks, optional } = {}) {
  const dialog = document.getElementById("confirm");
  const box = Object.assign(dialog.querySelector("textarea"), { hidden: !asks, required: Boolean(asks && !optional) });
  dialog.querySelector("[value=yes]").classList.toggle("danger", Boolean(loss));
  dialog.querySelector("h2").textContent = `${verb}?`;
  dialog.querySelector("p").textContent = loss;
  dialog.querySelector("[value=yes]").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  if (asks) box.select(); // what was written last is still there, in case it was refused
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes" ? { words: box.value } : null);
  });
}

/** As `request`; but to null if the write would clear a question, and the user thinks better of it. */
export async function send(call, body, key) {
  try {
    const sent = await request(call, body, key);
    return { ...sent, undoable: offerUndo(body.was ?? {}, sent.reply) };
  } catch (error) {
    if (error.code !== "open_question") throw error;
    if (!(await confirmed("Clear the question", error.message))) return null;
    return send(call, { ...body, was: { ...body.was, question: error.question } }, key);
  }
}

function offerUndo(was, task) {
  const moved = ["lane", "workstream"].filter((field) => field in was && task?.lane && task[field] !== was[field]);
  // No move brings back a question, or the lane that was stored under a hold.
  const wasHeld = was.lane === "blocked" && task?.held;
  if (!moved.length || was.question || wasHeld || "title" in was || "detail" in was) return false;
  const pick = (row) => Object.fromEntries(moved.map((field) => [field, row[field]]));
  const places = { lane: task.lane_label, workstream: task.workstream ?? "no workstream" };
  async function run() {
    await request(`PATCH tasks/${task.id}/`, { ...pick(was), was: pick(task) }).catch(({ message }) => toast(message, "bad"));
    refresh();
  }
  toast(`Moved #${task.id} to ${Object.values(pick(places)).join(", in ")}.`, "good", { label: "Undo", run });
  return true;
}
