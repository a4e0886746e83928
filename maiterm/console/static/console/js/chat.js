// A reply grows, and a dialog is redrawn, with no change on the stream. So an open chat looks again by itself.

const LOOK_MS = 3_000;
const NEAR_PX = 40;

/** Keeps `scroller` at its end while the user has left it there. Returns what to call after each redraw. */
export function followChat(scroller, refresh) {
  const chat = () => document.querySelector(".chat");
  let [shown, height] = [null, 0];
  async function look() {
    try {
      if (document.querySelector(".chat, .keys") && !document.hidden) await refresh();
    } finally {
      setTimeout(look, LOOK_MS);
    }
  }
  setTimeout(look, LOOK_MS);
  return () => {
    const wasAtEnd = height - scroller.scrollTop - scroller.clientHeight < NEAR_PX;
    if (chat() && (chat() !== shown || wasAtEnd)) scroller.scrollTop = scroller.scrollHeight;
    [shown, height] = [chat(), scroller.scrollHeight];
  };
}
