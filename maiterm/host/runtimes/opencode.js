// Runs maiterm's hook command for opencode's events, and keeps the briefing that it prints in the system prompt.
import { spawn } from "node:child_process";

const HOOKS_VARIABLE = "MAITERM_TAB_OPENCODE";
const ASKED = ["permission.asked", "question.asked"];
const ANSWERED = ["permission.replied", "question.replied", "question.rejected"];
const DIALOGS = [...ASKED, ...ANSWERED];
const ENDINGS = ["session.idle", "session.error"];
const LONG_WAIT_MS = 60_000; // its own back-off is shorter, so a provider has asked for this

function run([program, ...options], payload, signal) {
  return new Promise((resolve) => {
    const printed = [];
    const child = spawn(program, options, { stdio: ["pipe", "pipe", "ignore"], signal });
    child.stdout.on("data", (chunk) => printed.push(chunk));
    child.on("close", () => resolve(Buffer.concat(printed).toString().trim()));
    child.on("error", () => resolve(""));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

/** The call's own arguments, and whatever opencode adds to them, such as an edit's diff. */
function described({ permission, patterns, metadata, questions }, { tool, args } = {}) {
  if (questions) return { tool_name: "AskUserQuestion", tool_input: { questions } };
  const facts = Object.entries({ ...(tool !== permission && { patterns }), ...metadata });
  const added = facts.filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(args?.[name]));
  return {
    tool_name: tool && tool !== permission ? `${tool} (${permission})` : permission,
    tool_input: { ...args, ...Object.fromEntries(added.map(([name, value]) => [`${name}, from opencode`, value])) },
  };
}

/** A question cannot be rejected with a reason, so a denial goes as its answer. */
function reply({ id, questions }, { behavior, message, updatedInput }) {
  if (!questions) return { url: `/permission/${id}/reply`, body: { reply: behavior === "allow" ? "once" : "reject", message } };
  const answers = questions.map(({ question }) => [updatedInput?.answers[question] ?? message]);
  return { url: `/question/${id}/reply`, body: { answers } };
}

export const Maiterm = async ({ client, directory }) => {
  if (!process.env[HOOKS_VARIABLE]) return {};
  const hooks = JSON.parse(process.env[HOOKS_VARIABLE]);
  let current = ""; // the session that the terminal shows
  let briefing = "";
  let turnRuns = false;
  let waits = false; // for a usage limit to end
  let last = Promise.resolve();
  const calls = new Map(); // the tools that have begun, by call
  const asking = new Map(); // by request, what ends its hook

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

  const followStatus = async (properties) => {
    const { type, next } = properties.status;
    const waited = waits;
    turnRuns ||= type === "busy";
    waits = type === "retry" && next - Date.now() > LONG_WAIT_MS;
    if (waits) await report(hooks.tell, "session.waiting", { properties });
    else if (waited && type !== "idle") await report(hooks.tell, "session.resumed");
  };

  // Beside the dialog and outside the queue. opencode takes the first answer to a request, and refuses a second.
  const offerCard = async (request) => {
    const ending = new AbortController();
    asking.set(request.id, ending);
    const call = described(request, calls.get(request.tool?.callID));
    // Several can be open at once, so none may pass for the same asker's next.
    const printed = await run(hooks.tell, { hook_event_name: "PermissionRequest", agent_id: request.id, ...call }, ending.signal);
    asking.delete(request.id);
    // The client that plugins get has no method for these two routes.
    if (printed) await client._client.post(reply(request, JSON.parse(printed).hookSpecificOutput.decision));
  };

  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => void calls.set(callID, { tool, args }),
    "tool.execute.after": async ({ callID }) => void calls.delete(callID),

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
      if (ASKED.includes(type)) offerCard(properties).catch(() => {}); // a subagent's too
      else if (ANSWERED.includes(type)) asking.get(properties.requestID)?.abort();
      else if (type === "session.idle" && properties.sessionID === current) calls.clear();

      if (type === "session.created" && !properties.info.parentID) await enter(properties.info.id);
      else if (properties?.sessionID !== current) return;
      else if (type === "session.compacted") await report(hooks.ask, type);
      else if (DIALOGS.includes(type)) await report(hooks.tell, type);
      else if (type === "session.status") await followStatus(properties);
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
