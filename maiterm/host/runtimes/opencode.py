"""opencode. It has no command hooks, so a small plugin (opencode.js) runs ours."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host.runtimes import files, keys, transcripts
from maiterm.host.runtimes.arguments import Syntax, flags, last_value
from maiterm.host.runtimes.base import (
    MCP_SERVER_NAME,
    Arguments,
    Box,
    Command,
    Dialog,
    Entry,
    EntryKind,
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
)
from maiterm.host.runtimes.screen import Screen, squeezed

_SYNTAX = Syntax(
    switches="--auto -c --continue --fork --mdns --mini --no-replay --print-logs --pure",
    one="--agent --hostname --log-level -m --model --port --prompt -s --session",
)
_FIRST_LAUNCH_ONLY = ("-c", "--continue", "-s", "--session", "--fork", "--prompt")
_PLUGIN = Path(__file__).with_suffix(".js")
_TUI_PLUGIN = Path(__file__).with_name("opencode_tui.js")
_TUI_CONFIG_VARIABLE = "OPENCODE_TUI_CONFIG"
_TUI_CONFIG_FILE, _SHOWN_FILE = "opencode-tui.json", "opencode-shown.json"
_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_HOOKS_VARIABLE = "MAITERM_TAB_OPENCODE"
_KINDS = {
    "session.entered": EventKind.SESSION,
    "session.compacted": EventKind.SESSION,
    "chat.message": EventKind.PROMPT,
    "permission.asked": EventKind.DIALOG,
    "permission.replied": EventKind.TOOL,
    "question.asked": EventKind.DIALOG,
    "question.replied": EventKind.TOOL,
    "question.rejected": EventKind.TOOL,
    "session.waiting": EventKind.WAITING,
    "session.resumed": EventKind.TOOL,
    "session.idle": EventKind.TURN_ENDED,
    "session.error": EventKind.TURN_FAILED,
}
_NEEDS_HUMAN = ("ProviderAuthError", "ContextOverflowError", "401", "402", "403")
_DEFAULT_KEYS: dict[str, object] = {
    "input_submit": "return",
    "prompt_submit": "none",
    "input_newline": "shift+return,ctrl+return,alt+return,ctrl+j",
}
_LAST_PROMPTS = """
    SELECT json_extract(data, '$.text') FROM part WHERE json_extract(data, '$.type') = 'text' AND message_id IN (
        SELECT id FROM message WHERE session_id = ? AND json_extract(data, '$.role') = 'user'
        ORDER BY time_created DESC LIMIT 20)"""
_EDGE, _CORNER = "┃", "╹"
_PADDING = 3  # from the edge to the text
_PLACEHOLDER = re.compile(r'Askanything(…|\.\.\.)"[^"]*"?')
_WORKING = re.compile("[■⬝]{3}|⋯|esc (again to )?interrupt")  # a narrow footer keeps only the spinner whole
_DIALOG = re.compile("Permissionrequired|enter(confirm|submit)|escdismiss")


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
    no_proxy_takes_ports = True
    interrupt_keys = ("Escape", "Escape")  # the first only asks

    def dialog(self, arguments: Sequence[str], *, folder: Path, environment: Environment) -> Dialog | None:
        return Dialog.BESIDE_HOOK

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
        hooks = {"tell": launch.hook(), "ask": launch.hook(reply=True), "shown": str(launch.files / _SHOWN_FILE)}
        (launch.files / _SHOWN_FILE).unlink(missing_ok=True)
        variables = {_CONFIG_VARIABLE: json.dumps(config), _HOOKS_VARIABLE: json.dumps(hooks)}
        if not _users_tui_config(launch.environment):
            ours = files.write(launch.files / _TUI_CONFIG_FILE, {"plugin": [_TUI_PLUGIN.as_uri()]})
            variables[_TUI_CONFIG_VARIABLE] = str(ours)
        # The bare word named the folder to begin in.
        arguments = flags(_SYNTAX.parse(launch.arguments)) if launch.first_folder else launch.arguments
        return Command([launch.executable, *resume, *arguments], variables)

    def resume_arguments(self, session_id: str) -> list[str]:
        return ["--session", session_id]

    def has_session(self, session_id: str, *, folder: Path, environment: Environment) -> bool:
        return bool(_select(environment, "SELECT 1 FROM session WHERE id = ?", session_id))

    def place(self, trail: Trail, *, environment: Environment) -> Place | None:
        """A subagent's session can be looked at, but not gone on with."""
        shown = trail.files / _SHOWN_FILE
        switched = shown.exists() and shown.stat().st_mtime >= trail.heard
        session_id = files.read_object(shown).get("session", "") if switched else trail.place.session_id
        rows = _select(environment, "SELECT coalesce(parent_id, id), directory FROM session WHERE id = ?", session_id)
        return Place(*rows[0]) if rows else Place(session_id)

    def entries(self, log: str, *, offset: int, environment: Environment) -> Iterable[Entry]:
        return [Entry(EntryKind.PROMPT, text) for (text,) in _select(environment, _LAST_PROMPTS, log)]

    def diagnose(self, fault: Fault, *, log: str, environment: Environment) -> Fault:
        return replace(fault, needs_human=fault.code in _NEEDS_HUMAN)

    def conversation(self, session_id: str, *, folder: Path, environment: Environment, tail: int) -> Iterable[Said]:
        return transcripts.opencode(_select(environment, transcripts.OPENCODE_QUERY, session_id))

    def submit_keys(self, launch: Launch) -> str:
        bound, source = dict(_DEFAULT_KEYS), "tui.json"
        for path in _tui_configs(launch):
            settings = files.read_settings(path)
            theirs = settings.get("keybinds") if isinstance(settings, dict) else None
            if isinstance(theirs, dict) and theirs.keys() & bound.keys():
                bound, source = {name: theirs.get(name, bound[name]) for name in bound}, str(path)
        submit = _key_names([bound["input_submit"], bound["prompt_submit"]])
        taken = _key_names(bound["input_newline"])
        return keys.choose(submit, taken=taken, label=self.label, setting=f"keybinds.input_submit in {source}")

    def event(self, payload: Payload, *, environment: Environment) -> Event | None:
        kind = _KINDS.get(payload.get("hook_event_name", ""))
        error = payload.get("properties", {}).get("error") or {}
        if kind is None:
            return None
        if error.get("name") == "MessageAbortedError":  # Esc
            return Event(EventKind.TURN_ENDED, interrupted=True)
        if kind is EventKind.WAITING:
            status = payload["properties"]["status"]
            return Event(kind, detail=status.get("message", ""), resets_at=status["next"] / 1000)
        briefed = kind in (EventKind.SESSION, EventKind.PROMPT)
        return Event(
            kind,
            session_id=payload.get("session_id", "") if briefed else "",
            prompt=payload.get("prompt", ""),
            detail=error.get("data", {}).get("message", ""),
            code=str(error.get("data", {}).get("statusCode") or error.get("name", "")),
            needs_briefing=kind is EventKind.SESSION,
            takes_briefing=briefed,
            folder=payload.get("cwd", ""),
            log=payload.get("session_id", ""),
        )

    def briefing_output(self, payload: Payload, briefing: str) -> str:
        return briefing

    def read(self, screen: Screen) -> Reading:
        corner = next((y for y, line in enumerate(screen.lines) if line.lstrip().startswith(_CORNER)), None)
        if corner is None:
            if _DIALOG.search(squeezed("".join(line.partition(_EDGE)[2] for line in screen.lines))):
                return Reading(Box.DIALOG)
            return Reading(Box.UNKNOWN if screen.title else Box.STARTING)
        busy = any(map(_WORKING.search, screen.lines[corner:]))
        box, written = _box(screen, corner)
        # A notice that goes by itself. It does not say why, and a plugin that throws is the usual cause.
        refusal = "opencode says “Failed to send prompt”; its log has the cause." * ("┃  Failed to send" in screen.text)
        return Reading(box, busy=busy, draft=written if box is Box.DRAFT else "", refusal=refusal)


def _box(screen: Screen, corner: int) -> tuple[Box, str]:
    """Above the corner: the agent and model, a blank row, the text, and another blank row, all behind one edge."""
    x = screen.lines[corner].index(_CORNER)
    top = corner
    while top > 0 and screen.lines[top - 1][x : x + 1] == _EDGE:
        top -= 1
    text = range(top + 1, corner - 2)
    if not screen.cursor_visible or screen.cursor_y not in text:
        return Box.DIALOG, ""  # a picker floats over the box and has the cursor
    if screen.lines[corner - 1][x + _PADDING :].startswith("Shell"):
        return Box.UNKNOWN, ""
    right = len(screen.lines[corner].rstrip().partition("▀ ")[0]) + 1  # a sidebar may stand beyond
    written = " ".join(screen.lines[y][x + _PADDING : right].strip() for y in text)
    at_start = (screen.cursor_x, screen.cursor_y) == (x + _PADDING, text[0])
    empty = at_start and (not written or _PLACEHOLDER.fullmatch(squeezed(written)))
    return Box.EMPTY if empty else Box.DRAFT, written


def _users_config(environment: Environment) -> dict[str, Any]:
    try:
        return {**json.loads(environment.get(_CONFIG_VARIABLE) or "{}")}
    except (ValueError, TypeError) as error:
        advice = "Make it a plain JSON object, or move it to a file named by OPENCODE_CONFIG."
        raise Refused("bad_config", f"maiterm cannot add to {_CONFIG_VARIABLE}: {error}. {advice}") from error


def _users_tui_config(environment: Environment) -> str:
    path = environment.get(_TUI_CONFIG_VARIABLE, "")
    return "" if path.endswith(_TUI_CONFIG_FILE) else path


def _tui_configs(launch: Launch) -> list[Path]:
    """In the order in which it applies them."""
    environment, above = launch.environment, [*reversed(launch.folder.parents), launch.folder]
    home = files.user_folder(environment)
    folders = [*above, *(each / ".opencode" for each in [*reversed(above), home])]
    folders += map(Path, filter(None, [environment.get("OPENCODE_CONFIG_DIR")]))
    names = ("tui.json", "tui.jsonc")
    return [
        *(Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "opencode", name) for name in names),
        launch.folder / _users_tui_config(environment),
        *(folder / name for folder in folders for name in names),
    ]


def _key_names(bound: object) -> list[str]:
    if isinstance(bound, list):
        return [name for each in bound for name in _key_names(each)]
    if isinstance(bound, dict):
        return _key_names(bound.get("key"))
    return bound.split(",") if isinstance(bound, str) else []


def _select(environment: Environment, query: str, value: str) -> list[Sequence[Any]]:
    data = Path(environment.get("XDG_DATA_HOME") or files.user_folder(environment) / ".local" / "share")
    return files.select(data, "opencode/opencode*.db", query, value)
