"""An agent may end any task. If that was held or another tab's, the reply and the task's log both say so."""

from maiterm.common.text import shorten
from maiterm.core.models import Tab
from tasks_app import signals
from tasks_app.actions import steps
from tasks_app.actions.batch import Batch
from tasks_app.lanes import LABELS, Lane
from tasks_app.models import Task
from tasks_app.queries.graph import blockers_of
from tasks_app.queries.rows import tab_names

_NAMED = 5


def keep_in_review(batch: Batch, ended: list[Task]) -> list[str]:
    """Moves to Review those that something else is to make Done, and says so of each."""
    done = {task.pk: task for task in ended if task.stored_lane == Lane.DONE}
    kept = {pk: why for provider in signals.KEEP_IN_REVIEW if done for pk, why in provider(list(done)).items()}
    for task_id in kept:
        steps.move(batch, done[task_id], Lane.REVIEW)
    return [f"#{task_id} is in Review: {why}" for task_id, why in kept.items()]


def remark_on(batch: Batch, caller: Tab, ended: list[Task]) -> list[str]:
    """Call this once the batch is stored: the same call may have finished the prerequisite too."""
    early = blockers_of(task.pk for task in ended if task.lane == Lane.DONE and task.waiting)
    owners = tab_names(task.tab_id for task in ended if task.tab_id != caller.pk)
    sentences = []
    for task in (task for task in ended if task.finished):
        unmet = [f"#{each.id} “{shorten(each.title, 40)}”" for each in early.get(task.pk, []) if each.unmet]
        named = ", ".join(unmet[:_NAMED]) + " and more" * (len(unmet) > _NAMED)
        facts = [f"it still waits on {named}"] * bool(unmet)
        facts += [f"it is tab {owners[task.tab_id]}'s work"] if task.tab_id in owners else []
        if facts:
            said = f"set to {LABELS[task.lane]}, though {' and '.join(facts)}."
            steps.add_note(batch, task, said[0].upper() + said[1:])
            sentences.append(f"#{task.pk} is {said}" + " That tab was not told." * (task.tab_id in owners))
    return sentences
