"""What Codex's own files say: its locks and logs, and the user's settings."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from maiterm.host.runtimes import files, keys
from maiterm.host.runtimes.base import Entry, EntryKind, Environment, Fault, Launch, Place, Trail, Variable

LOCKS = "thread-writer-locks"
_NEEDS_HUMAN = ("unauthorized", "context_window_exceeded")


def config_folder(environment: Environment) -> Path:
    return Path(environment.get("CODEX_HOME") or files.user_folder(environment) / ".codex")


def place(trail: Trail, environment: Environment) -> Place | None:
    """Its hooks name a session only with the next prompt. It locks one as soon as it shows it."""

    def row(thread: str) -> Sequence[str]:
        query = "SELECT cwd, source FROM threads WHERE id = ?"
        return next(iter(files.select(config_folder(environment), "state*.sqlite", query, thread)), ("", ""))

    known = trail.place.session_id
    newest_first = [thread for at, thread in sorted(_locked_by(trail.pid), reverse=True) if at >= trail.heard]
    thread = next((thread for thread in newest_first if "subagent" not in row(thread)[1]), known)
    return Place(thread, row(thread)[0] if thread != known or not trail.place.folder else "")


def _locked_by(pid: int) -> Iterator[tuple[float, str]]:
    """A wrapper may have started it. One further down is an agent that this one runs as a tool."""
    with suppress(psutil.Error, OSError):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)] if pid else []:
            if locks := [path for each in process.open_files() if (path := Path(each.path)).parent.name == LOCKS]:
                yield from ((lock.stat().st_mtime, lock.stem) for lock in locks)
                return


def entries(log: Path, offset: int) -> Iterator[Entry]:
    """It logs nothing of a refusal: the turn just ends without the prompt."""
    for line in files.read_lines(log, offset=offset):
        payload = line.get("payload", {})
        if payload.get("type") == "message" and payload.get("role") == "user":
            yield Entry(EntryKind.PROMPT, files.text_of(payload["content"]))
        elif payload.get("type") == "task_complete":
            yield Entry(EntryKind.ENDED, (payload.get("error") or {}).get("message", ""))


def diagnose(fault: Fault, log: Path) -> Fault:
    payloads = [line.get("payload") or {} for line in files.last_lines(log)]
    ending = next((each for each in payloads if each.get("type") == "task_complete"), {})
    code = (ending.get("error") or {}).get("codex_error_info")
    if code != "usage_limit_exceeded":
        return replace(fault, needs_human=code in _NEEDS_HUMAN)
    if "hit your usage limit" not in fault.text:  # an API key that is out of credit has the same code
        return replace(fault, needs_human=True)
    limits: dict[str, Any] = next((each["rate_limits"] for each in payloads if each.get("rate_limits")), {})
    windows = [window for name in ("primary", "secondary") if (window := limits.get(name))]
    resets = [window.get("resets_at") or 0 for window in windows if window.get("used_percent", 0) >= 100]
    return replace(fault, limit=True, resets_at=max(resets, default=0))


def table(document: str, *names: str) -> dict[str, Any]:
    try:
        found: Any = tomllib.loads(document)
    except tomllib.TOMLDecodeError:  # in a `-c` option, Codex takes such a value as a plain string
        name, _, value = document.partition("=")
        return {} if "\n" in document or '"' in value or not value else table(f'{name}="{value}"\n', *names)
    for name in names:
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def settings(project: Path, environment: Environment, profile: str, overrides: Sequence[str]) -> dict[str, str]:
    """Each document by its source, in the order in which they apply."""
    folder = config_folder(environment)
    projects = [each / ".codex" for each in reversed([project, *project.parents])]
    paths = [
        Path("/etc/codex/config.toml"),
        folder / "config.toml",
        *[folder / f"{profile}.config.toml"] * bool(profile),
    ]
    paths += [each / "config.toml" for each in projects if each.parent != files.user_folder(environment)]
    return {str(path): files.read_text(path) for path in paths} | {f"-c {each}": each for each in overrides}


def answers_itself(documents: dict[str, str], hook: str) -> bool:
    """Whether a reviewing model or a hook of the user's may settle a permission request with no dialog."""
    reviewers = [found for each in documents.values() if (found := table(each).get("approvals_reviewer"))]
    hook_files = (Path(source).with_name("hooks.json") for source in documents if not source.startswith("-c "))
    hooks = [table(each, "hooks") for each in documents.values()]
    hooks += [files.read_object(path).get("hooks") or {} for path in hook_files]
    return reviewers[-1:] not in ([], ["user"]) or any(hook in each for each in hooks)


def submit_keys(launch: Launch, profile: str, overrides: Sequence[str]) -> str:
    documents = settings(launch.folder, launch.environment, profile, overrides)
    submit, setting = ["enter"], ""
    for context in ("global", "composer"):  # the second goes before the first
        for source, document in documents.items():
            if (bound := table(document, "tui", "keymap", context).get("submit")) is not None:
                submit = bound if isinstance(bound, list) else [bound]
                setting = f"tui.keymap.{context}.submit in {source}"
    return keys.choose(map(str, submit), label="Codex", setting=setting)


def variables(environment: Environment) -> Iterator[Variable]:
    """Its .env overwrites the environment, and NO_PROXY goes before no_proxy."""
    for variable in files.read_variables(config_folder(environment) / ".env"):
        yield replace(variable, overrules=variable.name == "NO_PROXY")
