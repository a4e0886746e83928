"""An agent's claims, releases and hand-offs. None of them types into another tab."""

from maiterm.common.errors import Refused
from maiterm.common.text import match_key
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import tab_named
from tasks_app import signals
from tasks_app.actions import steps
from tasks_app.actions.batch import Batch
from tasks_app.models import Task
from tasks_app.queries.rows import can_take_tasks, tab_names

_CALLER = ("me", "self")
_NOBODY = ("none", "nobody", "unassigned", "unclaimed")


class HandOffs:
    def __init__(self, batch: Batch, caller: Tab) -> None:
        self.batch = batch
        self.caller = caller
        self.sentences: list[str] = []  # who was told, once the batch is stored
        self._targets: dict[str, Tab | None] = {}
        self._handed: list[tuple[Task, Tab]] = []
        batch.afterwards.append(self._announce)

    def target(self, assign_to: str) -> Tab | None:
        if (word := match_key(assign_to)) not in self._targets:
            self._targets[word] = None if word in _NOBODY else self._tab(word)
        return self._targets[word]

    def assign(self, task: Task, assign_to: str) -> None:
        target = self.target(assign_to)
        if task.tab_id == (target.pk if target else None):
            return
        if task.tab_id not in (None, self.caller.pk) and not steps.is_on_closed_tab(task):
            [owner] = tab_names([task.tab_id]).values()
            raise Refused("not_yours", f"#{task.pk} belongs to tab {owner}. Only that tab or the user can reassign it.")
        steps.assign(self.batch, task, target)
        self.note(task, target)

    def note(self, task: Task, target: Tab | None) -> None:
        if target and target.pk != self.caller.pk:
            self._handed.append((task, target))

    def _tab(self, word: str) -> Tab:
        if word not in _CALLER:
            return tab_named(self.batch.project_id, word.removeprefix("@"))
        # The caller was read before the lock. A row given to a tab that has since been put away would be stuck there.
        if not can_take_tasks(self.caller.pk):
            raise Refused("tab_gone", "This tab was just closed or archived, so it can take no tasks.")
        return self.caller

    def _announce(self) -> None:
        outcomes: dict[tuple[str, str], list[str]] = {}
        for task, target in self._handed:
            if task.tab_id == target.pk:
                outcomes.setdefault((target.name, self._notify(task, target)), []).append(f"#{task.pk}")
        self.sentences = [f"Assigned {', '.join(ids)} to tab {name}. {told}" for (name, told), ids in outcomes.items()]

    def _notify(self, task: Task, target: Tab) -> str:
        if not target.preferences.overlord:
            why = "Overlord is off"
        elif target.exempt:
            why = "that tab is exempt from Overlord"
        elif True in [raise_card(self.batch.actor, task, target) for raise_card in signals.HAND_OFF_CARDS]:
            return "A card was raised for the user. That tab's agent has not been told, so keep track of it."
        else:
            why = "no card was raised"
        return f"Nobody was told: {why}. It is on the board and on that tab's panel, so keep track of it."
