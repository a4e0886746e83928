import { defineDiff } from "./diff.js";

defineDiff(async (path) => {
  const response = await fetch(`/api/v1/${path}`).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  throw Object.assign(new Error(), reply);
});
