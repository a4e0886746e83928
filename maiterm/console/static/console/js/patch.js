// Makes an element match a newer rendering of it, and disturbs nothing that the user is doing there.
//
// Elements with the same id or data-key are the same one. Only attributes are copied, never a field's value, so the
// browser's own rule applies: a field that the user has edited keeps their text. [data-keep] belongs to a script.

const OWNED_BY_PAGE = new Set(["open", "style", "aria-busy", "aria-disabled"]);

const keyOf = (node) => node.getAttribute?.("data-key") || node.getAttribute?.("id") || "";

export const isEdited = (field) => field.value !== field.defaultValue;

/** False for the fields of a choice that was not made. */
export function isChosen(field) {
  const group = field.closest("[data-when]");
  return !group || group.dataset.when === field.form.querySelector("[data-chooses]").value;
}

function holdsUnsentText(node) {
  return [...(node.querySelectorAll?.("textarea, input[type=text]") ?? [])].some(
    (field) => field.value.trim() && isEdited(field),
  );
}

export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.matches("[data-keep]") && !old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OWNED_BY_PAGE.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !OWNED_BY_PAGE.has(name)) old.setAttribute(name, value);
  }
}

function patchChildren(parent, freshParent) {
  const unmatched = Map.groupBy(parent.childNodes, (node) => `${node.nodeName} ${keyOf(node)}`);
  const wanted = [...freshParent.childNodes].map((fresh) => {
    const old = unmatched.get(`${fresh.nodeName} ${keyOf(fresh)}`)?.shift();
    if (old) patch(old, fresh);
    return old ?? fresh;
  });
  const kept = new Set();
  for (const old of [...unmatched.values()].flat()) {
    if (holdsUnsentText(old)) {
      old.toggleAttribute("data-gone", true);
      kept.add(old);
    } else {
      old.remove();
    }
  }
  arrange(parent, wanted, kept);
}

// Moving an element takes its focus and closes its dialog, so the others are moved around the one in use.
function arrange(parent, wanted, kept) {
  let next = parent.firstChild;
  for (const node of wanted) {
    while (kept.has(next)) next = next.nextSibling;
    if (node === next || (node.parentNode === parent && node.contains(document.activeElement))) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}
