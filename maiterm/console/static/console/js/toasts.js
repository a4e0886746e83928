const SHOWN_MS = 6_000;

/** `offer` is a button on it: `{label, run}`. */
export function toast(text, tone = "good", offer = null) {
  // While the drawer is open, nothing outside it can be clicked.
  const tray = (offer && document.querySelector(":modal > .toasts")) || document.getElementById("toasts");
  const item = Object.assign(document.createElement("div"), { className: "toast", textContent: text });
  item.dataset.tone = tone;
  item.onclick = () => item.remove();
  if (offer) {
    for (const earlier of document.querySelectorAll(".toast:has(button)")) earlier.remove();
    const button = { className: "btn small", textContent: offer.label, onclick: offer.run };
    item.append(Object.assign(document.createElement("button"), button));
  }
  tray.append(item);
  // Shown anew each time, to come out above a dialog that has opened since.
  tray.togglePopover(false);
  tray.togglePopover(true);
  setTimeout(() => item.remove(), tone === "bad" || offer ? 2 * SHOWN_MS : SHOWN_MS);
}
