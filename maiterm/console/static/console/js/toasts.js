const SHOWN_MS = 6_000;

export function toast(text, tone = "good") {
  const tray = document.getElementById("toasts");
  const item = Object.assign(document.createElement("div"), { className: "toast", textContent: text });
  item.dataset.tone = tone;
  item.onclick = () => item.remove();
  tray.append(item);
  // Shown anew each time, to come out above a dialog that has opened since.
  tray.togglePopover(false);
  tray.togglePopover(true);
  setTimeout(() => item.remove(), tone === "bad" ? 2 * SHOWN_MS : SHOWN_MS);
}
