"""Claude Code's own task list, read from its hooks and its store. Nothing is ever written back."""

import hashlib
from pathlib import Path

from maiterm.common.text import match_key
from maiterm.host.runtimes import files
from maiterm.host.runtimes.base import Payload, Todo, Todos


def changes(payload: Payload, *, store: Path) -> Todos | None:
    """The store is emptied soon after its last task completes, so it is never reported as the whole list."""
    given, answer = payload.get("tool_input"), payload.get("tool_response")
    match payload["hook_event_name"], payload.get("tool_name"), given, answer:
        case "PostToolUse", "TaskCreate", dict(given), {"task": {"id": task_id}}:
            return Todos([_todo(task_id, {"status": "pending", **given})])
        case "PostToolUse", "TaskUpdate", dict(given), {"success": True, "taskId": task_id}:
            # The stored title lets a task that was made before this tab existed appear too.
            return Todos([_todo(task_id, files.read_object(store / f"{Path(str(task_id)).name}.json") | given)])
        case "PostToolUse", "TodoWrite", {"todos": list(listed)}, _ if "agent_id" not in payload:
            return Todos([_listed_todo(item) for item in listed], whole=True)
        case "SessionStart" | "Stop", _, _, _:
            paths = sorted(store.glob("[0-9]*.json"), key=lambda path: (len(path.stem), path.stem))
            stored = [_todo(task["id"], task) for task in map(files.read_object, paths) if "id" in task]
            return Todos(stored) if stored else None
    return None


def _todo(task_id: object, fields: Payload) -> Todo:
    todo = Todo(id=str(task_id))
    if "subject" in fields:
        todo["title"] = fields["subject"]
    if "description" in fields:
        todo["detail"] = fields["description"]
    if "status" in fields:
        todo["status"] = fields["status"]
    return todo


def _listed_todo(item: Payload) -> Todo:
    """These items have no id and may be reordered, so their words are their identity."""
    digest = hashlib.sha256(match_key(item["content"]).encode()).hexdigest()
    return Todo(id=digest[:16], title=item["content"], status=item["status"])
