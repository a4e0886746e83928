// The REST client. It sends the device's token and never a cookie.

import { device } from "./device.js";

const PATIENCE_MS = 15_000;
const RETRY_MS = [500, 1_000, 2_000, 4_000, 8_000];
const KEY_KEPT_MS = 600_000;

/** The server said no, in words for the user. */
export class Refused extends Error {
  constructor(status, { code, message }) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** No verdict came back, so a write may or may not have happened. */
export class NoAnswer extends Error {}

export async function request(method, path, body, headers = {}) {
  // Of a link that the server gave, only the path is used: the token goes to no other origin.
  const { pathname, search } = new URL(path, `${location.origin}/api/v1/`);
  const token = device()?.token;
  const response = await fetch(location.origin + pathname + search, {
    method,
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }), ...headers },
    body: JSON.stringify(body),
    credentials: "omit",
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  if (response?.status === 204) return null;
  const reply = await response?.json().catch(() => null);
  if (reply && response.ok) return reply;
  if (reply?.code && response.status < 500) throw new Refused(response.status, reply);
  throw new NoAnswer(reply?.message);
}

export const get = (path) => request("GET", path);

/** The rows of a list, and whether it has more than those `pages` hold. */
export async function getPages(path, pages) {
  const rows = [];
  let next = path;
  for (let read = 0; next && read < pages; read++) {
    const page = await get(next);
    rows.push(...page.results);
    next = page.next;
  }
  return { rows, more: Boolean(next) };
}

export const getAll = async (path) => (await getPages(path, Infinity)).rows;

// A write that got no verdict keeps its key, so that tapping again is one more retry and not a second write.
const undecided = new Map();

function keyFor(write) {
  if (!(undecided.get(write)?.until > Date.now())) {
    undecided.set(write, { key: crypto.getRandomValues(new Uint32Array(4)).join("-"), until: Date.now() + KEY_KEPT_MS });
  }
  return undecided.get(write).key;
}

export async function write(method, path, body) {
  const asked = JSON.stringify([method, path, body]);
  const headers = { "Idempotency-Key": keyFor(asked) };
  for (let attempt = 0; ; attempt++) {
    try {
      const reply = await request(method, path, body, headers);
      undecided.delete(asked);
      return reply;
    } catch (error) {
      if (error instanceof Refused) undecided.delete(asked);
      if (!(error instanceof NoAnswer) || attempt === RETRY_MS.length) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[attempt]));
    }
  }
}
