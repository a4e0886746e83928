"""Reading the outbox, and the words for where a message stands."""

from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import QuerySet
from django.utils import timezone

from maiterm.common import wire
from maiterm.common.errors import NotFound
from maiterm.common.protocol import AgentState, Hold
from maiterm.core.access import visible_projects, why_cut_off
from maiterm.core.actors import Actor
from maiterm.core.controls import allowed
from maiterm.core.models import Host, Tab
from maiterm.core.prepared import prepared
from maiterm.delivery.controls import MESSAGE_CONTROLS
from maiterm.delivery.kinds import kind_of
from maiterm.delivery.models import Message, Snag

HOST_LOST = "Its host was lost."

_HOLD_WORDS: dict[str, str] = {
    Hold.EXITED: "the agent has exited",
    Hold.STARTING: "the agent is starting",
    Hold.BUSY: "the agent is busy with a turn",
    Hold.DIALOG: "a dialog is open in the tab",
    Hold.DRAFT: "there is a draft in the input box",
    Hold.LEFT_OVER: "an earlier message is still in the input box, for you to submit from Decisions or to clear",
    Hold.NO_SUBMIT_KEY: "the agent's key bindings leave no way to submit it",
    Hold.TYPING: "someone is typing in the tab",
    Hold.COPY_MODE: "the tab is scrolled back, in copy mode",
    Hold.UNRECOGNISED: "the screen is not one that maiterm recognises",
    Hold.USAGE_LIMIT: "the agent is at its usage limit",
    Hold.TMUX_FAILED: "tmux failed",
}
_STATE_WORDS: dict[str, str] = {
    Message.State.DUE: "On its way to the agent",
    Message.State.SENDING: "Being typed; the agent has not confirmed it yet",
    Message.State.DELIVERED: "The agent received it",
    Message.State.UNCONFIRMED: "The agent never confirmed it",
    Message.State.EXPIRED: "It expired before it could be delivered",
    Message.State.CANCELLED: "It was cancelled",
}


def all_messages() -> QuerySet[Message]:
    """With all that the words below need."""
    return Message.objects.select_related("tab__project", "tab__host__owner__preferences")


def due_messages() -> QuerySet[Message]:
    return all_messages().filter(state=Message.State.DUE).order_by("due_at", "pk")


def messages_for(user: User) -> QuerySet[Message]:
    return all_messages().filter(tab__project__in=visible_projects(user))


def alerts_for(user: User) -> QuerySet[Message]:
    return messages_for(user).filter(alert_at__isnull=False).order_by("alert_at")


def message_for(user: User, message_id: int) -> Message:
    return _one(list(messages_for(user).filter(pk=message_id)), message_id)


def message_on(host: Host, message_id: int) -> Message:
    return _one([message for message in _with_id(message_id) if message.tab.host_id == host.pk], message_id)


def snags_for(user: User) -> QuerySet[Snag]:
    return Snag.objects.select_related("tab__project").filter(tab__project__in=visible_projects(user))


def snag_for(user: User, snag_id: int) -> Snag:
    if snag := snags_for(user).filter(pk=snag_id).first():
        return snag
    raise NotFound(f"There is no snag {snag_id}. It may have cleared.")


def current(message: Message) -> Message:
    return _one(_with_id(message.pk), message.pk)


def withheld(message: Message) -> str:
    """Why the server itself keeps a due message from its tab, or ""."""
    if message.tab.state != Tab.State.OPEN:
        return f"the tab is {message.tab.state}"
    return why_cut_off(message.tab) or kind_of(message).held(message)


def held_by(message: Message, now: datetime | None = None) -> str:
    """What keeps a due message from being typed, as a clause; "" if nothing is known to."""
    tab = message.tab
    if message.state != Message.State.DUE or message.due_at > (now or timezone.now()):
        return ""
    if reason := withheld(message):
        return reason
    if not tab.has_terminal:
        return "the tab has no terminal, so it waits for the agent's next tool call"
    if not tab.host.online:
        return f"its host, {tab.host.name}, is away"
    if tab.agent == AgentState.EXITED:
        return _HOLD_WORDS[Hold.EXITED]
    if message.insisted and message.hold == Hold.USAGE_LIMIT:  # that is what holds those ahead of it
        return ""
    words = _HOLD_WORDS.get(message.hold, message.hold)
    return f"{words} ({message.hold_detail})" if words and message.hold_detail else words


def progress(message: Message) -> str:
    """One sentence on whether the agent has it."""
    if reason := held_by(message):
        return f"Not delivered yet: {reason}."
    left = "All or part of it is in the input box." * (message.in_box and message.state == Message.State.UNCONFIRMED)
    return " ".join(filter(None, [f"{_STATE_WORDS[message.state]}.", message.outcome, left]))


def message_controls(user: User, message: Message) -> list[str]:
    return allowed(MESSAGE_CONTROLS, Actor.human(user), message)


def offers_for(host: Host) -> list[wire.MessageRow]:
    """The next message of each tab, and its next urgent one, which a waiting one must never hold up.

    One that was insisted on is offered as well, since a usage limit may hold those before it.
    """
    offers: dict[tuple[int, bool, bool], wire.MessageRow] = {}
    for message in sorted(_due_on(host.pk), key=lambda each: not each.in_box):  # no other can pass that one
        try:
            lane = (message.tab_id, kind_of(message).urgent, message.insisted)
            on_offer = lane not in offers and not withheld(message)
        except (LookupError, ObjectDoesNotExist):  # the sweep fails on it too, and shows it
            continue
        if on_offer:
            offers[lane] = {
                "id": message.pk,
                "attempt": message.attempt,
                "tab": message.tab_id,
                "urgent": lane[1],
                "due_at": message.due_at.timestamp(),
            }
            if message.insisted:
                offers[lane]["insisted"] = True
            if message.only_finish:
                offers[lane]["only_finish"] = True
    return list(offers.values())


@prepared
def _due_on(host_id: int) -> QuerySet[Message]:
    return due_messages().filter(tab__host_id=host_id).exclude(tab__runtime="").defer("text", "output")


@prepared
def being_typed_into(tab_id: int) -> QuerySet[Message, int]:
    return Message.objects.filter(tab_id=tab_id, state=Message.State.SENDING, typed_at=None).values_list(
        "pk", flat=True
    )


@prepared
def with_references(tab_id: int, references: list[str]) -> QuerySet[Message]:
    return all_messages().filter(tab_id=tab_id, reference__in=references)


@prepared
def _with_id(message_id: int) -> QuerySet[Message]:
    return all_messages().filter(pk=message_id)


def _one(found: list[Message], message_id: int) -> Message:
    if found:
        return found[0]
    raise NotFound(f"There is no message {message_id}.")
