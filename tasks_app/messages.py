"""What is typed to an agent about its tasks."""

from dataclasses import dataclass

from maiterm.common.protocol import AgentState
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.delivery import queries
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message
from maiterm.steering.controls import RESTART
from tasks_app.models import Task


def tracking_off(tab: Tab) -> str:
    return "" if tab.preferences.task_tracking else "task tracking is off"


def _held(message: Message) -> str:
    return tracking_off(message.tab)


ANSWER = Kind("answer", "ANSWER", urgent=True, held=_held)
DO_IT = Kind("do_it", "DO IT", urgent=True, held=_held)
DELETED = Kind("task_deleted", "TASK DELETED", held=_held)
NO_ANSWER = Kind("question_cleared", "QUESTION CLEARED", held=_held)


@dataclass(frozen=True)
class Told:
    """What moved on the board and what reached the agent are two facts."""

    task: Task
    message: Message | None
    words: str

    @classmethod
    def by(cls, task: Task, message: Message) -> "Told":
        message = queries.current(message)
        return cls(task, message, queries.progress(message))

    @classmethod
    def nobody(cls, task: Task, why: str) -> "Told":
        return cls(task, None, f"No agent was told: {why}.")


def can_restart_to_tell(actor: Actor, tab: Tab) -> bool:
    return not RESTART.why_not(actor, tab) and not tracking_off(tab)


def why_unreachable(tab: Tab) -> str:
    """Why "start on this now" cannot be said to a tab, or ""."""
    if tab.state != Tab.State.OPEN:
        return f"tab {tab.name} is {tab.state}"
    if tab.agent == AgentState.EXITED:
        return f"the agent of tab {tab.name} has exited"
    return tracking_off(tab)
