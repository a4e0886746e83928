"""A stall as a card in Decisions, and as a field of its tab."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from rest_framework import serializers

from approvals_app import controls
from approvals_app.kinds import Kind
from approvals_app.models import Stall
from approvals_app.queries.decisions import Decision, on_tab, open_ids, origin
from approvals_app.queries.stalls import stalls_for, stalls_on
from maiterm.common.stalls import Cause
from maiterm.core.access import is_owner
from maiterm.core.actors import Actor
from maiterm.core.api.base import Serializer
from maiterm.core.controls import Action, Control, Offer, Part, offer, part
from maiterm.core.models import Tab
from maiterm.steering.controls import INTERRUPT, RESTART, SAY, key_actions

# Each gives a stall's card more buttons.
STALL_ACTIONS: list[Callable[[Actor, Stall], list[Action]]] = []

TITLES: dict[str, str] = {
    Cause.DIALOG: "Stopped at a dialog",
    Cause.ERROR: "Stopped by an API error",
    Cause.USAGE_LIMIT: "Stopped by a usage limit",
    Cause.EXITED: "The agent has exited",
    Cause.IDLE: "Idle on an Active task",
    Cause.SILENT: "Busy, with no sign of life",
    Cause.HOST_AWAY: "Its host is away",
}
# In the place of a tab's status.
_STATUS: dict[str, str] = {
    Cause.DIALOG: "at a dialog",
    Cause.ERROR: "API error",
    Cause.USAGE_LIMIT: "usage limit",
    Cause.EXITED: "exited",
    Cause.IDLE: "idle",
    Cause.SILENT: "silent",
    Cause.HOST_AWAY: "host away",
}
_UNAIDED: dict[str, str] = {
    Cause.DIALOG: "It waits for a key. maiterm presses none by itself.",
    Cause.IDLE: "Nothing is going to wake it. Tell it how to go on, or move the task.",
    Cause.SILENT: "It has called no tool and printed nothing. maiterm leaves it running.",
    Cause.HOST_AWAY: "Nothing is known of the agent until maiterm runs on that machine again.",
}
_CONTROLS: dict[str, list[Control[Tab]]] = {
    Cause.ERROR: [SAY],
    Cause.USAGE_LIMIT: [SAY],
    Cause.EXITED: [SAY, RESTART],
    Cause.IDLE: [SAY],
    Cause.SILENT: [INTERRUPT],
}


class StallSerializer(Serializer):
    cause = serializers.ChoiceField([cause.value for cause in Cause])
    since = serializers.DateTimeField()
    detail = serializers.CharField(help_text="The error. For the tab's owner, also a dialog or the last reply.")
    task = serializers.IntegerField(allow_null=True)
    recovering = serializers.BooleanField(help_text="It should go on without you.")


def outlook(stall: Stall) -> str:
    return stall.plan or _UNAIDED.get(stall.cause, "")


def status_of(stall: Stall) -> str:
    return _STATUS[stall.cause]


def _field(value: Callable[[Stall], Any]) -> Callable[[list[Tab]], dict[int, Any]]:
    return lambda tabs: {tab_id: value(stall) for tab_id, stall in stalls_on([tab.pk for tab in tabs]).items()}


STALL_FIELDS = {
    "stall": _field(lambda stall: {"cause": stall.cause, "recovering": stall.recovering}),
    "status": _field(status_of),
    "since": _field(lambda stall: stall.since),
}


def _cards(user: User, tab_id: int | None) -> list[Decision]:
    return [_card(Actor.human(user), stall) for stall in stalls_for(user).filter(dismissed=False, **on_tab(tab_id))]


def _card(actor: Actor, stall: Stall) -> Decision:
    private = stall.digest or stall.cause == Cause.IDLE  # from the screen, or the conversation
    detail = stall.detail if is_owner(actor, stall.tab.host) or not private else ""
    facts = {"cause": stall.cause, "since": stall.since, "task": stall.task_id, "recovering": stall.recovering}
    return Decision(
        kind=STALL.name,
        id=stall.pk,
        at=stall.since,
        title=TITLES[stall.cause],
        text=outlook(stall),
        task=stall.task_id,
        task_title=stall.task.title if stall.task else None,
        tone="yellow" if stall.recovering else "bad",
        parts=_parts(stall, detail),
        digest=stall.digest,
        body=facts | {"detail": detail},
        **origin(stall.tab),
        **_offer(actor, stall),
    )


def _parts(stall: Stall, detail: str) -> list[Part]:
    if stall.digest:
        return part("code", detail)
    return part("text", f"Its last reply:\n{detail}" if detail and stall.cause == Cause.IDLE else detail)


def _offer(actor: Actor, stall: Stall) -> Offer:
    tab = stall.tab
    found = offer([controls.DISMISS_STALL], actor, stall, stall.pk, letter="t")
    of_tab = offer([] if stall.digest else _CONTROLS.get(stall.cause, []), actor, tab, tab.pk)
    added = [action for provider in STALL_ACTIONS for action in provider(actor, stall)]
    found["actions"][:0] = [*of_tab["actions"], *key_actions(actor, tab, stall.digest), *added]
    found["unavailable"] += of_tab["unavailable"]
    return found


STALL = Kind("stall", _cards, lambda ids: open_ids(Stall.objects.filter(dismissed=False), ids), body=StallSerializer)
