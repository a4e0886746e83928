"""What Claude Code's own files say: its status records, its logs of conversations, and the user's settings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from maiterm.host.runtimes import files, keys
from maiterm.host.runtimes.base import Entry, EntryKind, Environment, Fault, Launch, Payload, Place, Trail, Variable

_REFUSAL = re.compile(
    r"(?:UserPromptSubmit operation blocked|Operation stopped) by hook:?(.*?)(?:Original prompt:|\Z)", re.DOTALL
)
_NEEDS_HUMAN = ("authentication_failed", "oauth_org_not_allowed", "billing_error")
_PLAN_LIMIT = re.compile(r"You.ve hit your .*limit|.*usage limit reached", re.IGNORECASE)


def config_folder(environment: Environment) -> Path:
    return Path(environment.get("CLAUDE_CONFIG_DIR") or files.user_folder(environment) / ".claude")


def live_record(session_id: str, environment: Environment, *, pid: int = 0) -> dict[str, Any]:
    """If a wrapper started it, it runs under another id than the pane's `pid`."""
    folder = config_folder(environment) / "sessions"
    if _is_live(own := folder / f"{pid}.json"):
        return files.read_object(own)
    records = map(files.read_object, filter(_is_live, folder.glob("*.json")))
    return next((record for record in records if record.get("sessionId") == session_id), {})


def _is_live(record: Path) -> bool:
    """A killed agent leaves its file behind, and after a reboot another process may have its id."""
    try:
        process = psutil.Process(int(record.stem))
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= record.stat().st_mtime + 2
    except (psutil.Error, OSError, ValueError):
        return False


def has_conversation(session_id: str, environment: Environment) -> bool:
    """Entering a worktree is enough to make the file."""
    logs = config_folder(environment).glob(f"projects/*/{session_id}.jsonl")
    return any(
        not files.is_json_lines(log) or any("parentUuid" in line for line in files.read_lines(log)) for log in logs
    )


def session_folder(payload: Payload) -> str:
    """`cwd` follows each `cd` of the agent's shell. The log is filed under the session's own folder."""
    cwd, filed_under = Path(payload.get("cwd", "")), Path(payload.get("transcript_path") or "").parent.name
    if payload.get("source") == "startup":
        return str(payload.get("cwd", ""))
    return next(
        (str(each) for each in [cwd, *cwd.parents] if re.sub("[^A-Za-z0-9]", "-", str(each)) == filed_under), ""
    )


def place(trail: Trail, environment: Environment) -> Place | None:
    """No hook tells of /cd. A killed agent leaves its record behind."""
    for record in map(files.read_object, config_folder(environment).glob("sessions/*.json")):
        if record.get("sessionId") == trail.place.session_id and record.get("startedAt", 0) / 1000 >= trail.began:
            return Place(trail.place.session_id, record.get("cwd", ""))
    return None


def entries(log: Path, offset: int) -> Iterator[Entry]:
    for line in files.read_lines(log, offset=offset):
        attached = line.get("attachment", {})
        if line.get("type") == "user" and not line.get("isMeta"):
            yield Entry(EntryKind.PROMPT, files.text_of(line["message"]["content"]))
        elif line.get("type") == "assistant":
            yield Entry(EntryKind.REPLY)
        elif attached.get("type") == "queued_command":  # typed in mid-turn, and added to that turn
            yield Entry(EntryKind.PROMPT, files.text_of(attached.get("prompt")))
        elif line.get("type") == "system" and (refused := _REFUSAL.match(line.get("content") or "")):
            yield Entry(EntryKind.REFUSED, refused[1])


def diagnose(fault: Fault, log: Path) -> Fault:
    """An API key's rate limit has the same code as a plan's, but no quota that it names."""
    if fault.code != "rate_limit":
        return replace(fault, needs_human=fault.code in _NEEDS_HUMAN)
    lines = files.last_lines(log)
    last = next((line for line in lines if line.get("type") in ("assistant", "user")), {})
    newest = next((line for line in lines if line is last or line.get("subtype") == "informational"), {})
    fault = replace(fault, needs_human=str(newest.get("content")).startswith("Automatic continue cancelled"))  # by Esc
    quota = (last.get("quotaLimits") if last.get("isApiErrorMessage") else None) or {}
    if quota.get("status") == "rejected":
        return replace(fault, limit=True, resets_at=float(quota.get("resetsAt") or 0))
    return replace(fault, limit=fault.limit or bool(_PLAN_LIMIT.match(fault.text)))


def submit_keys(environment: Environment) -> str:
    path = config_folder(environment) / "keybindings.json"
    actions: dict[str, object] = {keys.ENTER: "chat:submit"}
    names = {keys.ENTER: "enter"}
    with suppress(KeyError, TypeError, AttributeError):  # it ignores a file of the wrong shape
        for block in files.read_object(path)["bindings"]:
            for name, action in block["bindings"].items() if block["context"] == "Chat" else ():
                actions[keys.sequence(name)], names[keys.sequence(name)] = action, name
    submit = [names[sent] for sent, action in actions.items() if action == "chat:submit"]
    return keys.choose(submit, label="Claude Code", setting=f"chat:submit in {path}")


def variables(launch: Launch, option: str) -> Iterator[Variable]:
    """`option` is the value of --settings. Each `env` overwrites the environment, and no_proxy goes before NO_PROXY."""
    project = launch.folder / ".claude"
    paths = [config_folder(launch.environment) / "settings.json", project / "settings.json"]
    sources = {path: files.read_object(path) for path in [*paths, project / "settings.local.json"]}
    if option.lstrip().startswith("{"):
        with suppress(ValueError):
            sources[Path("--settings")] = json.loads(option)
    elif option:
        sources[Path(option)] = files.read_object((launch.first_folder or launch.folder) / option)
    for path, settings in sources.items():
        for name, value in settings["env"].items() if isinstance(settings.get("env"), dict) else ():
            yield Variable(name, str(value), path, overrules=name == "no_proxy")
