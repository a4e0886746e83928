// What every signed-in page has: live updates, writes, menus, dialogs, and links that only change the query.

import "./actions.js";
import "./guard.js";
import "./keys.js";
import { addressWith, follow, go, refresh } from "./live.js";
import { toast } from "./toasts.js";

const TYPING_REST_MS = 200;

function openDialog(opener) {
  const dialog = document.getElementById(opener.dataset.opens);
  for (const [name, value] of Object.entries(JSON.parse(opener.dataset.fill ?? "{}"))) {
    dialog.querySelector(`[name=${name}]`).value = value;
  }
  dialog.showModal();
}

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.");
  } catch {
    getSelection().selectAllChildren(source); // a page on plain HTTP has no clipboard
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button:not(.theme-toggle)")) menu.open = false;
  }
  const opener = target.closest("[data-opens]");
  if (opener) openDialog(opener);
  if (target.closest("[data-closes]")) target.closest("dialog").close();
  if (target.closest("[data-discards]")) {
    for (const form of target.closest("[data-gone]").querySelectorAll("form")) form.reset();
    refresh();
  }
  if (target.closest("[data-copies]")) copy(target.closest(".command").querySelector("pre"));
  const link = target.closest("a[data-query]");
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey)) {
    event.preventDefault();
    go(addressWith(Object.fromEntries(new URL(link.href).searchParams)), { replace: "replace" in link.dataset });
  }
});

let typing;

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  go(`${location.pathname}${query.size ? "?" : ""}${query}`, { replace: true });
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches(".filters")) return;
  clearTimeout(typing);
  typing = setTimeout(filter, target.type === "search" ? TYPING_REST_MS : 0, target.form);
});

document.addEventListener("submit", (event) => {
  if (event.target.matches(".filters")) event.preventDefault();
});

// Back and Forward change the query, and a field that was typed in follows the server again only once it is reset.
addEventListener("popstate", () => document.querySelector("form.filters")?.reset());

follow();
