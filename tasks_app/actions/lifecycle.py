"""What closing, archiving, restoring and deleting a tab do to its tasks. The other verbs leave them alone."""

from typing import Any

from maiterm.common.text import plural
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from tasks_app.actions import deleting, steps, wholesale
from tasks_app.actions.batch import editing
from tasks_app.lanes import UNFINISHED
from tasks_app.models import Question, Task


def on_tab_closed(*, tab: Tab, actor: Actor, **_: Any) -> str:
    with editing(tab.project_id, actor) as batch:
        left, done = wholesale.change(batch, Task.objects.filter(tab=tab, stored_lane__in=UNFINISHED), tab_id=None)
        for task in left:
            steps.assign(batch, task, None)
        Question.objects.filter(tab=tab, state=Question.State.OPEN).update(tab=None)
    released = len(left) + done
    return f"Released {plural(released, 'unfinished task')} to the project." if released else ""


def on_tab_archived(*, tab: Tab, actor: Actor, **_: Any) -> None:
    _set_archived(tab, actor, archived=True)


def on_tab_restored(*, tab: Tab, actor: Actor, **_: Any) -> None:
    _set_archived(tab, actor, archived=False)


def on_tab_deleting(*, tab: Tab, actor: Actor, **_: Any) -> None:
    with editing(tab.project_id, actor) as batch:
        deleting.remove(batch, wholesale.delete(batch, Task.objects.filter(tab=tab)))


def _set_archived(tab: Tab, actor: Actor, *, archived: bool) -> None:
    with editing(tab.project_id, actor) as batch:
        for task in wholesale.change(batch, Task.objects.filter(tab=tab), archived=archived)[0]:
            task.archived = archived
