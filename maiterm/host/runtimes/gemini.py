"""Gemini CLI. It takes no configuration for one launch, so we add an extension that only a tab's environment wakes."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host.runtimes import files
from maiterm.host.runtimes.arguments import Syntax, flags, last_value
from maiterm.host.runtimes.base import (
    MCP_SERVER_NAME,
    Arguments,
    Box,
    Command,
    Environment,
    Event,
    EventKind,
    Launch,
    Payload,
    Reading,
    Runtime,
    hook_options,
)
from maiterm.host.runtimes.screen import Screen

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
_ENTRY = re.compile(r"^(?: > |✦|✕|╭|ℹ Request cancelled).*(?:\n  .+)*", re.MULTILINE)
_NEVER_BELOW_THE_BOX = re.compile(" ?[╭│╰✦✕!]")
_DIALOG_BOTTOM = re.compile(" *╰─")


class Gemini(Runtime):
    name = "gemini"
    label = "Gemini CLI"
    program = "gemini"
    install_hint = "npm install -g @google/gemini-cli"
    credential_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
    config_variables = ("GEMINI_CLI_HOME",)
    interlock = True

    def version(self, executable: str, environment: Environment) -> str:
        """Asking the program takes as long as starting it, and would slow the start beside it."""
        package = files.read_object(Path(executable).resolve().parent.parent / "package.json")
        if package.get("name") == "@google/gemini-cli":
            return str(package["version"])
        return super().version(executable, environment)

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        resumed = last_value(parsed, "-r", "--resume")
        return Arguments(flags(parsed, without=_FIRST_LAUNCH_ONLY), resumed if self.valid_session(resumed) else "")

    def command(self, launch: Launch) -> Command:
        extension, policy = _our_files(launch.environment)
        _write_extension(extension)
        files.write(policy, _POLICY)  # `--policy` would switch off the user's own policies
        hook = files.write(launch.files / "hook", f'exec {shlex.join(launch.hook_command)} "$@"\n')
        # Each of these options leaves out whatever it does not name.
        ours = {"-e": "maiterm", "--extensions": "maiterm", "--allowed-mcp-server-names": MCP_SERVER_NAME}
        ours["--policy"] = str(policy)
        given = {each.name for each in _SYNTAX.parse(launch.arguments)}
        added = [word for name, value in ours.items() if name in given for word in (name, value)]
        resume = self.resume_arguments(launch.resume) if launch.resume else []
        return Command(
            [launch.executable, *resume, *added, *launch.arguments],
            {_URL_VARIABLE: launch.mcp_url, _HOOK_VARIABLE: str(hook), _NESTED_VARIABLE: ""},
        )

    def installed_files(self, environment: Environment) -> list[Path]:
        return [path for path in _our_files(environment) if path.exists()]

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["--resume", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        """Only from the folder in which it began."""
        config = _config_folder(environment)
        projects = files.read_object(config / "projects.json").get("projects", {})
        project = projects.get(str(folder.resolve()))
        return bool(project) and any((config / "tmp" / project / "chats").glob(f"session-*-{session_id[:8]}.json*"))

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
        )

    def read(self, screen: Screen) -> Reading:
        # A command that the agent runs can be given the keyboard, while the box still looks empty.
        if screen.title.startswith("✋") or "to unfocus)" in screen.text:
            return Reading(Box.DIALOG)
        top = _top_of_box(screen)
        if top is None:
            if any(map(_DIALOG_BOTTOM.match, screen.text.rstrip().splitlines()[-4:])):
                return Reading(Box.DIALOG)
            return Reading(Box.UNKNOWN if screen.title else Box.STARTING)
        # The placeholder is coloured, not dim, so only its words tell it from a draft.
        empty = screen.lines[top][2:].strip() in _PLACEHOLDERS
        last = _last_entry(screen.lines[:top])
        failure = last.removeprefix("✕ ") if last.startswith("✕ [API Error") else ""
        return Reading(Box.EMPTY if empty else Box.DRAFT, busy=_busy(screen, last), failure=failure)

    def pastes(self, text: str) -> list[str]:
        """Unlike the others, it attaches a file for an @ inside a word too, as in `see@.env`."""
        return [re.sub("(?<=[A-Za-z0-9])@", r"\\@", text)]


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
    # The user has switched the title off. The hooks then tell of all but Esc.
    return False if last_entry.startswith("ℹ Request cancelled") else None


def _config_folder(environment: Environment) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or files.user_folder(environment)) / ".gemini"


def _our_files(environment: Environment) -> tuple[Path, Path]:
    config = _config_folder(environment)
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
