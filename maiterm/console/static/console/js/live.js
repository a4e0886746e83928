// Keeps the page current. Any change is only a hint: the page is fetched again, and its [data-live] parts patched.

import { patch } from "./patch.js";
import { connect } from "./stream.js";

const AGEING_MS = 20_000; // "in 12m" and "host away" change with no event
const SHORTEST_REST_MS = 150;
const HIDDEN_REST_MS = 5_000;
export const PATIENCE_MS = 30_000;

const root = document.documentElement;
// Any other page is never asked for twice: only the bar at its top is kept current.
const isLive = Boolean(document.querySelector("main[data-live], #page[data-live], #changelist-form"));
let connected = false;
let newest = 0; // numbers each fetch, so that a slow reply never undoes a later one
let applied = 0;
let paused = 0;
let hinted = false;
let following = false;

/** Resolves once the page shows what the server has now; to false if the server could not be asked. */
export async function refresh() {
  const number = ++newest;
  const address = location.href;
  const fresh = await fetchPage(isLive ? address : document.body.dataset.bar);
  if (!fresh) return false;
  if (paused || address !== location.href) {
    hint();
  } else if (number > applied) {
    applied = number;
    show(fresh);
  }
  return true;
}

/** This page's address with some of its query changed. An empty value takes that name out. */
export function addressWith(changes) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  return address;
}

/** Shows the same page with another query, without loading it anew. */
export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  return refresh();
}

/** Nothing on the page moves until `resume`. */
export function pause() {
  paused += 1;
}

export function resume() {
  paused -= 1;
  applied = newest; // what was fetched before the drop would put the card back
  hint();
}

async function fetchPage(address) {
  try {
    const response = await fetch(address, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.redirected && new URL(response.url).pathname === document.body.dataset.login) {
      root.dataset.link = "signed-out";
    } else if (response.status >= 500) {
      root.dataset.link = "offline";
    } else {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (connected) root.dataset.link = "live";
      return page;
    }
  } catch {
    root.dataset.link = "offline";
  }
  return null;
}

function show(fresh) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(part.id);
    if (update) patch(part, update);
  }
  // A card that changed lane is a new element with the old id.
  if (focused.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  if (isLive && fresh.title) document.title = fresh.title;
  document.dispatchEvent(new CustomEvent("refreshed", { detail: fresh }));
}

// Rests as long as it worked, so that a busy project costs the server at most half of one thread for each page.
async function hint() {
  hinted = true;
  if (following) return;
  following = true;
  try {
    while (hinted && !paused) {
      hinted = false;
      const began = performance.now();
      await refresh();
      const rest = Math.max(performance.now() - began, document.hidden ? HIDDEN_REST_MS : SHORTEST_REST_MS);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
  } finally {
    following = false;
  }
}

export function follow() {
  connect("/ws/v1/changes/", {
    onOpen() {
      connected = true;
      hint();
    },
    onMessage: hint,
    onDown() {
      connected = false;
      if (root.dataset.link !== "signed-out") root.dataset.link = "offline";
      hint(); // tells a lost session from a lost server, and works behind a proxy that passes no sockets
    },
  });
  setInterval(() => document.hidden || hint(), AGEING_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  addEventListener("popstate", refresh);
}
