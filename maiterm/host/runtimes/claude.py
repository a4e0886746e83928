"""Claude Code. Our hooks come as a plugin of one launch, which leaves `--settings` to the user."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from maiterm.common.protocol import TAB_TOKEN_VARIABLE, AgentState
from maiterm.host.runtimes import claude_state, claude_todos, files, transcripts
from maiterm.host.runtimes.arguments import Syntax, anchored, flags, last_value, only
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
    switches="""--allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome -c --continue
        --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
        --ide --no-chrome -p --print --restricted --safe-mode --strict-mcp-config --tmux --verbose""",
    one="""--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort
        --fallback-model --model -n --name --permission-mode --plugin-dir --plugin-url --session-id --setting-sources
        --settings --system-prompt --system-prompt-file""",
    optional="-d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport -w --worktree",
    many="""--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config
        --tools""",
)
_FIRST_LAUNCH_ONLY = (
    *("-r", "--resume", "-c", "--continue", "--fork-session", "--session-id", "--from-pr", "--teleport"),
    *("-w", "--worktree", "--tmux", "--file"),
)
_PATH_OPTIONS = """--add-dir --append-system-prompt-file --debug-file --mcp-config --plugin-dir --settings
    --system-prompt-file"""
_KINDS = {
    "SessionStart": EventKind.SESSION,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL,
    "PermissionRequest": EventKind.DIALOG,
    "PostToolUse": EventKind.TOOL,
    "Stop": EventKind.TURN_ENDED,
    "StopFailure": EventKind.TURN_FAILED,
    "SessionEnd": EventKind.SESSION_ENDED,
}
# A dialog is drawn while PermissionRequest still runs, so the wait has to come one hook earlier too.
_INTERLOCKED = ("PreToolUse", "PermissionRequest")
_BRIEFED = ("SessionStart", "UserPromptSubmit")
_PATIENCE = {"PermissionRequest": {"timeout": 7 * 24 * 3600}}  # its card lasts as long as the hook does
_STATES = {"idle": AgentState.IDLE, "shell": AgentState.IDLE, "busy": AgentState.BUSY, "waiting": AgentState.DIALOG}
_MARKER = "❯\xa0"  # the agents view has a look-alike box with an ordinary space, which starts another session
_RULE = re.compile(rf"{RULE.pattern}|(?:─| \S).* ─$")  # a session's name can crowd out all of it but the last dash
_PIECE = re.compile(r"[^\n]{1,350}\n?|\n")  # it counts in UTF-16, where a character may be two
_IN_IMAGE_NAME = re.compile(r"(?<=\.)(?=png|jpe?g|gif|webp)", re.IGNORECASE)
_SCROLLED = re.compile(r"─+ [↑↓] \d+ more ─")
_DIALOG_KEYS = re.compile(r"escto(cancel|close|exit|goback)|enterto(confirm|select|continue)", re.IGNORECASE)
_HIDDEN_DIALOG = squeezed("Send or clear your message")
_LAST_ENTRY = re.compile(r"^(?:\S|  ⎿)(?!.*^(?:\S|  ⎿)).*", re.MULTILINE | re.DOTALL)
_TURN_OVER = re.compile(r"[⎿∷]Interrupted·|✻Waitingfor\d+background")


class Claude(Runtime):
    name = "claude"
    label = "Claude Code"
    program = "claude"
    install_hint = "npm install -g @anthropic-ai/claude-code"
    credential_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    unattended_flags = r"--permission-mode[ =](auto|dontAsk|bypassPermissions)|--dangerously-skip-permissions"
    config_variables = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TASK_LIST_ID")
    can_fork = True
    interlock = True
    reloads_keys = True
    no_proxy_takes_ports = True

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        resumed = "" if "--fork-session" in arguments else last_value(parsed, "-r", "--resume")
        session_id = resumed if self.valid_session(resumed) else ""
        return Arguments(flags(parsed, without=_FIRST_LAUNCH_ONLY), session_id, only(parsed, "-w", "--worktree"))

    def command(self, launch: Launch) -> Command:
        server = {
            "type": "http",
            "url": launch.mcp_url,
            "headers": {"Authorization": f"Bearer ${{{TAB_TOKEN_VARIABLE}}}"},
            "alwaysLoad": True,  # or the model sees only the tools' names until it searches for them
        }
        servers = files.write(launch.files / "mcp.json", {"mcpServers": {MCP_SERVER_NAME: server}})
        argv = [
            launch.executable,
            f"--mcp-config={servers}",
            f"--allowedTools=mcp__{MCP_SERVER_NAME}",
            f"--plugin-dir={_write_plugin(launch)}",
            *(["--resume", launch.resume, *["--fork-session"] * launch.fork] if launch.resume else []),
            *anchored(_SYNTAX.parse(launch.arguments), _PATH_OPTIONS, launch.first_folder),
        ]
        # The agents view moves the session into a daemon that outlives the tab and lends its identity to others.
        return Command(argv, {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"})

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["--resume", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        return claude_state.has_conversation(session_id, environment)

    def session_process(self, session_id: str, *, environment: Environment) -> int | None:
        return claude_state.live_record(session_id, environment).get("pid")

    def place(self, trail: Trail, *, environment: Environment) -> Place | None:
        return claude_state.place(trail, environment)

    def entries(self, log: str, *, offset: int, environment: Environment) -> Iterable[Entry]:
        return claude_state.entries(Path(log), offset)

    def diagnose(self, fault: Fault, *, log: str, environment: Environment) -> Fault:
        return claude_state.diagnose(fault, Path(log))

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        logs = claude_state.config_folder(environment).glob(f"projects/*/{session_id}.jsonl")
        return transcripts.claude(transcripts.lines_of(logs, tail))

    def submit_keys(self, launch: Launch) -> str:
        return claude_state.submit_keys(launch.environment)

    def own_variables(self, launch: Launch) -> Iterable[Variable]:
        return claude_state.variables(launch, last_value(_SYNTAX.parse(launch.arguments), "--settings"))

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        hook = payload.get("hook_event_name", "")
        if hook not in _KINDS:
            return None
        session_id = payload.get("session_id", "")
        task_list = environment.get("CLAUDE_CODE_TASK_LIST_ID") or session_id
        store = claude_state.config_folder(environment) / "tasks" / Path(task_list).name
        running = payload.get("background_tasks")
        return Event(
            _KINDS[hook],
            session_id=session_id if hook in _BRIEFED else "",
            prompt=payload.get("prompt", ""),
            detail=payload.get("last_assistant_message", "") if hook == "StopFailure" else "",
            code=str(payload.get("error", "")) if hook == "StopFailure" else "",
            needs_briefing=hook == "SessionStart",
            takes_briefing=hook in _BRIEFED,
            todos=claude_todos.changes(payload, store=store),
            folder="" if payload.get("agent_id") else claude_state.session_folder(payload),
            log=payload.get("transcript_path") or "",
            subagent=bool(payload.get("agent_id")),
            background=None if running is None else bool(running),
            window=payload.get("context_window", {}).get("context_window_size", 0),
        )

    def dialog(self, arguments: Sequence[str], *, folder: Path, environment: Environment) -> Dialog | None:
        return Dialog.BESIDE_HOOK

    def read(self, screen: Screen) -> Reading:
        if not screen.rows_around_cursor(_RULE):  # in a low pane, a draft pushes the box's lower rule off the screen
            screen = replace(screen, capture=f"{screen.capture}──────")
        box = ruled_box(screen, marker=_MARKER, rule=_RULE)
        rows = screen.rows_around_cursor(_RULE)
        if rows and _SCROLLED.match(screen.lines[rows[0] - 1]):  # a tall draft, whose marker is out of sight
            box = Box.DRAFT
        if box is Box.UNKNOWN:
            if _DIALOG_KEYS.search(squeezed("".join(screen.lines[screen.cursor_y :]))):
                return Reading(Box.DIALOG)
            return Reading(Box.UNKNOWN if screen.title else Box.STARTING)
        above = screen.lines[: rows[0] - 1]
        if _HIDDEN_DIALOG in squeezed("".join(above[-6:])):
            return Reading(Box.DIALOG)
        draft = ruled_text(screen, marker=_MARKER, rule=_RULE) if box is Box.DRAFT else ""
        return Reading(box, busy=_busy("\n".join(above), "".join(screen.lines[rows[-1] + 1 :])), draft=draft)

    def pastes(self, text: str) -> list[str]:
        """One paste of four lines or 800 characters reaches the model wrapped as content not to take orders from.

        One that is the path of an image attaches that image, so such a path is cut in two.
        """
        return [piece for part in _IN_IMAGE_NAME.split(text) for piece in _PIECE.findall(part)]

    def status(self, *, pid: int, session_id: str, environment: Environment) -> AgentState | None:
        """Right after Esc, a denial and an API error, of which no hook tells."""
        return _STATES.get(claude_state.live_record(session_id, environment, pid=pid).get("status", ""))


def _busy(conversation: str, footer: str) -> bool | None:
    """The hint's absence proves nothing: a draft, a narrow pane or a custom status line hides it."""
    if "tointerrupt" in squeezed(footer):
        return True
    last = _LAST_ENTRY.search(conversation)
    return False if last and _TURN_OVER.match(squeezed(last[0])) else None


def _write_plugin(launch: Launch) -> Path:
    plugin = launch.files / "plugin"
    commands = {hook: launch.shell_hook(interlock=hook in _INTERLOCKED, reply=hook in _BRIEFED) for hook in _KINDS}
    hooks = {
        hook: [{"hooks": [{"type": "command", "command": command, **_PATIENCE.get(hook, {})}]}]
        for hook, command in commands.items()
    }
    files.write(plugin / "hooks" / "hooks.json", {"hooks": hooks})
    files.write(plugin / ".claude-plugin" / "plugin.json", {"name": "maiterm", "description": "Reports to this tab."})
    return plugin
