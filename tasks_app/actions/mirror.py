"""A runtime's own to-do list, copied one way onto the board."""

from typing import Any

from maiterm.common import limits
from maiterm.common.text import printable, shorten
from maiterm.core.actors import Actor
from maiterm.core.models import Launch, Tab
from tasks_app.actions import filing, steps
from tasks_app.actions.batch import Batch, editing
from tasks_app.lanes import FINISHED
from tasks_app.models import MirroredItem, Task, key_of

_LANES = {"pending": "todo", "in_progress": "active", "completed": "done", "deleted": "dropped"}
_ID_LENGTH = 200


def on_todos_reported(*, tab: Tab, session_id: str, items: list[dict[str, Any]], whole: bool, **_: Any) -> None:
    if tab.state == Tab.State.ARCHIVED or not tab.preferences.task_tracking:
        return
    session_id = printable(session_id)[:_ID_LENGTH]
    with editing(tab.project_id, Actor.agent(tab)) as batch:
        known = {item.item_id: item for item in MirroredItem.objects.filter(tab=tab, session_id=session_id)}
        reports = {printable(str(item["id"]))[:_ID_LENGTH]: _fields(item) for item in items}
        if whole:
            # The list empties itself once all of it is complete. An item that leaves a list that goes on was given up.
            ending = {"lane": "dropped" if reports else "done"}
            reports = {
                item_id: ending for item_id in known if known[item_id].reported["lane"] not in FINISHED
            } | reports
        for item_id, fields in reports.items():
            if item := known.get(item_id):
                _follow(batch, item, fields)
            elif "title" in fields and fields.get("lane") not in FINISHED:  # what was finished unseen is history
                known[item_id] = MirroredItem(tab=tab, session_id=session_id, item_id=item_id, reported={"lane": ""})
                known[item_id].task = _row_for(batch, tab, fields["title"], {item.task_id for item in known.values()})
                _follow(batch, known[item_id], {"lane": "todo"} | fields)


def _fields(item: dict[str, Any]) -> dict[str, str]:
    """A hook has nobody to refuse to, so what is too long is shortened, and marked."""
    fields = {}
    if title := shorten(str(item.get("title") or ""), limits.NAME.size):
        fields["title"] = title
    if item.get("detail") is not None:
        detail = printable(str(item["detail"])).encode()
        room = limits.DETAIL.size - len("…".encode())
        fields["detail"] = detail[:room].decode(errors="ignore") + "…" * (len(detail) > room)
    if lane := _LANES.get(str(item.get("status"))):
        fields["lane"] = lane
    return fields


def _row_for(batch: Batch, tab: Tab, title: str, taken: set[int | None]) -> Task:
    """The row that is already this item, or a new one. A fork starts with a copy of its source's list."""
    forked_from = Launch.objects.filter(tab=tab, source__isnull=False).values_list("source_id", flat=True)
    candidates = [task for task in filing.namesakes(batch, [key_of(title)]) if task.pk not in taken]
    for tab_id in (tab.pk, None, *forked_from):
        if task := next((task for task in candidates if task.tab_id == tab_id), None):
            if task.mirrored and task.tab_id is None:
                steps.assign(batch, task, tab)
            return task
    task = Task(project_id=tab.project_id, tab=tab, title=title, imported=True, mirrored=True)
    batch.create([task])
    return task


def _follow(batch: Batch, item: MirroredItem, fields: dict[str, str]) -> None:
    """Only what changed in the runtime's list is applied, since the whole list is sent again after every turn."""
    changed = {name: value for name, value in fields.items() if item.reported.get(name) != value}
    if (item.reported["lane"], changed.get("lane")) == ("done", "dropped"):  # tidied away, and still done
        del changed["lane"]
    if not changed:
        return
    item.reported |= changed
    item.save()
    task = batch.row(item.task_id) if item.task_id else None
    if task and task.mirrored and task.tab_id == item.tab_id:
        task.title, task.detail = changed.get("title", task.title), changed.get("detail", task.detail)
        steps.move(batch, task, changed.get("lane", task.stored_lane))
