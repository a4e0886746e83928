// The phone page's service worker: it shows notifications, and lets the page open while the server is out of reach.
// It keeps the page's own files and nothing else. No task, question or token passes through it.

const CACHE = "maiterm-phone";
const FILES = {{ files|safe }};
const PATIENCE_MS = 4_000;

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES)));
});

addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && origin === location.origin && FILES.includes(pathname)) {
    event.respondWith(freshOrKept(event, pathname));
  }
});

// The server comes first, so that an upgrade shows at once. A proxy whose server is down answers 502.
async function freshOrKept(event, path) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(path);
  const fresh = await fetch(path, { signal: kept && AbortSignal.timeout(PATIENCE_MS) }).catch(() => Response.error());
  if (!fresh.ok) return kept ?? fresh;
  event.waitUntil(cache.put(path, fresh.clone()).catch(() => {})); // a full disk must not break the page
  return fresh;
}

addEventListener("push", (event) => {
  const { title, body, tag, kind, id } = event.data.json();
  const looks = { icon: "{{ icon }}", badge: "{{ badge }}" };
  // One more item under a shared notice updates it without ringing again.
  const shared = Boolean(kind) && tag !== `${kind}-${id}`;
  event.waitUntil(registration.showNotification(title, { body, tag, renotify: !shared, data: { kind, id, shared }, ...looks }));
});

addEventListener("notificationclick", (event) => {
  const { kind, id } = event.notification.data ?? {};
  event.notification.close();
  event.waitUntil(show(kind ? `#/cards/${kind}-${id}` : "#/"));
});

async function show(address) {
  const [page] = await clients.matchAll({ type: "window" });
  if (!page) return clients.openWindow(registration.scope + address);
  page.postMessage(address);
  return page.focus();
}
