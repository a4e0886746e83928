// The task drawer is open while the address has ?task=ID, so it can be linked to, and Back closes it.

import { addressWith, go } from "./live.js";

const drawer = document.getElementById("drawer");
const wanted = () => new URLSearchParams(location.search).get("task");

function follow() {
  if (wanted() && !drawer.open) {
    drawer.showModal();
    drawer.focus();
  } else if (!wanted()) {
    drawer.close();
  }
}

function forget() {
  if (wanted()) go(addressWith({ task: "" }), { replace: true });
}

// The address is put right before the dialog's own event, which comes late enough for a refresh to reopen it.
new MutationObserver(() => drawer.open || forget()).observe(drawer, { attributeFilter: ["open"] });
drawer.addEventListener("pointerdown", ({ target, clientX }) => {
  if (target === drawer && clientX < drawer.getBoundingClientRect().left) drawer.close();
});
document.addEventListener("refreshed", follow);
follow();
