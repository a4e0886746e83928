"""What a human can do to a watch script's approval, to a hand-off and to a stall."""

from dataclasses import dataclass

from approvals_app.models import HandOff, ScriptApproval, Stall
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.controls import Control, Moot, operates, owns_host
from maiterm.core.tab_controls import owns_tab, settles
from tasks_app import controls as of_task
from tasks_app import words
from tasks_app.queries.graph import blockers_of

State = ScriptApproval.State

SCRIPT_LETTER = "s"


@dataclass(frozen=True)
class Shown:
    approval: ScriptApproval
    digest: str = ""  # of its card


def _owns(actor: Actor, row: Shown) -> None:
    owns_host(actor, row.approval)


def _unanswered(actor: Actor, row: Shown) -> None:
    if (approval := row.approval).state != State.UNANSWERED:
        raise Moot("already_answered", f"This script was already {approval.state} by {approval.answered_by}.")


def _may_revoke(actor: Actor, row: Shown) -> None:
    if not access.is_owner(actor, row.approval.host):
        _owns(actor, row)


def _allowed(actor: Actor, row: Shown) -> None:
    if (state := row.approval.state) != State.ALLOWED:
        raise Moot("not_allowed", f"Only an allowed script can be revoked, and this one is {state}.")


ALLOW = Control[Shown](
    "allow",
    "Allow",
    "POST script-approvals/{id}/allow/",
    [_owns, _unanswered],
    lambda row: {"digest": row.digest},
    done="Allowed.",
    style="primary",
)
DECLINE = Control[Shown](
    "decline",
    "Don’t allow",
    "POST script-approvals/{id}/decline/",
    [_owns, _unanswered],
    lambda row: {"digest": row.digest},
    done="Declined. A message to the agent is queued.",
)
REVOKE = Control[Shown](
    "revoke",
    "Revoke",
    "POST script-approvals/{id}/revoke/",
    [_may_revoke, _allowed],
    confirm="The script stops running until you allow it again.",
    done="Revoked.",
    style="danger",
)


def _may_start(actor: Actor, hand_off: HandOff) -> None:
    owns_tab(actor, hand_off.tab)
    task = hand_off.task
    hold = words.hold(blockers_of([task.pk]).get(task.pk, [])) if task.held else ""
    of_task.START.check(actor, of_task.Placed(task, hand_off.tab, hold))


START_HAND_OFF = Control[HandOff](
    "start",
    of_task.START.label,
    "POST hand-offs/{id}/start/",
    [_may_start],
    done="The task is active.",
    style="primary",
)
DISMISS_HAND_OFF = Control[HandOff](
    "dismiss", "Dismiss", "POST hand-offs/{id}/dismiss/", [operates], done="Dismissed.", style="quiet"
)
DISMISS_STALL = Control[Stall](
    "dismiss",
    "Dismiss",
    "POST stalls/{id}/dismiss/",
    [lambda actor, stall: settles(actor, stall.tab)],
    done="Dismissed.",
    style="quiet",
)

CARD_CONTROLS = [ALLOW, DECLINE]
HAND_OFF_CONTROLS = [START_HAND_OFF, DISMISS_HAND_OFF]
