// A WebSocket that comes back by itself: after a restart, a lost network, or a sleep that left it half open.

const PING_MS = 15_000;
const PONG_MS = 8_000;
const FIRST_RETRY_MS = 300;
const LONGEST_RETRY_MS = 5_000;

/**
 * Calls `onOpen` at each connection (fetch then, to catch up), `onMessage` with each JSON message, and `onDown` at
 * each loss or failed attempt, with the close code if there is one. Returns a function that ends it for good.
 */
export function connect(path, { protocols = [], onOpen, onMessage, onDown }) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket = null;
  let retryMs = FIRST_RETRY_MS;
  let timer;

  function after(ms, then) {
    clearTimeout(timer);
    timer = setTimeout(then, ms);
  }

  function open() {
    socket = new WebSocket(url, protocols);
    after(PING_MS, lose);
    socket.onopen = () => {
      retryMs = FIRST_RETRY_MS;
      after(PING_MS, probe);
      onOpen?.();
    };
    socket.onmessage = ({ data }) => {
      after(PING_MS, probe);
      const message = JSON.parse(data);
      if (message.kind !== "pong") onMessage(message);
    };
    socket.onclose = lose;
  }

  function probe() {
    if (!socket) return open();
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send("ping");
    after(PONG_MS, lose);
  }

  function drop() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    socket = null;
  }

  function lose(event) {
    drop();
    after(retryMs * (0.75 + Math.random() / 2), open); // spread out, so that pages do not all return at once
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    onDown?.(event?.code);
  }

  const ended = new AbortController();
  addEventListener("online", probe, { signal: ended.signal });
  addEventListener("offline", probe, { signal: ended.signal });
  document.addEventListener("visibilitychange", () => document.hidden || probe(), { signal: ended.signal });
  open();
  return () => {
    ended.abort();
    drop();
  };
}
