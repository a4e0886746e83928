// Dragging and the arrow keys. Where a card may go is the server's word, in data-moves.

import { addressWith, pause, refresh, resume } from "./live.js";
import { send } from "./requests.js";
import { toast } from "./toasts.js";

let dragged = null;

const cells = () => document.querySelectorAll(".cell");
const swimlaneOf = (element) => element.closest(".swimlane").dataset;

// A long lane shows its first cards only. This one is shown wherever it lands.
function keepInSight(card) {
  history.replaceState(null, "", addressWith({ moved: card.dataset.task }));
}

/** What dropping `card` on `cell` would change, or null if it cannot go there. */
function changesFor(card, cell) {
  const [from, to] = [swimlaneOf(card), swimlaneOf(cell)];
  const changes = {};
  if (cell.dataset.lane !== card.dataset.lane) changes.lane = cell.dataset.lane;
  if (to.workstream !== from.workstream) changes.workstream = to.workstream || null;
  const allowed = to.project === from.project && (!changes.lane || card.dataset.moves.split(" ").includes(changes.lane));
  return allowed ? changes : null;
}

function markCells(over) {
  for (const cell of cells()) {
    const state = changesFor(dragged, cell) ? (cell === over ? "over" : "yes") : "no";
    if (cell.dataset.drop !== state) cell.dataset.drop = state;
  }
}

function endDrag() {
  for (const cell of cells()) delete cell.dataset.drop;
  delete dragged.dataset.dragged;
  dragged = null;
}

async function move(card, cell, changes) {
  const seen = { lane: card.dataset.lane, workstream: swimlaneOf(card).workstream || null };
  const was = Object.fromEntries(Object.keys(changes).map((field) => [field, seen[field]]));
  cell.querySelector(".cell-head").after(card);
  card.setAttribute("aria-busy", "true");
  keepInSight(card);
  await send(`PATCH tasks/${card.dataset.task}/`, { ...changes, was }).catch((error) => toast(error.message, "bad"));
  card.removeAttribute("aria-busy");
}

document.addEventListener("dragstart", ({ target, dataTransfer }) => {
  if (!target.matches?.(".card")) return;
  pause();
  dragged = target;
  dragged.dataset.dragged = "";
  dataTransfer.effectAllowed = "move";
  dataTransfer.setData("text/plain", `#${target.dataset.task}`);
});

for (const type of ["dragenter", "dragover"]) {
  document.addEventListener(type, (event) => {
    if (!dragged) return;
    const cell = event.target.closest?.(".cell");
    markCells(cell);
    if (cell?.dataset.drop === "over") event.preventDefault();
  });
}

document.addEventListener("drop", async (event) => {
  const [card, cell] = [dragged, event.target.closest?.(".cell")];
  const changes = card && cell && changesFor(card, cell);
  if (!changes || !Object.keys(changes).length) return;
  event.preventDefault();
  const home = [card.parentNode, card.nextSibling];
  endDrag();
  await move(card, cell, changes);
  resume();
  if (!(await refresh()) && card.parentNode === cell) home[0].insertBefore(card, home[1]); // never show an unsaved move
});

document.addEventListener("dragend", () => {
  if (!dragged) return;
  endDrag();
  resume();
});

document.addEventListener("click", ({ target }) => target.closest("[data-step]") && keepInSight(target.closest(".card")));

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const visibleCards = () => [...document.querySelectorAll(".swimlane[open] .card")];

function neighbour(card, [across, down]) {
  const from = card.getBoundingClientRect();
  const candidates = visibleCards().map((other) => {
    const { left, top } = other.getBoundingClientRect();
    const [x, y] = [left - from.left, top - from.top];
    return { other, ahead: across ? x * across > 1 : Math.abs(x) < 1 && y * down > 1, distance: Math.abs(x) + 3 * Math.abs(y) };
  });
  return candidates.filter(({ ahead }) => ahead).sort((a, b) => a.distance - b.distance)[0]?.other;
}

document.addEventListener("keydown", (event) => {
  const { target, key, shiftKey } = event;
  const direction = DIRECTIONS[key];
  if (event.altKey || event.metaKey || event.ctrlKey) return;
  if (direction && target.matches("body, main")) visibleCards()[0]?.focus();
  else if (!target.matches(".card")) return;
  else if (key === "Enter") target.querySelector(".title").click();
  else if (!direction) return;
  else if (shiftKey && direction[0]) target.querySelector(`[data-step=${direction[0] > 0 ? "advance" : "back"}]`)?.click();
  else neighbour(target, direction)?.focus();
  event.preventDefault();
});

// How `c` and `/` arrive from the other pages.
document.addEventListener("DOMContentLoaded", () => {
  if (!["#new", "#search"].includes(location.hash)) return;
  const control = document.querySelector(location.hash);
  history.replaceState(null, "", location.pathname + location.search);
  control?.focus();
  control?.click();
});
