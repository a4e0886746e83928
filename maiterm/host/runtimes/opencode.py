"""opencode. It has no command hooks, so a small plugin (opencode.js) runs ours."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host.runtimes import files
from maiterm.host.runtimes.arguments import Syntax, last_value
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
)
from maiterm.host.runtimes.screen import Screen

_SYNTAX = Syntax(
    switches="--auto -c --continue --fork --mdns --mini --no-replay --print-logs --pure",
    one="--agent --hostname --log-level -m --model --port --prompt -s --session",
)
_FIRST_LAUNCH_ONLY = ("-c", "--continue", "-s", "--session", "--fork", "--prompt")
_PLUGIN = Path(__file__).with_suffix(".js")
_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_HOOKS_VARIABLE = "MAITERM_TAB_OPENCODE"
_KINDS = {
    "session.entered": EventKind.SESSION,
    "session.compacted": EventKind.SESSION,
    "chat.message": EventKind.PROMPT,
    "permission.asked": EventKind.DIALOG,
    "permission.replied": EventKind.TOOL,
    "session.idle": EventKind.TURN_ENDED,
    "session.error": EventKind.TURN_FAILED,
}
_EDGE, _CORNER = "┃", "╹"
_PADDING = 3  # from the edge to the text
_PLACEHOLDER = re.compile(r'Ask anything(…|\.\.\.) +".*"')
_WORKING = re.compile("[■⬝]{3}|⋯|esc (again to )?interrupt")  # a narrow footer keeps only the spinner whole
_DIALOG = re.compile(r"┃.*(Permission required|enter (confirm|submit)|esc dismiss)")


class Opencode(Runtime):
    """It has no interlock: a plugin hears of a dialog only once that is up, so messages wait for the turn to end."""

    name = "opencode"
    label = "opencode"
    program = "opencode"
    install_hint = "npm install -g opencode-ai"
    credential_variables = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY")
    config_variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    session_pattern = re.compile(r"ses_[0-9A-Za-z]{1,64}")
    can_fork = True

    def split_arguments(self, arguments: Sequence[str]) -> Arguments:
        parsed = _SYNTAX.parse(arguments)
        # A bare word is the project's folder here, not a prompt, so it stays.
        kept = tuple(word for each in parsed if each.name not in _FIRST_LAUNCH_ONLY for word in each.words)
        resumed = "" if "--fork" in arguments else last_value(parsed, "-s", "--session")
        return Arguments(kept, resumed if self.valid_session(resumed) else "")

    def command(self, launch: Launch) -> Command:
        config = _users_config(launch.environment)
        headers = {"Authorization": f"Bearer {{env:{TAB_TOKEN_VARIABLE}}}"}
        server = {"type": "remote", "url": launch.mcp_url, "oauth": False, "headers": headers}
        config["mcp"] = {**config.get("mcp", {}), MCP_SERVER_NAME: server}
        # A host that has adopted an agent restarts it with the environment that it finds there, ours included.
        config["plugin"] = [*(each for each in config.get("plugin", []) if each != _PLUGIN.as_uri()), _PLUGIN.as_uri()]
        resume = [*self.resume_arguments(launch.resume), *["--fork"] * launch.fork] if launch.resume else []
        hooks = {"tell": launch.hook(), "ask": launch.hook(reply=True)}
        return Command(
            [launch.executable, *resume, *launch.arguments],
            {_CONFIG_VARIABLE: json.dumps(config), _HOOKS_VARIABLE: json.dumps(hooks)},
        )

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["--session", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        data = Path(environment.get("XDG_DATA_HOME") or files.user_folder(environment) / ".local" / "share")
        return any(_holds(database, session_id) for database in data.glob("opencode/opencode*.db"))

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        kind = _KINDS.get(payload.get("hook_event_name", ""))
        error = payload.get("properties", {}).get("error") or {}
        if kind is None:
            return None
        if error.get("name") == "MessageAbortedError":  # Esc
            return Event(EventKind.TURN_ENDED)
        briefed = kind in (EventKind.SESSION, EventKind.PROMPT)
        return Event(
            kind,
            session_id=payload.get("session_id", "") if briefed else "",
            prompt=payload.get("prompt", ""),
            detail=error.get("data", {}).get("message", ""),
            needs_briefing=kind is EventKind.SESSION,
            takes_briefing=briefed,
        )

    def briefing_output(self, payload: Payload, briefing: str) -> str:
        return briefing

    def read(self, screen: Screen) -> Reading:
        corner = next((y for y, line in enumerate(screen.lines) if line.lstrip().startswith(_CORNER)), None)
        if corner is None:
            if _DIALOG.search(screen.text):
                return Reading(Box.DIALOG)
            return Reading(Box.UNKNOWN if screen.title else Box.STARTING)
        busy = any(map(_WORKING.search, screen.lines[corner:]))
        return Reading(_box(screen, corner), busy=busy)


def _box(screen: Screen, corner: int) -> Box:
    """Above the corner: the agent and model, a blank row, the text, and another blank row, all behind one edge."""
    x = screen.lines[corner].index(_CORNER)
    top = corner
    while top > 0 and screen.lines[top - 1][x : x + 1] == _EDGE:
        top -= 1
    text = range(top + 1, corner - 2)
    if not screen.cursor_visible or screen.cursor_y not in text:
        return Box.DIALOG  # a picker floats over the box and has the cursor
    if screen.lines[corner - 1][x + _PADDING :].startswith("Shell"):
        return Box.UNKNOWN
    right = len(screen.lines[corner].rstrip().partition("▀ ")[0]) + 1  # a sidebar may stand beyond
    written = " ".join(screen.lines[y][x + _PADDING : right].strip() for y in text)
    at_start = (screen.cursor_x, screen.cursor_y) == (x + _PADDING, text[0])
    return Box.EMPTY if at_start and (not written or _PLACEHOLDER.fullmatch(written)) else Box.DRAFT


def _users_config(environment: Environment) -> dict[str, Any]:
    try:
        return {**json.loads(environment.get(_CONFIG_VARIABLE) or "{}")}
    except (ValueError, TypeError) as error:
        advice = "Make it a plain JSON object, or move it to a file named by OPENCODE_CONFIG."
        raise Refused("bad_config", f"maiterm cannot add to {_CONFIG_VARIABLE}: {error}. {advice}") from error


def _holds(database: Path, session_id: str) -> bool:
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute("SELECT 1 FROM session WHERE id = ?", [session_id]).fetchone() is not None
    except sqlite3.Error:
        return False
