// What this device keeps: its token, and the id by which that is revoked.

const KEY = "maiterm.device";

export const device = () => JSON.parse(localStorage.getItem(KEY));

export function remember(paired) {
  localStorage.setItem(KEY, JSON.stringify(paired));
  navigator.storage?.persist?.();
}

export function forget() {
  localStorage.removeItem(KEY);
}

// Safari alone has this property. There, the page on the Home Screen shares no storage with the one in the browser.
export const mustInstallFirst = navigator.standalone === false && navigator.maxTouchPoints > 0;
