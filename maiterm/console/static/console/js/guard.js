// The click guard. Buttons inside a [data-guard] card ignore clicks while the card is new on screen, and just after
// the page has moved it. Anywhere else, the later clicks of a burst count only on the button that took the first,
// and never send a form again.
// Importing this module turns it on.

const SETTLE_MS = 700;
const LOOK_MS = 100;
const SAME_SPOT_PX = 8;

const cards = new WeakMap();
let pressedTooSoon = false;
let burst = null;
let typedSinceSending = true;

function measure(card) {
  const { top, bottom, left, height } = card.getBoundingClientRect();
  let scrolled = 0;
  let extent = 0;
  for (let parent = card.parentElement; parent; parent = parent.parentElement) {
    scrolled += parent.scrollTop;
    extent += parent.scrollHeight;
  }
  return {
    shown: !document.hidden && height > 0 && bottom > 0 && top < innerHeight,
    onScreen: [top, left, height],
    inPage: [top + scrolled, left, height, extent],
  };
}

const differ = (before, after) => before.some((value, index) => Math.abs(value - after[index]) > 1);

function isSettled(card) {
  const before = cards.get(card);
  const now = measure(card);
  // The reader's own scrolling moves a card on screen but not in the page.
  const moved = !before?.shown || (differ(before.onScreen, now.onScreen) && differ(before.inPage, now.inPage));
  now.since = moved ? performance.now() : before.since;
  cards.set(card, now);
  return performance.now() - now.since >= SETTLE_MS;
}

function look() {
  for (const card of document.querySelectorAll("[data-guard]")) {
    const disabled = String(!isSettled(card));
    for (const button of card.querySelectorAll("button")) {
      if (button.getAttribute("aria-disabled") !== disabled) button.setAttribute("aria-disabled", disabled);
    }
  }
}

function tooSoon({ target }) {
  const card = target.closest?.("button")?.closest("[data-guard]");
  return Boolean(card) && !isSettled(card);
}

/** Whether a click repeats the last one, but on something that has taken the place of its button. */
function strays({ target, clientX: x, clientY: y }) {
  const [button, at] = [target.closest?.("button"), performance.now()];
  const continues = burst && at - burst.at < SETTLE_MS && Math.hypot(x - burst.x, y - burst.y) < SAME_SPOT_PX;
  if (!continues) {
    burst = button && { button, call: button.dataset.api, x, y, at };
    return false;
  }
  burst.at = at;
  return Boolean(button?.dataset.api) && (button !== burst.button || button.dataset.api !== burst.call);
}

/** The second half of a double click would "Save again" over an edit that the first half was warned of. */
function resends({ target, detail }) {
  const button = target.closest?.("button");
  return detail > 1 && !typedSinceSending && button?.type === "submit" && Boolean(button.form?.dataset.api);
}

addEventListener("input", () => (typedSinceSending = true), true);
addEventListener("submit", () => (typedSinceSending = false), true);
addEventListener("pointerdown", (event) => (pressedTooSoon = tooSoon(event)), true);
addEventListener(
  "click",
  (event) => {
    const byPointer = event.detail > 0;
    if ((byPointer && (strays(event) || resends(event) || pressedTooSoon)) || tooSoon(event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    pressedTooSoon = false;
  },
  true,
);
document.addEventListener("visibilitychange", look);
setInterval(look, LOOK_MS);

// A new button must not look ready, even until the next look.
const addsButton = ({ addedNodes }) => [...addedNodes].some((node) => node.matches?.("button, :has(button)"));
new MutationObserver((changes) => changes.some(addsButton) && look()).observe(document, { childList: true, subtree: true });
