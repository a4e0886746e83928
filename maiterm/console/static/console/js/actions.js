// Every write is a call to the REST API that a template declares on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-body='{"lane": "done"}'   data-shift-api (the call when Shift is held)
//   data-confirm="What is lost."   data-done="Added #{id}."   data-visit="../{id}/"
//
// A form adds its fields to the body, or to the path where that has {name}. For PATCH it adds only those that were
// edited, so that others' edits survive. With data-instant it is sent at each change.

import { dropKey, keyOf, namedFields, rebase, seenIn, valueOf, wasChanged } from "./forms.js";
import { addressWith, go, refresh } from "./live.js";
import { confirmed, send } from "./requests.js";
import { toast } from "./toasts.js";

const SAVED_AFTER_ALL = "What you sent before was saved after all. Send again only if you want this as well.";

/** `adds` is for a new task, which is shown even where the page would leave it out. */
function report({ done, adds }, { reply, response, undoable }) {
  const open = adds === undefined ? null : { label: "Open", run: () => go(addressWith({ task: reply.id })) };
  if (open) history.replaceState(null, "", addressWith({ added: reply.id }));
  if (response.headers.has("Idempotent-Replayed")) toast("That had already been saved.", "yellow", open);
  else if (open && response.status !== 201) toast(`Nothing was added: #${reply.id} has that title.`, "yellow", open);
  else if (reply?.told) toast(reply.told, "accent");
  else if (done && !undoable) toast(done.replace("{id}", reply?.id), "good", open);
}

async function perform(source, call, body, { key, accepted, refused = ({ message }) => toast(message, "bad") } = {}) {
  if (source.hasAttribute("aria-busy")) return;
  const { visit, confirm, verb = source.textContent.trim() || source.title, ...words } = source.dataset;
  if (confirm && !(await confirmed(verb, confirm))) return;
  source.setAttribute("aria-busy", "true");
  try {
    const sent = await send(call, body, key);
    if (sent && visit) return location.assign(visit.replace("{id}", sent.reply?.id));
    if (sent) {
      accepted?.(sent.reply);
      report(words, sent);
    }
  } catch (error) {
    refused(error);
  }
  await refresh();
  source.removeAttribute("aria-busy");
}

function bodyOf(form, fields) {
  const entries = fields.map((field) => [field.name, valueOf(field)]);
  return { ...JSON.parse(form.dataset.body ?? "{}"), ...Object.fromEntries(entries), ...seenIn(form, fields) };
}

function submit(form) {
  const failure = form.querySelector(".failure");
  const fields = namedFields(form).filter((field) => !form.dataset.api.startsWith("PATCH") || wasChanged(field));
  const sent = namedFields(form).map((field) => [field, field.value]);
  function refused({ code, message, changed = {} }) {
    if (code === "key_reused") dropKey(form);
    rebase(form, Object.fromEntries(Object.entries(changed).map(([name, [, now]]) => [name, now])));
    const said = { changed: `${message}\nYour text is still here. Save again to replace theirs.`, key_reused: SAVED_AFTER_ALL };
    Object.assign(failure, { textContent: said[code] ?? message, hidden: false });
  }
  function accepted(reply) {
    dropKey(form);
    rebase(form, Object.fromEntries(fields.map(({ name }) => [name, reply?.[name]])));
    if (sent.some(([field, value]) => field.value !== value)) return; // they have typed on since
    form.reset();
    form.closest("dialog.closes")?.close();
  }
  failure.hidden = true;
  return perform(form, form.dataset.api, bodyOf(form, fields), { key: keyOf(form), accepted, refused });
}

// One at a time, and then back to what the server says, whether it took the change or not.
let instant = Promise.resolve();
let waiting = 0;

function submitAtOnce(form, field) {
  const [call, body] = [form.dataset.api, bodyOf(form, [field])];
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
