// The REST client. It sends the device's token and never a cookie.

import { device } from "./device.js";

const PATIENCE_MS = 15_000;
const RETRY_MS = [500, 1_000, 2_000, 4_000, 8_000];

/** The server said no, in words for the user. */
export class Refused extends Error {
  constructor(status, { code, message, ...details }) {
    super(message);
    Object.assign(this, { status, code, details });
  }
}

/** No verdict came back, so a write may or may not have happened. */
export class NoAnswer extends Error {}

export async function request(method, path, body, headers = {}, onResponse = () => {}) {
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
  if (response) onResponse(response);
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

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Tries for a while, under one key. `onResponse` sees each response that comes. */
export async function write(method, path, body, key = newKey(), onResponse = undefined) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await request(method, path, body, { "Idempotency-Key": key }, onResponse);
    } catch (error) {
      if (!(error instanceof NoAnswer) || attempt === RETRY_MS.length) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[attempt]));
    }
  }
}
