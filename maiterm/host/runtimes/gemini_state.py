"""What Gemini CLI's own files say: its logs of conversations, and the user's settings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from maiterm.host.runtimes import files, keys
from maiterm.host.runtimes.base import Entry, EntryKind, Environment, Launch, Place, Trail, Variable

_REFUSAL = re.compile(r"Agent execution (?:blocked|stopped): (.*)", re.DOTALL)
_NOT_A_PROMPT = ("/", "?", "<session_context>", "<hook_context>")
_TAIL_BYTES = 2**20


def config_folder(environment: Environment) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or files.user_folder(environment)) / ".gemini"


def _project_folder(folder: Path, environment: Environment) -> Path:
    config = config_folder(environment)
    projects = files.read_object(config / "projects.json").get("projects", {})
    return config / "tmp" / str(projects.get(str(folder.resolve())))


def logs_of(session_id: str, folder: Path, environment: Environment) -> Iterator[Path]:
    return _project_folder(folder, environment).glob(f"chats/session-*-{session_id[:8]}.json*")


def has_conversation(session_id: str, folder: Path, environment: Environment) -> bool:
    """It makes the file at the start, and will not resume one that has no prompt."""
    for log in logs_of(session_id, folder, environment):
        prompts = (entry.text.strip() for entry in entries(log, 0) if entry.kind is EntryKind.PROMPT)
        if (
            log.suffix == ".json"
            or not files.is_json_lines(log)
            or any(text and not text.startswith(_NOT_A_PROMPT) for text in prompts)
        ):
            return True
    return False


def place(trail: Trail, environment: Environment) -> Place | None:
    """/resume fires no hook. It is in the history of what was typed, and it marks the log of the chosen session."""
    project = _project_folder(Path(trail.place.folder), environment)
    asked = [
        at
        for typed in files.read_settings(project / "logs.json") or []
        if typed["sessionId"] in trail.sessions and typed["message"].strip() in ("/resume", "/chat")
        if (at := datetime.fromisoformat(typed["timestamp"]).timestamp()) >= trail.heard
    ]
    logs = sorted(((log.stat().st_mtime, log) for log in project.glob("chats/session-*.jsonl")), reverse=True)
    resumed = (_just_resumed(log) for changed, log in logs if asked and changed >= min(asked))
    return next((Place(session_id) for session_id in resumed if session_id), None)


def _just_resumed(log: Path) -> str:
    session_id = ""
    for line in files.read_lines(log, offset=-_TAIL_BYTES):
        session_id = "" if line.get("type") in ("user", "gemini") else line.get("$set", {}).get("sessionId", session_id)
    return session_id


def entries(log: Path, offset: int) -> Iterator[Entry]:
    for line in files.read_lines(log, offset=offset):
        for message in line.get("$set", {}).get("messages") or [line]:
            kind, text = message.get("type"), files.text_of(message.get("content"))
            if kind == "user":
                yield Entry(EntryKind.PROMPT, text)
            elif kind == "gemini":
                yield Entry(EntryKind.REPLY)
            elif kind == "error" and text.startswith("[API Error"):
                yield Entry(EntryKind.ENDED, text)
            elif refused := _REFUSAL.match(text):
                yield Entry(EntryKind.REFUSED, refused[1])


def submit_keys(environment: Environment) -> str:
    path = config_folder(environment) / "keybindings.json"
    bound = {
        "input.submit": ["enter"],
        "input.newline": ["ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"],
    }
    with suppress(KeyError, TypeError, AttributeError):  # it ignores a file of the wrong shape
        for binding in files.read_settings(path):
            names = [*binding.get("keys", []), *filter(None, [binding.get("key")])]
            if (command := binding["command"]) in bound:
                bound[command] += names
            elif (command := command.removeprefix("-")) in bound:
                bound[command] = [
                    each for each in bound[command] if keys.sequence(each) not in map(keys.sequence, names)
                ]
    submit, newline = bound.values()
    return keys.choose(submit, taken=newline, label="Gemini CLI", setting=f"input.submit in {path}")


def variables(launch: Launch) -> list[Variable]:
    """From the nearest .env. It takes from there only what its environment lacks."""
    folders = [launch.folder, *launch.folder.parents, config_folder(launch.environment).parent]
    paths = (folder / name for folder in folders for name in (".gemini/.env", ".env"))
    return next(filter(None, map(files.read_variables, paths)), [])
