"""Gemini CLI. It takes no configuration for one launch, so we add an extension that only a tab's environment wakes."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host.runtimes import files, gemini_state, transcripts
from maiterm.host.runtimes.arguments import Syntax, anchored, flags, last_value, only
from maiterm.host.runtimes.base import (
    MCP_SERVER_NAME,
    Arguments,
    Box,
    Command,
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
    hook_options,
)
from maiterm.host.runtimes.screen import Screen, squeezed

_SYNTAX = Syntax(
    switches="--accept-raw-output-risk -d --debug --raw-output -s --sandbox --screen-reader --skip-trust -y --yolo",
    one="""--admin-policy --allowed-mcp-server-names --allowed-tools --approval-mode -e --extensions
        --include-directories -m --model --policy -p --prompt -i --prompt-interactive --session-file --session-id""",
    optional="-r --resume -w --worktree",
)
_FIRST_LAUNCH_ONLY = (
    *("-p", "--prompt", "-i", "--prompt-interactive", "-r", "--resume"),
    *("--session-id", "--session-file", "-w", "--worktree"),
)
_PATH_OPTIONS = "--admin-policy --include-directories --policy"
_URL_VARIABLE = "MAITERM_TAB_GEMINI_URL"
_HOOK_VARIABLE = "MAITERM_TAB_GEMINI_HOOK"
_NESTED_VARIABLE = "GEMINI_CLI_IN_SHELL"  # set for the agent's own commands, one of which may be another Gemini
_KINDS = {
    "SessionStart": EventKind.SESSION,
    "PreCompress": EventKind.SESSION,
    "BeforeAgent": EventKind.PROMPT,
    "Notification": EventKind.DIALOG,
    "AfterTool": EventKind.TOOL,
    "AfterAgent": EventKind.TURN_ENDED,
}
_POLICY = f"""\
# Written by maiterm, and removed by `maiterm uninstall`. The server exists only inside a maiterm tab.
[[rule]]
mcpName = "{MCP_SERVER_NAME}"
toolName = "*"
decision = "allow"
priority = 100
"""
_MARKERS = (" >", " *")  # the second in YOLO mode; " !" is a shell
_PLACEHOLDERS = ("Type your message or @path/to/file", "Press 'Esc' for NORMAL mode.", "Press 'i' for INSERT mode.")
_ENTRY = re.compile(r"^(?: > |✦|✕|╭|ℹ Request\s+cancelled|[ℹ⚠]\S? +Agent\s+execution).*(?:\n  .+)*", re.MULTILINE)
_NEVER_BELOW_THE_BOX = re.compile(" ?[╭│╰✦✕!ℹ]")
_REFUSAL = re.compile(r"\S+ Agent execution (?:blocked|stopped): (.*)")
_SESSION_PICKER = re.compile(r"ChatSessions\(\d+total")
_CONTINUED = re.compile("   |$")
_DIALOG_BOTTOM = re.compile(" *╰─")
_QUOTA = re.compile("(?i)exhausted your (daily quota|capacity)|quota will reset|usage limit reached")


class Gemini(Runtime):
    name = "gemini"
    label = "Gemini CLI"
    program = "gemini"
    install_hint = "npm install -g @google/gemini-cli"
    credential_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
    unattended_flags = r"(^| )(-y|--yolo|--approval-mode[ =]yolo|--policy)\b"
    config_variables = ("GEMINI_CLI_HOME",)
    interlock = True
    logs_failures = True
    announces_start = True
    no_proxy_takes_ports = True

    def version(self, executable: str, environment: Environment) -> str:
        """Asking the program takes as long as starting it, and would slow the start beside it."""
        package = files.read_object(Path(executable).resolve().parent.parent / "package.json")
        if package.get("name") == "@google/gemini-cli":
            return str(package["version"])
        return super().version(executable, environment)

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        resumed = last_value(parsed, "-r", "--resume")
        session_id = resumed if self.valid_session(resumed) else ""
        return Arguments(flags(parsed, without=_FIRST_LAUNCH_ONLY), session_id, only(parsed, "-w", "--worktree"))

    def command(self, launch: Launch) -> Command:
        extension, policy = _our_files(launch.environment)
        _write_extension(extension)
        files.write(policy, _POLICY)  # `--policy` would switch off the user's own policies
        hook = files.write(launch.files / "hook", f'exec {shlex.join(launch.hook_command)} "$@"\n')
        # Each of these options leaves out whatever it does not name.
        ours = {"-e": "maiterm", "--extensions": "maiterm", "--allowed-mcp-server-names": MCP_SERVER_NAME}
        ours["--policy"] = str(policy)
        parsed = _SYNTAX.parse(launch.arguments)
        given = {each.name for each in parsed}
        added = [word for name, value in ours.items() if name in given for word in (name, value)]
        resume = self.resume_arguments(launch.resume) if launch.resume else []
        return Command(
            [launch.executable, *resume, *added, *anchored(parsed, _PATH_OPTIONS, launch.first_folder)],
            {_URL_VARIABLE: launch.mcp_url, _HOOK_VARIABLE: str(hook), _NESTED_VARIABLE: ""},
        )

    def installed_files(self, environment: Environment) -> list[Path]:
        return [path for path in _our_files(environment) if path.exists()]

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["--resume", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        """Only from the folder in which it began."""
        return gemini_state.has_conversation(session_id, folder, environment)

    def place(self, trail: Trail, *, environment: Environment) -> Place | None:
        return gemini_state.place(trail, environment)

    def entries(self, log: str, *, offset: int, environment: Environment) -> Iterable[Entry]:
        return gemini_state.entries(Path(log), offset)

    def diagnose(self, fault: Fault, *, log: str, environment: Environment) -> Fault:
        """It logs no time of reset."""
        return replace(fault, limit=bool(_QUOTA.search(fault.text)))

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        return transcripts.gemini(transcripts.lines_of(gemini_state.logs_of(session_id, folder, environment), tail))

    def submit_keys(self, launch: Launch) -> str:
        return gemini_state.submit_keys(launch.environment)

    def own_variables(self, launch: Launch) -> Iterable[Variable]:
        return gemini_state.variables(launch)

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        hook = payload.get("hook_event_name", "")
        # An automatic PreCompress fires before every model call, whether or not anything is compressed.
        if hook not in _KINDS or payload.get("trigger") == "auto":
            return None
        return Event(
            _KINDS[hook],
            session_id=payload.get("session_id", "") if hook in ("SessionStart", "BeforeAgent") else "",
            prompt=payload.get("prompt", "") if hook == "BeforeAgent" else "",
            needs_briefing=_KINDS[hook] is EventKind.SESSION,
            takes_briefing=hook == "BeforeAgent",  # what SessionStart prints is lost on a resume and after /clear
            folder=payload.get("cwd", ""),
            log=payload.get("transcript_path") or "",
        )

    def read(self, screen: Screen) -> Reading:
        # A command that the agent runs can be given the keyboard, while the box still looks empty.
        if screen.title.startswith("✋") or "tounfocus)" in squeezed(screen.text.replace("│", "")):
            return Reading(Box.DIALOG, limit=_is_about_a_limit(screen))
        top = _top_of_box(screen)
        if top is None:
            if any(map(_DIALOG_BOTTOM.match, screen.text.rstrip().splitlines()[-4:])):
                return Reading(Box.DIALOG, limit=_is_about_a_limit(screen))
            return Reading(Box.UNKNOWN if screen.title else Box.STARTING)
        if _SESSION_PICKER.search(squeezed("".join(screen.lines[top:]))):  # it stands under its own command
            return Reading(Box.DIALOG)
        if "Resumingsession..." in squeezed("".join(screen.lines[max(0, top - 8) :])):
            return Reading(Box.STARTING)
        rows = [screen.lines[top][2:], *takewhile(_CONTINUED.match, screen.lines[top + 1 :])]
        written = "\n".join(rows)
        # The placeholder is coloured, not dim, so only its words tell it from a draft.
        empty = any(squeezed("".join(rows[:n])) in map(squeezed, _PLACEHOLDERS) for n in range(1, 5))
        last = _last_entry(screen.lines[:top])
        failure = last.removeprefix("✕ ") if last.startswith("✕ [API Error") else ""
        refused = _REFUSAL.match(last)
        return Reading(
            Box.EMPTY if empty else Box.DRAFT,
            busy=_busy(screen, last),
            failure=failure,
            draft="" if empty else written,
            refusal=refused[1] if refused else "",
        )

    def pastes(self, text: str) -> list[str]:
        """Unlike the others, it attaches a file for an @ inside a word too, as in `see@.env`."""
        return [re.sub("(?<=[A-Za-z0-9])@", r"\\@", text)]


def _is_about_a_limit(screen: Screen) -> bool:
    """By the first words in the last frame. A tool's frame begins with the tool's name, whatever it holds."""
    tops = [y for y, line in enumerate(screen.lines) if line.lstrip().startswith("╭")]
    framed = "".join(screen.lines[tops[-1] + 1 :]) if tops else ""
    return squeezed(framed.replace("│", "")).startswith("Usagelimitreachedfor")


def _top_of_box(screen: Screen) -> int | None:
    """The last marker, unless what lies below shows it to be an earlier prompt's.

    Nothing else can be relied on: the borders need true colour, and the cursor leaves when the terminal loses focus.
    """
    borders = 0
    for y, line in reversed(list(enumerate(screen.lines))):
        if line.startswith(_MARKERS):
            return y
        borders += line.startswith(("─", "▀", "▄"))
        if borders > 1 or _NEVER_BELOW_THE_BOX.match(line):
            break
    return None


def _last_entry(conversation: list[str]) -> str:
    entries = _ENTRY.findall("\n".join(conversation))
    return " ".join(entries[-1].split()) if entries else ""


def _busy(screen: Screen, last_entry: str) -> bool | None:
    if screen.title.startswith(("◇", "✦", "⏲")):
        return not screen.title.startswith("◇")
    # The user has switched the title off. The hooks then tell of all but Esc and a refusal.
    return False if last_entry.startswith("ℹ Request cancelled") or _REFUSAL.match(last_entry) else None


def _our_files(environment: Environment) -> tuple[Path, Path]:
    config = gemini_state.config_folder(environment)
    return config / "extensions" / "maiterm", config / "policies" / "maiterm.toml"


def _write_extension(folder: Path) -> None:
    """The same bytes for every tab and data folder. Gemini skips a server whose address comes out empty."""
    headers = {"Authorization": f"Bearer ${{{TAB_TOKEN_VARIABLE}:-}}"}
    manifest = {
        "name": "maiterm",
        "version": "1.0.0",
        "description": "Connects Gemini CLI to its maiterm tab. Does nothing outside one.",
        "mcpServers": {MCP_SERVER_NAME: {"type": "http", "url": f"${{{_URL_VARIABLE}:-}}", "headers": headers}},
    }
    files.write(folder / "hooks" / "hooks.json", {"hooks": {hook: [_hook_entry(hook)] for hook in _KINDS}})
    files.write(folder / "gemini-extension.json", manifest)


def _hook_entry(hook: str) -> dict[str, object]:
    options = " ".join(hook_options(interlock=hook == "Notification", reply=hook == "BeforeAgent"))
    in_tab = f'[ -n "${_HOOK_VARIABLE}" ] && [ -z "${_NESTED_VARIABLE}" ]'
    command = f'if {in_tab}; then exec /bin/sh "${_HOOK_VARIABLE}" {options}; fi'
    only = {"matcher": "manual"} if hook == "PreCompress" else {}
    return {**only, "hooks": [{"type": "command", "name": "maiterm", "command": command}]}
