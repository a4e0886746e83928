// This device's end of Web Push.

import { get, getAll, write } from "./api.js";
import { device } from "./device.js";
import { words } from "./render.js";

const supported = "serviceWorker" in navigator && "PushManager" in window && "Notification" in window;

const registration = () => navigator.serviceWorker?.getRegistration();
const subscription = async () => (await registration())?.pushManager?.getSubscription();
const destination = async () => (await getAll("push/destinations/")).find(({ token }) => token === device().id);

export async function pushState() {
  const blocked = supported && Notification.permission === "denied";
  const possible = supported && !blocked;
  const subscribed = possible && Boolean(await subscription());
  const offer = possible && !subscribed && !device()?.quiet;
  return { possible, blocked, subscribed, offer, insecure: !isSecureContext, unsupported: isSecureContext && !supported };
}

async function subscribe() {
  if (!(await registration())) throw new Error(words("no-worker")); // or `ready` would wait for ever
  const { key } = await get("push/key/");
  const { pushManager } = await navigator.serviceWorker.ready;
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }).catch((error) => {
    throw new Error(`${words("no-push-service")} (${error.message})`);
  });
  const { endpoint, keys } = made.toJSON();
  await write("PUT", "push/subscription/", { endpoint, keys });
}

export async function turnOn() {
  // Asked before anything is awaited: iOS allows it only in direct answer to a tap.
  if ((await Notification.requestPermission()) !== "granted") return;
  await unsubscribe(); // the server may have dropped this one as dead
  await subscribe().catch(async (error) => {
    await unsubscribe();
    throw error;
  });
}

export async function turnOff() {
  const mine = await destination();
  if (mine) await write("DELETE", `push/destinations/${mine.id}/`);
  await unsubscribe();
}

export async function unsubscribe() {
  await (await subscription())?.unsubscribe();
}

/** Browsers replace subscriptions, and the server drops dead ones. Neither tells the other, so each start compares. */
export async function reconcile() {
  if (!supported || Notification.permission !== "granted") return;
  const earlier = await subscription(); // not one that the user makes while the server is being asked
  await ((await destination()) ? subscribe() : earlier?.unsubscribe());
}

export const shownNotifications = async () => (await (await registration())?.getNotifications?.()) ?? [];

/** Takes down the notices whose items have left Decisions. A shared one stands for all of its kind. */
export function closeSettled(notifications, decisions) {
  for (const notification of notifications) {
    const { kind, id, shared } = notification.data ?? {};
    const waits = decisions.some((decision) => decision.kind === kind && (shared || decision.id === id));
    if (kind && !waits) notification.close();
  }
}
