// Django's model lists, kept current. Its own script holds on to the checkboxes, so rows are patched in place, and the
// table is swapped whole and given to that script again only when rows came or went.

import { patch } from "./patch.js";

const boxes = (root) => [...root.querySelectorAll("#result_list input.action-select")];
const ids = (root) => boxes(root).map((box) => box.value).join();

document.addEventListener("refreshed", ({ detail: page }) => {
  const form = document.getElementById("changelist-form");
  const fresh = page.getElementById("changelist-form");
  if (!form || !fresh) return;
  const [rows, freshRows] = [form, fresh].map((each) => each.querySelector("#result_list tbody"));
  if (rows && freshRows && ids(form) === ids(fresh)) {
    patch(rows, freshRows);
    patch(form.querySelector(".paginator"), fresh.querySelector(".paginator"));
    for (const box of boxes(form)) box.closest("tr").classList.toggle("selected", box.checked);
  } else if (!boxes(form).some((box) => box.checked) && !form.querySelector("select:focus")) {
    // Not while rows are ticked: "all of them" must not come to mean other rows than the user saw.
    form.replaceWith(fresh);
    if (boxes(fresh).length) window.Actions(boxes(fresh));
  }
});
