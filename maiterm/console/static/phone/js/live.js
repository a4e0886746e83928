// Keeps the view current. A change on the stream is only a hint: the view's rows are fetched again and patched in.

import { followChat } from "../../console/js/chat.js";
import { patch } from "../../console/js/patch.js";
import { connect } from "../../console/js/stream.js";
import { NoAnswer, Refused, getAll } from "./api.js";
import { device } from "./device.js";
import { restoreDrafts } from "./drafts.js";
import { closeSettled, shownNotifications } from "./push.js";
import { render } from "./render.js";
import { currentView, showMore } from "./views.js";

const AGEING_MS = 20_000; // "in 12m" and "host away" change with no event
const SHORTEST_REST_MS = 200;

const root = document.documentElement;
const lastSeen = new Map(); // by address, so that going back is instant, and works offline
const keepChatAtEnd = followChat(root, refresh);
let session = null;
let newest = 0; // numbers each fetch, so that a slow reply never undoes a later one
let applied = 0;
let hinted = false;
let following = false;

/** Shows a template in the page. What the user has typed or opened there stays as it is. */
export function show(name, scope) {
  const main = document.querySelector("main");
  const fresh = main.cloneNode();
  fresh.append(...render(name, scope));
  patch(main, fresh);
  restoreDrafts(main);
  keepChatAtEnd();
}

/** Resolves once the page shows what the server has now, or could not be made to. */
export async function refresh() {
  if (!session) return;
  const [number, began, address, view] = [++newest, session, location.hash, currentView()];
  const isCurrent = () => session === began && number > applied && address === location.hash;
  try {
    const notifications = await shownNotifications(); // first, or one that is newer than the list would be closed
    const waiting = getAll("decisions/");
    const [decisions, scope] = await Promise.all([waiting, view.load(waiting)]);
    if (!isCurrent()) return;
    applied = number;
    root.dataset.link = session.connected ? "live" : "polling";
    lastSeen.set(address, scope);
    show(view.name, scope);
    if (view.card) reveal(view.card);
    showCount(decisions.length);
    closeSettled(notifications, decisions);
  } catch (error) {
    if (!(error instanceof NoAnswer || error instanceof Refused)) throw error;
    if (!isCurrent()) return;
    if (error instanceof NoAnswer) {
      root.dataset.link = "offline";
      if (!lastSeen.has(address)) show("unreachable", {});
    } else if (error.status === 401) {
      session.onRevoked();
    } else {
      show("refused", { message: error.message });
    }
  }
}

/** The card that a notification was about. The address goes back to the list's, which is the same view. */
function reveal(card) {
  history.replaceState(null, "", "#/");
  document.getElementById(card)?.scrollIntoView({ block: "start" });
}

function showCount(count) {
  Object.assign(document.getElementById("waiting"), { textContent: count, hidden: !count });
  navigator.setAppBadge?.(count).catch(() => {}); // refused until notifications are allowed
}

// Rests as long as it worked, so that a busy project costs little of the server and of the battery.
async function hint() {
  hinted = true;
  if (following) return;
  following = true;
  try {
    while (hinted && !document.hidden) {
      hinted = false;
      const began = performance.now();
      await refresh();
      await new Promise((resolve) => setTimeout(resolve, Math.max(performance.now() - began, SHORTEST_REST_MS)));
    }
  } finally {
    following = false;
  }
}

function navigate() {
  if (!session) return;
  const view = currentView();
  for (const link of document.querySelectorAll("nav.dock a")) link.ariaCurrent = link.id === view.section ? "page" : null;
  document.querySelector("main").replaceChildren();
  scrollTo(0, 0);
  if (lastSeen.has(location.hash)) show(view.name, lastSeen.get(location.hash));
  refresh();
}

export function follow({ onRevoked }) {
  const started = (session = { onRevoked, connected: false });
  const noteLink = (connected) => () => {
    started.connected = connected;
    // After a loss too: the fetch tells a revoked token from a lost server, and works where no socket gets through.
    hint();
  };
  const protocols = ["maiterm", device().token];
  started.stop = connect("/ws/v1/changes/", { protocols, onOpen: noteLink(true), onDown: noteLink(false), onMessage: hint });
  navigate();
}

export function stopFollowing() {
  session?.stop();
  session = null;
  lastSeen.clear();
  showCount(0);
  delete root.dataset.link;
  document.querySelector("main").replaceChildren();
}

addEventListener("hashchange", navigate);
addEventListener("offline", refresh);
addEventListener("online", refresh);
// Not by `hint`, which may still be waiting on a request from before the sleep.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(hint, AGEING_MS);
// What is folded away is fetched only while it is open.
document.addEventListener("toggle", ({ target }) => target.matches("details[data-fetches][open]") && refresh(), true);
document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-shows-more]")) return;
  showMore();
  refresh();
});
