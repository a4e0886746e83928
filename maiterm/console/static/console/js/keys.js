// Shortcuts. A template gives one to a link, a button or a field: data-shortcut="c", or "g b" for two keys in turn.

const CHORD_MS = 1_200;

let previous = { key: "", at: 0 };

// A dialog's field keeps the focus for a moment after it has closed.
const isTyping = ({ target }) =>
  target.matches("input:not([type=checkbox]), textarea, select") && !target.closest("dialog:not([open])");

function closeMenu() {
  const menu = document.querySelector(".menu[open]");
  menu?.removeAttribute("open");
  menu?.querySelector("summary").focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target, timeStamp } = event;
  if (key === "Escape") return closeMenu();
  if (key === "Enter" && (event.metaKey || event.ctrlKey) && target.matches("textarea")) {
    const sender = (kinds) => target.form.querySelector(`button:not(${kinds})`);
    return target.form?.requestSubmit(sender("[type=button], [formnovalidate]") ?? sender("[type=button]"));
  }
  if (isTyping(event) || event.metaKey || event.ctrlKey || event.altKey || document.querySelector(":modal")) return;
  const chord = timeStamp - previous.at < CHORD_MS ? `${previous.key} ${key}` : key;
  previous = { key, at: timeStamp };
  const all = [...document.querySelectorAll("[data-shortcut]")];
  const found = all.find((each) => each.dataset.shortcut === chord) ?? all.find((each) => each.dataset.shortcut === key);
  if (!found) return;
  event.preventDefault();
  if (found.matches("input")) found.select();
  else found.click();
});
