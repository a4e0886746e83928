// Runs maiterm's hook command for opencode's events, and keeps the briefing that it prints in the system prompt.
import { spawn } from "node:child_process";

const HOOKS_VARIABLE = "MAITERM_TAB_OPENCODE";
const DIALOGS = ["permission.asked", "permission.replied"];
const ENDINGS = ["session.idle", "session.error"];

function run([program, ...options], payload) {
  return new Promise((resolve) => {
    const printed = [];
    const child = spawn(program, options, { stdio: ["pipe", "pipe", "ignore"] });
    child.stdout.on("data", (chunk) => printed.push(chunk));
    child.on("close", () => resolve(Buffer.concat(printed).toString().trim()));
    child.on("error", () => resolve(""));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

export const Maiterm = async ({ client, directory }) => {
  if (!process.env[HOOKS_VARIABLE]) return {};
  const hooks = JSON.parse(process.env[HOOKS_VARIABLE]);
  let current = ""; // the session that the terminal shows
  let briefing = "";
  let turnRuns = false;
  let last = Promise.resolve();

  // opencode does not wait for an event's handler, so without this queue a turn's end could overtake its start.
  const report = (command, name, fields) => {
    const payload = { hook_event_name: name, session_id: current, cwd: directory, ...fields };
    last = last.then(async () => {
      briefing = (await run(command, payload)) || briefing;
    });
    return last;
  };

  const enter = (session) => {
    current = session;
    briefing = "";
    return report(hooks.ask, "session.entered");
  };

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (sessionID !== current) {
        const { data } = await client.session.get({ path: { id: sessionID } });
        if (data?.parentID) return; // a subagent's
        await enter(sessionID);
      }
      turnRuns = true;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await report(hooks.ask, "chat.message", { prompt: typed.map((part) => part.text).join("\n") });
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && !properties.info.parentID) await enter(properties.info.id);
      else if (properties?.sessionID !== current) return;
      else if (type === "session.compacted") await report(hooks.ask, type);
      else if (DIALOGS.includes(type)) await report(hooks.tell, type);
      else if (type === "session.status") turnRuns ||= properties.status.type === "busy";
      else if (ENDINGS.includes(type) && turnRuns) {
        turnRuns = false; // an error is followed by idle, which would hide it
        await report(hooks.tell, type, { properties });
      }
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      await last;
      if (briefing && sessionID === current) system.push(briefing);
    },

    // Another opencode that the agent starts inherits this plugin, and must not report as the tab.
    "shell.env": async (_, { env }) => {
      env[HOOKS_VARIABLE] = "";
    },
  };
};
