// Every write is a call to the REST API that a template declares on a button or a form:
//
//   data-api="PATCH tasks/7/"   data-body='{"lane": "done"}'   data-asks="text" (the field for the user's words)
//   data-confirm="What is lost."   data-done="Added #{id}."   data-visit="../{id}/"
//
// A form adds its fields to the body, or to the path where that has {name}. For PATCH it adds only those that were
// edited, so that others' edits survive. With data-instant it is sent at each change. With data-quiet, the page
// itself shows what came of it.
// A form with no call of its own is a card: its one text box goes with whichever asking button is pressed.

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
  else if (reply?.told) toast(reply.told, "accent", reply.remedy && asOffer(reply.remedy));
  else if (done && !undoable) toast(done.replace("{id}", reply?.id), "good", open);
}

function asOffer({ label, method, path, body, done }) {
  return { label, run: ({ target }) => perform(target, { api: `${method} ${path}`, done }, body) };
}

const withWords = (body, { asks }, words) => (asks && words.trim() ? { ...body, [asks]: words } : body);
const declaredBody = ({ dataset }) => JSON.parse(dataset.body ?? "{}");

/** `call` is a copy of a control's data: while the user thinks, a refresh may give the control another meaning. */
async function perform(source, call, body, { key, accepted, refused = ({ message }) => toast(message, "bad") } = {}) {
  if (source.hasAttribute("aria-busy")) return;
  const answer = call.confirm || call.asks ? await confirmed(call.verb, call.confirm, call) : { words: "" };
  if (!answer) return;
  source.setAttribute("aria-busy", "true");
  try {
    const sent = await send(call.api, withWords(body, call, answer.words), key);
    if (sent && call.visit) return location.assign(call.visit.replace("{id}", sent.reply?.id));
    if (sent) {
      accepted?.(sent.reply);
      if (!source.hasAttribute("data-quiet")) report(call, sent);
    }
  } catch (error) {
    refused(error);
    source.removeAttribute("aria-busy"); // at once: a correction may be sent before the page has caught up
    return refresh();
  }
  await refresh();
  source.removeAttribute("aria-busy");
}

const callOf = (control) => ({ verb: control.textContent.trim(), ...control.dataset });

function bodyOf(form, fields) {
  const entries = fields.map((field) => [field.name, valueOf(field)]);
  return { ...declaredBody(form), ...Object.fromEntries(entries), ...seenIn(form, fields) };
}

function submit(form, call, body) {
  const failure = form.querySelector(".failure");
  const sent = namedFields(form).map((field) => [field, field.value]);
  function refused({ code, message, changed = {} }) {
    if (["key_reused", "already_done"].includes(code)) dropKey(form);
    rebase(form, Object.fromEntries(Object.entries(changed).map(([name, [, now]]) => [name, now])));
    const said = { changed: `${message}\nYour text is still here. Save again to replace theirs.`, key_reused: SAVED_AFTER_ALL };
    Object.assign(failure, { textContent: said[code] ?? message, hidden: false });
  }
  function accepted(reply) {
    dropKey(form);
    rebase(form, Object.fromEntries(Object.keys(body).map((name) => [name, reply?.[name]])));
    if (sent.some(([field, value]) => field.value !== value)) return; // they have typed on since
    form.reset();
    form.closest("dialog.closes")?.close();
  }
  failure.hidden = true;
  return perform(form, call, body, { key: keyOf(form), accepted, refused });
}

// One at a time, and then back to what the server says, whether it took the change or not.
let instant = Promise.resolve();
let waiting = 0;

function submitAtOnce(form, field) {
  const [call, body] = [callOf(form), bodyOf(form, [field])];
  waiting += 1;
  instant = instant.then(async () => {
    await perform(form, call, body);
    if (--waiting === 0) for (const each of document.querySelectorAll("form[data-instant]")) each.reset();
  });
}

document.addEventListener("click", (event) => {
  const clicked = event.target.closest("button");
  const button = event.shiftKey && clicked?.matches(".lane") ? clicked.parentNode.querySelector(".shifted") : clicked;
  if (button?.dataset.api && !(button.form && button.dataset.asks)) perform(button, callOf(button), declaredBody(button));
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.api && !submitter?.dataset.asks) return;
  event.preventDefault();
  if (!form.dataset.api) {
    const { asks, ...call } = callOf(submitter);
    submit(form, call, withWords(declaredBody(submitter), { asks }, form.elements.words.value));
  } else if (!("instant" in form.dataset)) {
    const fields = namedFields(form).filter((field) => !form.dataset.api.startsWith("PATCH") || wasChanged(field));
    submit(form, callOf(form), bodyOf(form, fields));
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "instant" in target.form.dataset) submitAtOnce(target.form, target);
});
