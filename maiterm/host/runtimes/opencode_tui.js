// Notes which session the terminal shows. opencode tells its other plugins only with the next prompt.
import { writeFile } from "node:fs/promises";

const HOOKS_VARIABLE = "MAITERM_TAB_OPENCODE";
const LOOK_MILLISECONDS = 500;
const SIGNALS = { SIGHUP: 1, SIGTERM: 15 };

/** opencode catches these and exits with 0, so a kill or a shutdown would pass for the human quitting. */
function exitAsSignalled() {
  for (const [name, number] of Object.entries(SIGNALS).filter(([each]) => process.listenerCount(each))) {
    process.prependOnceListener(name, () =>
      process.once("exit", () => {
        process.exitCode = 128 + number;
      }),
    );
  }
}

async function tui(api) {
  if (!process.env[HOOKS_VARIABLE]) return;
  exitAsSignalled();
  const { shown } = JSON.parse(process.env[HOOKS_VARIABLE]);
  let last = ""; // a resumed agent also begins at the home screen, which is then no news
  const look = () => {
    const { name, params } = api.route.current;
    const session = name === "home" ? "" : params?.sessionID;
    if (session === last || (session !== "" && !session?.startsWith("ses_"))) return;
    last = session;
    writeFile(shown, JSON.stringify({ session })).catch(() => {});
  };
  const timer = setInterval(look, LOOK_MILLISECONDS);
  api.lifecycle.onDispose(() => clearInterval(timer));
}

export default { id: "maiterm", tui };
