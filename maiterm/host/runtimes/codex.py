"""Codex CLI. All that we add goes in `-c` options, so nothing of ours is left on disk."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host.runtimes import codex_state, transcripts
from maiterm.host.runtimes.arguments import Argument, Syntax, anchored, flags, last_value, only
from maiterm.host.runtimes.base import (
    MCP_SERVER_NAME,
    Arguments,
    Box,
    Command,
    Dialog,
    Entry,
    Environment,
    Event,
    EventKind,
    Fault,
    Launch,
    Payload,
    Place,
    Reading,
    Runtime,
    Said,
    Trail,
    Variable,
)
from maiterm.host.runtimes.boxes import RULE, ruled_box, ruled_text
from maiterm.host.runtimes.screen import Screen, squeezed

_SYNTAX = Syntax(
    switches="""--all --approve-for-me --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust
        --include-non-interactive --last --no-alt-screen --no-daemon --oss --search --strict-config --worktree
        --yolo""",
    one="""--add-dir -a --ask-for-approval -C --cd -c --config --disable --enable --local-provider -m --model
        -p --profile -s --sandbox""",
    many="-i --image",
)
_FIRST_LAUNCH_ONLY = ("--last", "--all", "--include-non-interactive", "-i", "--image", "--worktree")
_KINDS = {
    "SessionStart": EventKind.SESSION,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL,
    "PermissionRequest": EventKind.DIALOG,
    "PostToolUse": EventKind.TOOL,
    "Stop": EventKind.TURN_ENDED,
    "Interrupt": EventKind.TURN_ENDED,
}
_INTERLOCKED = ("PreToolUse", "PermissionRequest")  # a tool can open a dialog of its own, to ask a question
_BRIEFED = ("SessionStart", "UserPromptSubmit")
_SPINNER = re.compile("[\u2801-\u28ff]")
_ASKING = re.compile(r"\[ . \] Action Required")
_CHOICE = re.compile(r"^› \d+\. ", re.MULTILINE)
# It does not indent the lines where an entry wraps, so only these marks begin one.
_ENTRY = re.compile(r"^(?=[›•■⚠✔✗] |  Worked for )", re.MULTILINE)
_REFUSAL = re.compile(r"• (?:Blocked by hook|Hook stopped)(?: └)?(.*)")


class Codex(Runtime):
    name = "codex"
    label = "Codex"
    program = "codex"
    install_hint = "npm install -g @openai/codex"
    credential_variables = ("OPENAI_API_KEY", "CODEX_API_KEY")
    unattended_flags = r"(-a|--ask-for-approval|approval_policy)[ =\"']*never|--yolo|--dangerously-bypass-approvals"
    config_variables = ("CODEX_HOME",)
    can_fork = True
    interlock = True
    logs_failures = True

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        verb, session_id, *_ = [*(each.value for each in parsed if not each.name), "", ""]
        resumed = verb == "resume" and self.valid_session(session_id)
        return Arguments(
            flags(parsed, without=_FIRST_LAUNCH_ONLY), session_id if resumed else "", only(parsed, "--worktree")
        )

    def command(self, launch: Launch) -> Command:
        parsed = _SYNTAX.parse(launch.arguments)
        if launch.first_folder:  # without -C it may ask which folder to go on in
            kept = [each for each in parsed if each.name not in ("-C", "--cd")]
            parsed = _SYNTAX.parse([*anchored(kept, "--add-dir", launch.first_folder), "-C", str(launch.folder)])
        words = [word for each in parsed if not each.name for word in each.words]
        if launch.resume:
            words = ["fork" if launch.fork else "resume", launch.resume, *words]
        verb = words[:1] if words[:1] in (["resume"], ["fork"]) else []
        ours = [word for key, value in _settings(launch, parsed).items() for word in ("-c", f"{key}={_toml(value)}")]
        # Through the shared daemon, hooks would get the environment of whichever tab happened to start it.
        options = [*flags(parsed, without=["--no-daemon"]), "--no-daemon", *ours]
        return Command([launch.executable, *verb, *options, *words[len(verb) :]])

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["resume", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        return any(codex_state.config_folder(environment).glob(f"sessions/*/*/*/rollout-*-{session_id}.jsonl*"))

    def place(self, trail: Trail, *, environment: Environment) -> Place | None:
        return codex_state.place(trail, environment)

    def place_marker(self, environment: Environment) -> Path | None:
        return codex_state.config_folder(environment) / codex_state.LOCKS

    def entries(self, log: str, *, offset: int, environment: Environment) -> Iterable[Entry]:
        return codex_state.entries(Path(log), offset)

    def diagnose(self, fault: Fault, *, log: str, environment: Environment) -> Fault:
        return codex_state.diagnose(fault, Path(log))

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        logs = codex_state.config_folder(environment).glob(f"sessions/*/*/*/rollout-*-{session_id}.jsonl")
        return transcripts.codex(transcripts.lines_of(logs, tail))

    def submit_keys(self, launch: Launch) -> str:
        parsed = _SYNTAX.parse(launch.arguments)
        return codex_state.submit_keys(launch, last_value(parsed, "-p", "--profile"), _overrides(parsed))

    def own_variables(self, launch: Launch) -> Iterable[Variable]:
        return codex_state.variables(launch.environment)

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        hook = payload.get("hook_event_name", "")
        if hook not in _KINDS or (hook in _BRIEFED and payload.get("agent_id")):
            return None
        return Event(
            _KINDS[hook],
            session_id=payload.get("session_id", "") if hook in _BRIEFED else "",
            prompt=payload.get("prompt", ""),
            needs_briefing=hook == "SessionStart",
            takes_briefing=hook in _BRIEFED,
            folder=payload.get("cwd", "") if hook in _BRIEFED else "",
            log=payload.get("transcript_path") or "",
            interrupted=hook == "Interrupt",
            subagent=bool(payload.get("agent_id")),
        )

    def dialog(self, arguments: Sequence[str], *, folder: Path, environment: Environment) -> Dialog | None:
        """A waiting hook would hold up whatever answers for the user."""
        parsed = _SYNTAX.parse(arguments)
        settings = codex_state.settings(folder, environment, last_value(parsed, "-p", "--profile"), _overrides(parsed))
        unasked = "--approve-for-me" in arguments or codex_state.answers_itself(settings, "PermissionRequest")
        return None if unasked else Dialog.AFTER_HOOK

    def read(self, screen: Screen) -> Reading:
        box = ruled_box(screen, marker="› ") if screen.cursor_visible else Box.UNKNOWN
        # The title changes a moment before the dialog replaces the box.
        if _ASKING.search(screen.title) or (box is Box.UNKNOWN and _CHOICE.search(screen.text)):
            return Reading(Box.DIALOG)
        if box is Box.UNKNOWN:
            return Reading(box if screen.title else Box.STARTING)
        rows = screen.rows_around_cursor(RULE)
        above, footer = screen.lines[: rows[0] - 1], squeezed("".join(screen.lines[rows[-1] + 2 :]))
        # An empty box is drawn before the dialogs of start-up. The title and the full footer come only after them.
        if box is Box.EMPTY and not screen.title and "foragents" not in footer:
            return Reading(Box.STARTING)
        # Either sign may be missing: the user can switch off the title's spinner, and a narrow footer drops its hint.
        busy = bool(_SPINNER.search(screen.title)) or "tointerrupt" in footer
        last = "" if busy else _last_entry(above)
        failed = last.startswith("■ ") and not last.startswith("■ Conversation interrupted")
        refused = _REFUSAL.match(last)
        return Reading(
            box,
            busy=busy,
            failure=last.removeprefix("■ ") if failed else "",
            draft=ruled_text(screen, marker="› ") if box is Box.DRAFT else "",
            refusal=(refused[1].strip() or "It gave no reason.") if refused else "",
        )


def _last_entry(conversation: list[str]) -> str:
    entries = [each for each in _ENTRY.split("\n".join(conversation)) if not each.startswith(("  Worked for ", "⚠"))]
    return " ".join(entries[-1].split()) if entries else ""


def _settings(launch: Launch, given: list[Argument]) -> dict[str, object]:
    server = {"url": launch.mcp_url, "bearer_token_env_var": TAB_TOKEN_VARIABLE}
    settings: dict[str, object] = {
        f"mcp_servers.{MCP_SERVER_NAME}": server | {"default_tools_approval_mode": "approve"}
    }
    theirs = {hook: value for each in _overrides(given) for hook, value in codex_state.table(each, "hooks").items()}
    for hook in _KINDS:
        command = launch.shell_hook(interlock=hook in _INTERLOCKED, reply=hook in _BRIEFED)
        # Hooks in files add up, but of two `-c` for one event only the last counts.
        settings[f"hooks.{hook}"] = [{"hooks": [{"type": "command", "command": command}]}, *theirs.get(hook, [])]
    return settings


def _overrides(given: list[Argument]) -> list[str]:
    return [option.value for option in given if option.name in ("-c", "--config")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
