// Pairing, and the way into and out of the paired page.

import "../../console/js/guard.js";
import { toast } from "../../console/js/toasts.js";
import { confirmed, whileBusy } from "./actions.js";
import { NoAnswer, request, write } from "./api.js";
import { device, forget, mustInstallFirst, remember } from "./device.js";
import { forgetDrafts } from "./drafts.js";
import { follow, show, stopFollowing } from "./live.js";
import { reconcile, turnOff, turnOn, unsubscribe } from "./push.js";
import { words } from "./render.js";

const CODE = /maiterm_pair_[\w-]+/;
const WORKER = "worker.js";
const MODELS = /iPhone|iPad|Android|Mac|Windows|Linux/g;

let scanned = "";
let unpairing = false;

/** Takes a code out of the address at once, so that no history or bookmark keeps it. */
function takeCode() {
  if (!CODE.test(location.hash)) return false;
  scanned = location.href;
  history.replaceState(null, "", location.pathname);
  return true;
}

function enter() {
  document.body.toggleAttribute("data-paired", true);
  document.body.toggleAttribute("data-answers-only", Boolean(device().answers_only));
  follow({ onRevoked: () => leave(unpairing ? "" : words("revoked")) });
  reconcile().catch((error) => console.warn("The push subscription was not checked:", error));
}

function leave(notice) {
  stopFollowing();
  forget();
  forgetDrafts();
  unsubscribe();
  document.body.removeAttribute("data-paired");
  askToPair(notice);
}

function askToPair(notice) {
  const models = navigator.userAgent.match(MODELS) ?? [];
  const name = models.includes("Android") ? "Android" : models[0];
  document.querySelector("main").replaceChildren();
  show("pair", { scanned, notice, name, mustInstallFirst });
}

function pair(form) {
  const failure = form.querySelector(".failure");
  async function work() {
    const code = form.elements.link.value.match(CODE)?.[0];
    if (!code) throw new Error(words("no-code"));
    const name = form.elements.name.value;
    // Not retried: the code works once, and the reply holds the only copy of the token.
    try {
      remember({ ...(await request("POST", "pair/", { code, name })), name });
    } catch (error) {
      if (error.code !== "bad_code") throw error instanceof NoAnswer ? new Error(words("no-pairing-answer")) : error;
      scanned = ""; // so that there is a field to paste the next link into
      return askToPair(error.message);
    }
    scanned = "";
    enter();
  }
  return whileBusy(form, work, (message) => Object.assign(failure, { textContent: message, hidden: false }));
}

const COMMANDS = {
  async "turn-on"() {
    await turnOn();
    remember({ ...device(), quiet: false });
  },
  async "turn-off"() {
    await turnOff();
    remember({ ...device(), quiet: true });
  },
  "not-now": () => remember({ ...device(), quiet: true }),
  async unpair(button) {
    if (!(await confirmed(button))) return;
    unpairing = true;
    try {
      await write("DELETE", `tokens/${device().id}/`);
    } catch (error) {
      if (error.status !== 401) throw error; // 401: an earlier try did get through
    } finally {
      unpairing = false;
    }
    leave();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-command]");
  if (button) whileBusy(button, () => COMMANDS[button.dataset.command](button));
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "pair") return;
  event.preventDefault();
  pair(event.target);
});

addEventListener("hashchange", () => {
  if (!takeCode()) return;
  if (device()) toast(words("already-paired"));
  else askToPair();
});

// The page's policy takes no script address from a string, so this one is vouched for.
const worker = window.trustedTypes?.createPolicy("worker", { createScriptURL: () => WORKER }).createScriptURL("") ?? WORKER;
navigator.serviceWorker?.register(worker).catch((error) => console.warn("No service worker:", error));
navigator.serviceWorker?.addEventListener("message", ({ data }) => (location.hash = data)); // a notification was tapped
takeCode();
if (device()) enter();
else askToPair();
