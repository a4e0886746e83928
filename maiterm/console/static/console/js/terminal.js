// The read-only view of a tab's terminal. The host reads the screen only while this socket is open.

import { connect } from "./stream.js";

const ESCAPE = /\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]/g;
const FLAGS = { 1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "inverse", 8: "concealed", 9: "struck" };
const FLAGS_OFF = { 22: [1, 2], 23: [3], 24: [4], 27: [7], 28: [8], 29: [9] };

function paletteColour(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return `rgb(${`${8 + 10 * (index - 232)} `.repeat(3)})`;
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level).join(" ")})`;
}

function restyle(before, parameters) {
  let style = { ...before };
  const codes = parameters.split(";").map((code) => parseInt(code) || 0);
  while (codes.length) {
    const code = codes.shift();
    const layer = { 3: "ink", 9: "ink", 4: "paper", 10: "paper", 5: "underlineInk" }[Math.floor(code / 10)];
    if (code === 0) style = {};
    else if (FLAGS[code]) style[FLAGS[code]] = true;
    else if (FLAGS_OFF[code]) for (const flag of FLAGS_OFF[code]) delete style[FLAGS[flag]];
    else if (!layer) continue;
    else if (code % 10 === 9) delete style[layer];
    else if (code % 10 < 8) style[layer] = paletteColour((code % 10) + (code >= 90 ? 8 : 0));
    else style[layer] = codes.shift() === 5 ? paletteColour(codes.shift()) : `rgb(${codes.splice(0, 3).join(" ")})`;
  }
  return style;
}

function run(text, style) {
  const span = Object.assign(document.createElement("span"), { textContent: text });
  span.className = Object.values(FLAGS).filter((flag) => style[flag]).join(" ");
  if (style.ink) span.style.setProperty("--ink", style.ink);
  if (style.paper) span.style.setProperty("--paper", style.paper);
  return span;
}

function draw(screen, { capture, columns }) {
  const runs = [];
  let style = {};
  let position = 0;
  for (const found of capture.matchAll(ESCAPE)) {
    if (found.index > position) runs.push(run(capture.slice(position, found.index), style));
    position = found.index + found[0].length;
    if (found[1] !== undefined) style = restyle(style, found[1]);
  }
  screen.style.setProperty("--columns", columns);
  screen.replaceChildren(...runs, run(capture.slice(position), style));
}

const screen = document.getElementById("screen");
let shown = null;
let stop = null;

function onMessage(frame) {
  const selection = getSelection();
  const beingCopied = !selection.isCollapsed && screen.contains(selection.anchorNode);
  if (beingCopied || frame.capture === shown) return;
  const view = screen.parentElement;
  const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 4;
  draw(screen, frame);
  shown = frame.capture;
  if (atEnd) view.scrollTop = view.scrollHeight;
}

function watchWhileVisible() {
  stop?.();
  stop = document.hidden ? null : connect(screen.dataset.socket, { onMessage });
}

if (screen) {
  document.addEventListener("visibilitychange", watchWhileVisible);
  watchWhileVisible();
}
