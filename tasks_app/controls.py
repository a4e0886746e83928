"""What a human can do to a task, and to a question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.controls import Already, Control, Moot, Rule, operates
from maiterm.core.models import Recipe, Tab
from maiterm.core.tab_controls import in_a_repository, may_start_from, owns_tab, settles
from tasks_app import lanes
from tasks_app.lanes import Lane
from tasks_app.models import Question, Task, Work

QUESTION_LETTER = "q"


@dataclass(frozen=True)
class Placed:
    """A task, with what its controls depend on."""

    task: Task
    tab: Tab | None = None  # its assignee; for a question, the tab that gets the answer
    hold: str = ""  # what it waits on, in words
    here: Tab | None = None  # the tab from whose panel it is seen
    question: Question | None = None  # the open one
    recipe: Recipe | None = None  # the viewer's latest launch in its project
    work: Work | None = None
    withheld: bool = False  # something else decides when it is ready for review


def _editable(actor: Actor, row: Placed) -> None:
    operates(actor, row)
    if row.task.archived:
        raise Moot("task_archived", f"#{row.task.pk} is put away with an archived tab. Restore that first.")


def unheld(actor: Actor, row: Placed) -> None:
    if row.task.held:
        advice = "Finish that or remove the dependency; until then this can only be dropped."
        raise Refused("held", f"{row.hold} {advice}".strip())


def _unfinished(actor: Actor, row: Placed) -> None:
    if row.task.finished:
        raise Moot("task_finished", f"#{row.task.pk} is {row.task.lane}. Move it back to To-do first.")


def _has_a_step(*, forward: bool) -> Rule[Placed]:
    def rule(actor: Actor, row: Placed) -> None:
        if lanes.step_from(row.task.lane, forward=forward) is None:
            way = "after" if forward else "before"
            raise Moot("end_of_flow", f"No step leads {way} {lanes.LABELS[row.task.lane]}. Choose a lane instead.")

    return rule


def _not_in(lane: str) -> Rule[Placed]:
    def rule(actor: Actor, row: Placed) -> None:
        if row.task.lane == lane:
            raise Already

    return rule


def _parked(actor: Actor, row: Placed) -> None:
    if row.task.stored_lane != Lane.BACKLOG:
        raise Moot("not_parked", f"It is not parked: it is in {lanes.LABELS[row.task.lane]}.")


def _may_tell(actor: Actor, row: Placed) -> None:
    if tab := row.tab or row.here:
        access.check_may_act_on(actor, tab.host)


def _for_a_new_agent(actor: Actor, row: Placed) -> None:
    if row.task.tab_id is not None:
        raise Moot("assigned", f"#{row.task.pk} belongs to a tab. Unassign it first.")
    if row.recipe is None:
        raise Moot(
            "no_launch", "Start an agent in this project with `maiterm run` first. That launch is then repeated."
        )
    may_start_from(actor, row.recipe)


def _has_a_repository(actor: Actor, row: Placed) -> None:
    if row.recipe:
        in_a_repository(actor, row.recipe)


def _in_a_new_agent(name: str, label: str, *more: Rule[Placed]) -> Control[Placed]:
    def body(row: Placed) -> dict[str, Any]:
        return {"recipe": row.recipe and row.recipe.pk, "worktree": bool(more), **_assignee_seen(row)}

    rules = [_editable, _unfinished, _for_a_new_agent, *more, unheld]
    hint = "It is started as your last one in this project was, and gets this task."
    return _moving(Control(name, label, "POST tasks/{id}/launch/", rules, body, hint=hint), Lane.ACTIVE)


def _assigned(actor: Actor, row: Placed) -> None:
    if row.task.tab_id is None:
        raise Already


def _claimable(actor: Actor, row: Placed) -> None:
    if row.task.tab_id is not None or row.here is None:
        raise Already


def _for_here(row: Placed) -> dict[str, Any]:
    return ({"tab": row.here.pk} if row.here and row.task.tab_id is None else {}) | _assignee_seen(row)


def _assignee_seen(row: Placed) -> dict[str, Any]:
    return {"was": {"tab": row.task.tab_id}}


def _may_answer(actor: Actor, row: Placed) -> None:
    if row.tab:
        owns_tab(actor, row.tab)


def _in_review(actor: Actor, row: Placed) -> None:
    if row.task.lane != Lane.REVIEW:
        raise Moot("not_in_review", f"#{row.task.pk} is in {lanes.LABELS[row.task.lane]}, not in Review.")


def _acceptable(actor: Actor, row: Placed) -> None:
    if row.withheld:
        raise Moot("not_for_review", f"#{row.task.pk} waits for no Accept now: maiterm is merging it.")
    if row.tab:
        settles(actor, row.tab)
    if row.work and row.work.may_grow and row.work.host and not row.work.host.online:
        advice = "Wait for it, or move the task to Done unchecked."
        raise Refused("host_away", f"{row.work.host} is away, so there may be commits that are not shown. {advice}")


def _deletion(row: Placed) -> str:
    loss = f"“{row.task.title}” and its notes are gone for good, and whatever waits on it is released."
    return f"{loss} To keep it within reach, drop it instead."


def loss_of(question: Question, lane: str) -> str:
    """What to say before a move that clears it."""
    told = "" if lane == Lane.ACTIVE else " The agent is told that none is coming."
    asks = f"#{question.task_id} asks: “{shorten(question.text, 300)}”"
    return f"{asks}\nMoving it to {lanes.LABELS[lane]} closes that without an answer.{told}"


def _moving(control: Control[Placed], to: str | Callable[[str], str | None]) -> Control[Placed]:
    """Its request says which lane and question were seen, and it asks before it clears a question."""

    def body(row: Placed) -> dict[str, Any]:
        given, question = control.body(row), {"question": row.question.pk} if row.question else {}
        return given | {"was": {"lane": row.task.lane, **question, **given.get("was", {})}}

    def confirm(row: Placed) -> str:
        lane = to if isinstance(to, str) else to(row.task.lane)
        return loss_of(row.question, lane) if row.question and lane else ""

    return replace(control, body=body, confirm=confirm)


_PATCH = "PATCH tasks/{id}/"

START = _moving(
    Control[Placed](
        "start",
        "Do it",
        "POST tasks/{id}/start/",
        [_editable, _unfinished, unheld, _may_tell],
        _for_here,
        style="primary",
    ),
    Lane.ACTIVE,
)
START_NEW = _in_a_new_agent("start_new", "Do it in a new agent")
START_IN_WORKTREE = _in_a_new_agent("start_in_worktree", "Do it in a worktree", _has_a_repository)
ADVANCE = _moving(
    Control[Placed]("advance", "Advance", "POST tasks/{id}/advance/", [_editable, _has_a_step(forward=True), unheld]),
    partial(lanes.step_from, forward=True),
)
BACK = _moving(
    Control[Placed]("back", "Move back", "POST tasks/{id}/back/", [_editable, _has_a_step(forward=False), unheld]),
    partial(lanes.step_from, forward=False),
)
PARK = _moving(
    Control[Placed](
        "park", "Park", "POST tasks/{id}/park/", [_editable, _unfinished, unheld, _not_in(Lane.BACKLOG)], done="Parked."
    ),
    Lane.BACKLOG,
)
UNPARK = _moving(
    Control[Placed]("unpark", "Unpark", "POST tasks/{id}/unpark/", [_editable, _parked, unheld]), Lane.TODO
)
DROP = _moving(
    Control[Placed](
        "drop", "Drop", _PATCH, [_editable, _not_in(Lane.DROPPED)], lambda row: {"lane": "dropped"}, done="Dropped."
    ),
    Lane.DROPPED,
)
CLAIM = Control[Placed]("claim", "Claim", _PATCH, [_editable, _claimable], _for_here)
UNASSIGN = Control[Placed](
    "unassign",
    "Unassign",
    _PATCH,
    [_editable, _assigned],
    lambda row: {"tab": None} | _assignee_seen(row),
    done="Unassigned.",
)
ACCEPT = Control[Placed](
    "accept",
    "Accept",
    "POST tasks/{id}/accept/",
    [_editable, _not_in(Lane.DONE), _in_review, _acceptable],
    lambda row: {"commit": row.work.commit if row.work else ""},
    done="Accepted.",
    style="primary",
)
SEND_BACK = Control[Placed](
    "send_back",
    "Send back",
    "POST tasks/{id}/send-back/",
    [_editable, _in_review, _may_answer],
    asks="text",
    done="Sent back.",
    hint="What should change?",
)
EDIT = Control[Placed]("edit", "Edit", _PATCH, [_editable], asks="title")
NOTE = Control[Placed](
    "note",
    "Add a note",
    "POST tasks/{id}/notes/",
    [_editable],
    asks="text",
    hint="Add a note. It cannot be edited later.",
)
DELETE = Control[Placed](
    "delete", "Delete", "DELETE tasks/{id}/", [_editable], confirm=_deletion, done="Deleted.", style="danger"
)

TASK_CONTROLS = [
    ACCEPT,
    SEND_BACK,
    START,
    START_NEW,
    START_IN_WORKTREE,
    ADVANCE,
    BACK,
    PARK,
    UNPARK,
    DROP,
    CLAIM,
    UNASSIGN,
    EDIT,
    NOTE,
    DELETE,
]


def _may_dismiss(actor: Actor, row: Placed) -> None:
    """The agent is told nothing, and only its owner can know that it needs no telling."""
    if row.tab:
        settles(actor, row.tab)


ANSWER = Control[Placed](
    "answer",
    "Send",
    "POST questions/{id}/answer/",
    [_editable, _may_answer],
    asks="text",
    done="Answered.",
    hint="Answer in your own words",
)
DISMISS = Control[Placed](
    "dismiss",
    "Dismiss",
    "POST questions/{id}/dismiss/",
    [_editable, _may_dismiss],
    done="Dismissed. The agent was sent nothing.",
    hint="You have already handled it in the tab. The agent is sent nothing.",
    style="quiet",
)


def controls_of_question(question: Question, options: Sequence[str], one_tap: str | None) -> list[Control[Placed]]:
    """`options` are as shown. Words typed beside a choice go along with it."""
    choice = replace(ANSWER, optional=True, hint="")

    def option(index: int, label: str) -> Control[Placed]:
        style: Any = "recommended" if index == question.recommended else "option"
        return replace(choice, name=f"option_{index + 1}", label=label, body=lambda row: {"option": index}, style=style)

    choices = [option(index, label) for index, label in enumerate(options)]
    if one_tap:
        choices += [replace(choice, name="confirm", label=one_tap, body=lambda row: {"confirm": True}, style="primary")]
    return [*choices, ANSWER if choices else replace(ANSWER, style="primary"), DISMISS]
