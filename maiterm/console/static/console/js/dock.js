// The width of the tab page's panel: dragged by its left edge, or moved with the arrow keys, and remembered.

const KEY = "maiterm.dock-width";
const NARROWEST = 300;
const STEP = 24;

const grip = document.getElementById("grip");
const width = () => document.getElementById("dock").getBoundingClientRect().width;

function resize(pixels) {
  document.documentElement.style.setProperty("--dock", `${Math.max(NARROWEST, Math.round(pixels))}px`);
  grip.setAttribute("aria-valuenow", Math.round((100 * width()) / innerWidth));
}

grip.addEventListener("pointerdown", (down) => {
  const before = width();
  down.preventDefault();
  grip.setPointerCapture(down.pointerId);
  grip.onpointermove = ({ clientX }) => resize(before + down.clientX - clientX);
});

grip.addEventListener("lostpointercapture", () => {
  grip.onpointermove = null;
  localStorage.setItem(KEY, width());
});

grip.addEventListener("keydown", ({ key }) => {
  const change = { ArrowLeft: STEP, ArrowRight: -STEP }[key];
  if (!change) return;
  resize(width() + change);
  localStorage.setItem(KEY, width());
});

resize(Number(localStorage.getItem(KEY)) || 440);
