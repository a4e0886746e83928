"""Putting an exited agent back to work on the task that it left."""

from maiterm.common.errors import Refused
from maiterm.core.actions.lifecycle import reload_tab
from maiterm.core.actors import Actor
from maiterm.core.queries.tabs import all_tabs, stranded
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.framing import defuse
from tasks_app import messages
from tasks_app.actions import steps
from tasks_app.actions.batch import editing
from tasks_app.lanes import Lane
from tasks_app.messages import Told
from tasks_app.models import Task


def restart_on_task(*, actor: Actor, task: Task) -> Told:
    """A restarted agent waits for a prompt, so it is also told to carry on."""
    with editing(task.project_id, actor) as batch:
        task = batch.editable(task.pk)
        if task.lane != Lane.ACTIVE or not (tab := stranded(all_tabs()).filter(pk=task.tab_id or 0).first()):
            raise Refused("not_stranded", f"#{task.pk} is no longer Active on an exited agent. Nothing was restarted.")
        reload_tab(actor=actor, tab=tab)
        if why := messages.tracking_off(tab):
            return Told.nobody(task, f"{why}. The agent is being restarted")
        steps.withdraw_do_it(batch, task, "The agent was restarted, and told anew.")
        task.message = queue_message(
            actor=actor,
            tab=tab,
            kind=messages.DO_IT,
            heading="from the user, who restarted you",
            text=defuse(f"Carry on with task #{task.pk}: {task.title}\nThen with any other that is Active and yours."),
            by_human=True,
        )
        return Told(task, task.message, "The agent is being restarted, and will then be told to carry on.")
