"""The one button that a reply offers where the human's word has reached no agent."""

from maiterm.core.actors import Actor
from maiterm.core.controls import Action
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import all_tabs, stranded
from maiterm.steering.controls import RESTART
from tasks_app import controls
from tasks_app.lanes import Lane
from tasks_app.messages import Told, can_restart_to_tell

_RESTART_AND_TELL = "Restart it and tell it"


def remedy_for(actor: Actor, told: Told, actions: list[Action]) -> Action | None:
    """`actions` are those that the task now has."""
    task, message = told.task, told.message
    if message:
        action = RESTART.action(message.tab, message.tab_id) if _can_restart(actor, message.tab) else None
    elif task.lane != Lane.ACTIVE:
        return None
    elif task.tab_id is None:
        return next((each for each in actions if each["name"] == controls.START_NEW.name), None)
    else:
        tab = all_tabs().get(pk=task.tab_id)
        action = controls.START.action(controls.Placed(task, tab), task.pk) if _can_restart(actor, tab) else None
        if action:
            action["body"]["restart"] = True
    if action:
        action["label"] = _RESTART_AND_TELL
    return action


def _can_restart(actor: Actor, tab: Tab) -> bool:
    return can_restart_to_tell(actor, tab) and stranded(all_tabs()).filter(pk=tab.pk).exists()
